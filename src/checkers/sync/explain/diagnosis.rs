//! Finds out by further runs which order a fault needs: shrinks it, tries the result as a user
//! would, and turns its conflicting steps round, a pair at a time.

use std::time::Duration;

use super::false_alarm::is_false_alarm;
use super::shrink::{Trial, shrink, starts};
use crate::checkers::sync::detect::conflicts::Pair;
use crate::checkers::sync::detect::crossings::{self, rank};
use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::detect::too_soon;
use crate::checkers::sync::explore::guide::Guide;
use crate::checkers::sync::explore::replay::Replay;
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::bug::{Bug, Repeat, Repetition};
use crate::checkers::sync::model::clue::{Clue, OtherWay};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::schedule::{LONGEST_SCHEDULE, Schedule};
use crate::checkers::sync::runner::{Runner, Terms};
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;

const MOST_TRIALS: u32 = 200;
/// Of the time, the rest is for the last trial and the crossings.
const SHRINKING_SHARE: f64 = 0.6;
const MOST_CROSSINGS: usize = 3;
/// With no trial to bear them out.
const MOST_GUESSED: usize = 2;
/// Among more, the pairs nearest to a switch are seldom the ones that matter.
const MOST_SWITCHES_TO_GUESS: usize = 16;
/// A trial may take twice the choices of the run that it comes from, and so many more.
const SLACK: u64 = 500;

pub struct Diagnosis<'a, 'settings> {
    pub runner: &'a mut Runner<'settings>,
    pub findings: &'a Detector<'settings>,
    pub seed: u64,
    /// From the start of the check.
    pub until: Duration,
}

/// A fault, and the run that shows it best, unless that is the one that it was found in.
pub struct Outcome {
    pub case: Option<Run>,
    pub fault: Bug,
    pub repeat: Repeat,
}

/// With no further run.
pub fn at_a_glance(evidence: Evidence<'_>, found: Finding, repetition: Repetition) -> Outcome {
    let repeat = Repeat { order: needed_order(evidence, &found), repetition };
    let mut pairs = candidates(evidence, &found);
    pairs.retain(|&pair| crossings::is_on_data(evidence, pair));
    let switches = evidence.record.moves.iter().filter(|it| it.preempts).count();
    pairs.truncate(if switches <= MOST_SWITCHES_TO_GUESS { MOST_GUESSED } else { 0 });
    let mut fault = found.explain(evidence, crossings::clue(evidence, pairs, OtherWay::Untried));
    if fault.clues.first().is_some_and(|it| !matches!(it, Clue::Crossings { .. })) {
        fault.clues.retain(|it| !matches!(it, Clue::Crossings { .. }));
    }
    Outcome { case: None, fault, repeat }
}

impl Diagnosis<'_, '_> {
    pub fn examine(&mut self, case: &Run, found: Finding) -> Result<Outcome, Error> {
        let (order, now) =
            (needed_order(self.runner.evidence(case), &found), self.runner.elapsed());
        let most = 2 * order.choices().count() as u64 + SLACK;
        let Some(first) = self.replay(&order, most, &found)? else {
            let repetition = if self.is_over() { Repetition::Untried } else { Repetition::Fails };
            return Ok(at_a_glance(self.runner.evidence(case), found, repetition));
        };
        let shrinking_ends = now + self.until.saturating_sub(now).mul_f64(SHRINKING_SHARE);
        let shrunk = self.shrink(order.clone(), most, &found, shrinking_ends)?;
        let last = if shrunk == order { None } else { self.replay(&shrunk, most, &found)? };
        let repetition = match &last {
            None if shrunk != order && !self.is_over() => Repetition::Fails,
            _ => Repetition::Holds,
        };
        let (mut order, (case, found)) = last.map_or((order, first), |last| (shrunk, last));
        let crossings = self.decisive(&case, &found, most)?;
        if order.to_string().len() > LONGEST_SCHEDULE {
            for start in
                starts(&order.clone()).take_while(|it| it.to_string().len() <= LONGEST_SCHEDULE)
            {
                if self.replay(&start, most, &found)?.is_some() {
                    order = start;
                    break;
                }
            }
        }
        let fault = found.explain(self.runner.evidence(&case), crossings);
        Ok(Outcome { case: Some(case), fault, repeat: Repeat { order, repetition } })
    }

    /// The run in about this order, and its faults.
    pub fn follow(&mut self, order: &Schedule, most: u64) -> Result<(Run, Vec<Finding>), Error> {
        let (case, _) = self.run(TraceLevel::Plain, || Guide::new(order, most))?;
        let found = self.findings.survey(self.runner.evidence(&case));
        Ok((case, found))
    }

    fn shrink(
        &mut self,
        order: Schedule,
        most: u64,
        original: &Finding,
        until: Duration,
    ) -> Result<Schedule, Error> {
        let (mut trials, mut failure) = (0..MOST_TRIALS, Ok(()));
        let shrunk = shrink(order, |order| {
            if trials.next().is_none() || self.runner.elapsed() > until {
                return Trial::OutOfTime;
            }
            self.try_order(order, most, original).unwrap_or_else(|error| {
                failure = Err(error);
                Trial::OutOfTime
            })
        });
        failure.map(|()| shrunk)
    }

