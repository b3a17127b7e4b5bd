//! Finds out by further runs which schedule a bug needs: shrinks it, tries the result as a user
//! would, and turns its conflicting steps round, a pair at a time.

use std::time::Duration;

use super::false_alarm::is_false_alarm;
use super::shrink::{Attempted, shrink, starts};
use super::trial::{Trial, Trials};
use crate::checkers::sync::detect::conflicts::Pair;
use crate::checkers::sync::detect::crossings::{self, rank};
use crate::checkers::sync::detect::findings::Finding;
use crate::checkers::sync::detect::too_soon;
use crate::checkers::sync::explore::guide::Guide;
use crate::checkers::sync::explore::replay::Replay;
use crate::checkers::sync::model::bug::{Bug, Repeat, Repetition};
use crate::checkers::sync::model::clue::{Clue, OtherWay};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::schedule::{LONGEST_SCHEDULE, Schedule};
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

struct Diagnosis<'t, 'a, 'settings> {
    trials: &'t mut Trials<'a, 'settings>,
}

/// A bug, and the run that shows it best, unless that is the one that it was found in.
pub struct Diagnosed {
    pub run: Option<Run>,
    pub bug: Bug,
}

/// With no further run.
pub fn without_runs(evidence: Evidence<'_>, found: Finding, repetition: Repetition) -> Diagnosed {
    let repeat = Repeat { schedule: needed_schedule(evidence, &found), repetition };
    let mut pairs = candidates(evidence, &found);
    pairs.retain(|&pair| crossings::is_on_data(evidence, pair));
    let switches = evidence.record.moves.iter().filter(|it| it.preempts).count();
    pairs.truncate(if switches <= MOST_SWITCHES_TO_GUESS { MOST_GUESSED } else { 0 });
    let mut bug =
        found.explain(evidence, crossings::clue(evidence, pairs, OtherWay::Untried), repeat);
    if bug.clues.first().is_some_and(|it| !matches!(it, Clue::Crossings { .. })) {
        bug.clues.retain(|it| !matches!(it, Clue::Crossings { .. }));
    }
    Diagnosed { run: None, bug }
}

pub fn diagnose(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    found: Finding,
) -> Result<Diagnosed, Error> {
    Diagnosis { trials }.examine(run, found)
}

/// For a schedule of the user's own, which is not shrunk.
pub fn diagnose_as_it_is(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    found: Finding,
) -> Result<Bug, Error> {
    let crossings =
        Diagnosis { trials }.decisive(run, &found, 2 * run.record.moves.len() as u64 + SLACK)?;
    let repeat = Repeat { schedule: run.record.schedule(), repetition: Repetition::Untried };
    Ok(found.explain(trials.evidence(run), crossings, repeat))
}