    fn try_order(
        &mut self,
        order: &Schedule,
        most: u64,
        original: &Finding,
    ) -> Result<Trial, Error> {
        let ((case, found), terms) = (self.follow(order, most)?, self.terms(TraceLevel::Plain));
        Ok(match found.iter().find(|it| it.repeats(original)) {
            Some(again) if !is_false_alarm(self.runner, terms, &case)? => {
                Trial::Kept(needed_order(self.runner.evidence(&case), again))
            }
            _ => Trial::Lost,
        })
    }

    /// As `--order` would, but for the end. `None` unless that shows the fault again.
    fn replay(
        &mut self,
        order: &Schedule,
        most: u64,
        original: &Finding,
    ) -> Result<Option<(Run, Finding)>, Error> {
        let (case, replay) =
            self.run(TraceLevel::Close, || Replay::new(order.choices()).cut_after(most))?;
        let found = self.findings.survey(self.runner.evidence(&case));
        let again = found.into_iter().find(|it| it.repeats(original));
        Ok(again.filter(|_| replay.misfit().is_none()).map(|found| (case, found)))
    }

    /// The pairs of steps that avoid the fault when they come the other way round.
    pub fn decisive(
        &mut self,
        case: &Run,
        found: &Finding,
        most: u64,
    ) -> Result<Option<Clue>, Error> {
        let (mut pairs, mut other_way) = (Vec::<Pair>::new(), OtherWay::Ends);
        for pair in candidates(self.runner.evidence(case), found) {
            let evidence = self.runner.evidence(case);
            let is_enough = pairs.len() == MOST_CROSSINGS
                || pairs.first().is_some_and(|&it| rank(evidence, it) < rank(evidence, pair));
            if is_enough || self.is_over() {
                break;
            }
            let sites = |pair: Pair| pair.map(|it| evidence.actor(it).site);
            if pairs.iter().any(|&it| sites(it) == sites(pair)) {
                continue;
            }
            let order = crossings::reversed(evidence, pair);
            if let Some((other, outcome)) = self.spared(case, found, &order, most)?
                && crossings::is_reversed(
                    self.runner.evidence(case),
                    pair,
                    self.runner.evidence(&other),
                )
            {
                pairs.push(pair);
                other_way = other_way.min(outcome);
            }
        }
        match crossings::clue(self.runner.evidence(case), pairs, other_way) {
            None => self.step_too_soon(case, found, most),
            clue => Ok(clue),
        }
    }

    fn step_too_soon(
        &mut self,
        case: &Run,
        found: &Finding,
        most: u64,
    ) -> Result<Option<Clue>, Error> {
        for suspect in too_soon::suspects(self.runner.evidence(case), &found.symptom) {
            let order = too_soon::put_off(self.runner.evidence(case), suspect);
            if let Some((other, outcome)) = self.spared(case, found, &order, most)?
                && let [ours, theirs] = [case, &other].map(|it| self.runner.evidence(it))
                && let Some(clue) = too_soon::clue(ours, suspect, theirs, outcome)
            {
                return Ok(Some(clue));
            }
        }
        Ok(None)
    }

    /// The run in about this order, if it is without the fault.
    fn spared(
        &mut self,
        case: &Run,
        found: &Finding,
        order: &Schedule,
        most: u64,
    ) -> Result<Option<(Run, OtherWay)>, Error> {
        if self.is_over() {
            return Ok(None);
        }
        let (other, _) = self.run(TraceLevel::Close, || Guide::new(order, most))?;
        let faults = self.findings.survey(self.runner.evidence(&other));
        // A run that has ended early, in another fault, may only have been spared this one.
        let has_gone_far = match other.record.ending {
            Ending::StoppedEarly => !matches!(case.record.ending, Ending::Finished),
            ref ending => matches!(ending, Ending::Finished),
        };
        let is_spared = has_gone_far
            && faults.iter().all(|it| it.symptom.kind() != found.symptom.kind())
            && !self.is_over();
        let outcome = if other.has_ended_well() { OtherWay::Ends } else { OtherWay::NoFault };
        Ok(is_spared.then_some((other, outcome)))
    }

    fn run<S: Scheduler>(
        &mut self,
        trace_level: TraceLevel,
        new_scheduler: impl FnMut() -> S,
    ) -> Result<(Run, S), Error> {
        self.runner.run(self.terms(trace_level), new_scheduler, |_| {})
    }

    fn terms(&self, trace_level: TraceLevel) -> Terms {
        let Self { seed, until, .. } = *self;
        // A hang is proved, and one has been seen to last.
        let timeout = Some(Duration::ZERO);
        Terms { seed, trace_level, hides_jumps: false, until, last_moment: until, timeout }
    }

    fn is_over(&self) -> bool {
        self.runner.elapsed() >= self.until
    }
}

fn candidates(evidence: Evidence<'_>, found: &Finding) -> Vec<Pair> {
    match found.symptom.kind() {
        Kind::Race | Kind::DoubledOutput => Vec::new(),
        kind => crossings::candidates(evidence, matches!(kind, Kind::Output | Kind::WrongResult)),
    }
}

/// Up to the step at which the fault is certain.
fn needed_order(evidence: Evidence<'_>, found: &Finding) -> Schedule {
    let last = found.last_needed_entry(evidence).unwrap_or(usize::MAX);
    evidence.record.moves[..evidence.record.moves_until(last)].iter().map(|it| it.choice).collect()
}