impl Diagnosis<'_, '_, '_> {
    pub fn examine(&mut self, run: &Run, found: Finding) -> Result<Diagnosed, Error> {
        let schedule = needed_schedule(self.trials.evidence(run), &found);
        let most = 2 * schedule.choices().count() as u64 + SLACK;
        let Some(first) = self.replay(&schedule, most, &found)? else {
            let repetition =
                if self.trials.is_over() { Repetition::Untried } else { Repetition::Fails };
            return Ok(without_runs(self.trials.evidence(run), found, repetition));
        };
        let shrinking_ends = self.trials.time_left().mul_f64(1.0 - SHRINKING_SHARE);
        let shrunk = self.shrink(schedule.clone(), most, &found, shrinking_ends)?;
        let last = if shrunk == schedule { None } else { self.replay(&shrunk, most, &found)? };
        let repetition = match &last {
            None if shrunk != schedule && !self.trials.is_over() => Repetition::Fails,
            _ => Repetition::Holds,
        };
        let (mut schedule, (run, found)) = last.map_or((schedule, first), |last| (shrunk, last));
        let crossings = self.decisive(&run, &found, most)?;
        if schedule.to_string().len() > LONGEST_SCHEDULE {
            for start in
                starts(&schedule.clone()).take_while(|it| it.to_string().len() <= LONGEST_SCHEDULE)
            {
                if self.replay(&start, most, &found)?.is_some() {
                    schedule = start;
                    break;
                }
            }
        }
        let bug =
            found.explain(self.trials.evidence(&run), crossings, Repeat { schedule, repetition });
        Ok(Diagnosed { run: Some(run), bug })
    }

    fn shrink(
        &mut self,
        schedule: Schedule,
        most: u64,
        original: &Finding,
        until: Duration,
    ) -> Result<Schedule, Error> {
        let (mut trials, mut failure) = (0..MOST_TRIALS, Ok(()));
        let shrunk = shrink(schedule, |schedule| {
            if trials.next().is_none() || self.trials.time_left() <= until {
                return Attempted::OutOfTime;
            }
            self.try_schedule(schedule, most, original).unwrap_or_else(|error| {
                failure = Err(error);
                Attempted::OutOfTime
            })
        });
        failure.map(|()| shrunk)
    }

    fn try_schedule(
        &mut self,
        schedule: &Schedule,
        most: u64,
        original: &Finding,
    ) -> Result<Attempted, Error> {
        let trial = self.trials.run(|| Guide::new(schedule, most))?;
        Ok(match trial.findings.iter().find(|it| it.repeats(original)) {
            Some(again) if !is_false_alarm(self.trials, &trial.run)? => {
                Attempted::Kept(needed_schedule(self.trials.evidence(&trial.run), again))
            }
            _ => Attempted::Lost,
        })
    }

    /// As `--order` would, but for the end. `None` unless that shows the bug again.
    fn replay(
        &mut self,
        schedule: &Schedule,
        most: u64,
        original: &Finding,
    ) -> Result<Option<(Run, Finding)>, Error> {
        let Trial { run, findings: found, scheduler: replay } =
            self.trials.run(|| Replay::new(schedule.choices()).cut_after(most))?;

        let again = found.into_iter().find(|it| it.repeats(original));
        Ok(again.filter(|_| replay.misfit().is_none()).map(|found| (run, found)))
    }

    /// The pairs of steps that avoid the bug when they come the other way round.
    pub fn decisive(
        &mut self,
        run: &Run,
        found: &Finding,
        most: u64,
    ) -> Result<Option<Clue>, Error> {
        let (mut pairs, mut other_way) = (Vec::<Pair>::new(), OtherWay::Ends);
        for pair in candidates(self.trials.evidence(run), found) {
            let evidence = self.trials.evidence(run);
            let is_enough = pairs.len() == MOST_CROSSINGS
                || pairs.first().is_some_and(|&it| rank(evidence, it) < rank(evidence, pair));
            if is_enough || self.trials.is_over() {
                break;
            }
            let sites = |pair: Pair| pair.map(|it| evidence.actor(it).site);
            if pairs.iter().any(|&it| sites(it) == sites(pair)) {
                continue;
            }
            let schedule = crossings::reversed(evidence, pair);
            if let Some((other, outcome)) = self.spared(run, found, &schedule, most)?
                && crossings::is_reversed(
                    self.trials.evidence(run),
                    pair,
                    self.trials.evidence(&other),
                )
            {
                pairs.push(pair);
                other_way = other_way.min(outcome);
            }
        }
        match crossings::clue(self.trials.evidence(run), pairs, other_way) {
            None => self.step_too_soon(run, found, most),
            clue => Ok(clue),
        }
    }

    fn step_too_soon(
        &mut self,
        run: &Run,
        found: &Finding,
        most: u64,
    ) -> Result<Option<Clue>, Error> {
        for suspect in too_soon::suspects(self.trials.evidence(run), &found.symptom) {
            let schedule = too_soon::put_off(self.trials.evidence(run), suspect);
            if let Some((other, outcome)) = self.spared(run, found, &schedule, most)?
                && let [ours, theirs] = [run, &other].map(|it| self.trials.evidence(it))
                && let Some(clue) = too_soon::clue(ours, suspect, theirs, outcome)
            {
                return Ok(Some(clue));
            }
        }
        Ok(None)
    }

    /// The run in about this schedule, if it is without the bug.
    fn spared(
        &mut self,
        run: &Run,
        found: &Finding,
        schedule: &Schedule,
        most: u64,
    ) -> Result<Option<(Run, OtherWay)>, Error> {
        if self.trials.is_over() {
            return Ok(None);
        }
        let Trial { run: other, findings: bugs, .. } =
            self.trials.run(|| Guide::new(schedule, most))?;

        // A run that has ended early, in another bug, may only have been spared this one.
        let has_gone_far = match other.record.ending {
            Ending::StoppedEarly => !matches!(run.record.ending, Ending::Finished),
            ref ending => matches!(ending, Ending::Finished),
        };
        let is_spared = has_gone_far
            && bugs.iter().all(|it| it.symptom.kind() != found.symptom.kind())
            && !self.trials.is_over();
        let outcome = if self.trials.detector.expected_status().is_met_by(&other.record) {
            OtherWay::Ends
        } else {
            OtherWay::NoFault
        };
        Ok(is_spared.then_some((other, outcome)))
    }
}

fn candidates(evidence: Evidence<'_>, found: &Finding) -> Vec<Pair> {
    match found.symptom.kind() {
        Kind::Race | Kind::DoubledOutput => Vec::new(),
        kind => crossings::candidates(evidence, matches!(kind, Kind::Output | Kind::WrongResult)),
    }
}

/// Up to the step at which the bug is certain.
fn needed_schedule(evidence: Evidence<'_>, found: &Finding) -> Schedule {
    let last = found.last_needed_entry(evidence).unwrap_or(usize::MAX);
    evidence.record.moves[..evidence.record.moves_until(last)].iter().map(|it| it.choice).collect()
}
