//! Tries a fix on the running program. It passes if the bug has gone, no new bug has come, and no
//! other bug has become more frequent.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::edits::{self, Counter};
use super::patched::{Handover, Patch, PatchLog, Patched};
use super::{for_races, for_waits};
use crate::checkers::sync::detect::findings::Finding;
use crate::checkers::sync::detect::keys::{self, BugKey};
use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::explain::follower::{Follower, moves_of};
use crate::checkers::sync::explain::trial::Trials;
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::explore::seeded::Seeded;
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::fix::Fix;
use crate::checkers::sync::model::ids::{Location, MemoryId};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::{Backing, Ending, Memory};
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Entry, Event};
use crate::checkers::sync::runner::Terms;
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;

/// A test has a fifth of the runs of `--runs`, within these bounds.
const RUNS: RangeInclusive<u64> = 10..=40;
/// With fewer runs that count, a fix has not been tested.
const LEAST_RUNS: u64 = 8;
/// A run of the test may take twice the choices that the bug needs, and this many more.
const SLACK: u64 = 3000;
/// A task that is held back for half of a run and for this many steps may be held forever.
const LONG_HOLD: u64 = 200;
/// Another bug may come in one more run out of this many, by chance.
const CHANCE: u64 = 8;

pub struct FixTest<'t, 'a, 'settings> {
    trials: &'t mut Trials<'a, 'settings>,
    run: &'t Run,
    kind: Kind,
    /// The keys of a race. For any other bug, every finding of its kind is taken to be the same.
    keys: BTreeSet<BugKey>,
    runs: u64,
    most_steps: u64,
    /// The choices of the run that first showed the bug, unless that was stopped early.
    full_length: Option<u64>,
    baseline: Option<Baseline>,
}

pub enum TestOutcome {
    Passed {
        runs: u64,
    },
    /// The same mistake shows on further lines, which this wider fix covers.
    Incomplete(Fix),
    Failed,
}

/// The bugs of the unchanged program, under the seeds of the test.
#[derive(Default)]
struct Baseline {
    runs: u64,
    runs_with: BTreeMap<Kind, u64>,
    keys: BTreeSet<BugKey>,
}

/// The runs of one fix so far.
#[derive(Default)]
struct Tally {
    counted: u64,
    unclear: u64,
    runs_with: BTreeMap<Kind, u64>,
}

impl<'t, 'a, 'settings> FixTest<'t, 'a, 'settings> {
    pub fn new(
        trials: &'t mut Trials<'a, 'settings>,
        run: &'t Run,
        found_in: &Run,
        symptom: &Symptom,
        runs: u64,
    ) -> Self {
        let (races, needed) = match symptom {
            Symptom::Races(races) => (&races[..], run.record.moves_until(races[0].later)),
            _ => (&[][..], run.record.moves.len()),
        };
        let keys =
            keys::groups(trials.evidence(run), races).into_iter().flat_map(|it| it.keys).collect();
        let has_ended = !matches!(found_in.record.ending, Ending::StoppedEarly | Ending::Abandoned);
        let full_length = has_ended.then_some(found_in.record.moves.len() as u64);
        let runs = (runs / 5).clamp(*RUNS.start(), *RUNS.end());
        let most_steps = 2 * needed as u64 + SLACK;
        Self {
            trials,
            run,
            kind: symptom.kind(),
            keys,
            runs,
            most_steps,
            full_length,
            baseline: None,
        }
    }

    /// First under the bug's own schedule, then under those of some seeds, and last to the end.
    pub fn run(&mut self, fix: &Fix) -> Result<TestOutcome, Error> {
        let (patch, most, mut tally) = (&self.patch(fix), self.most_steps, Tally::default());
        let (plan, seed) = (moves_of(&self.run.record), self.run.record.seed);
        if let Some(outcome) =
            self.try_once(fix, patch, seed, &mut tally, || Follower::new(&plan, most))?
        {
            return Ok(outcome);
        }
        for seed in self.seeds() {
            if let Some(outcome) =
                self.try_once(fix, patch, seed, &mut tally, || Seeded::new(seed, None, most))?
            {
                return Ok(outcome);
            }
        }
        let mut has_seen_the_end = true;
        if let Some(length) = self.full_length.filter(|&it| self.may_outlast(it)) {
            let (unclear, counted) = (tally.unclear, tally.counted);
            let whole = || Seeded::new(seed, None, 4 * length);
            if let Some(outcome) = self.try_once(fix, patch, seed, &mut tally, whole)? {
                return Ok(outcome);
            }
            has_seen_the_end = tally.unclear == unclear && tally.counted > counted;
        }
        // Waits and posts that do not match may show only at the end, and a lock's always match.
        let is_enough = tally.counted >= LEAST_RUNS.max(tally.unclear)
            && (has_seen_the_end
                || matches!(
                    fix,
                    Fix::Protect { .. } | Fix::KeepLock { .. } | Fix::MovePost { .. }
                ));
        Ok(match is_enough && !self.is_worse(&tally)? {
            true => TestOutcome::Passed { runs: tally.counted },
            false => TestOutcome::Failed,
        })
    }

    /// `None` if the test goes on.
    fn try_once<S: Scheduler>(
        &mut self,
        fix: &Fix,
        patch: &Patch,
        seed: u64,
        tally: &mut Tally,
        mut new_scheduler: impl FnMut() -> S,
    ) -> Result<Option<TestOutcome>, Error> {
        if self.trials.is_over() {
            return Ok(None);
        }
        let terms = Terms { seed, trace_level: TraceLevel::EveryCall, ..self.trials.terms };
        let trial = self.trials.run_on(terms, || Patched::new(patch, new_scheduler()))?;
        let (log, is_stopped) =
            (&trial.scheduler.log, matches!(trial.run.record.ending, Ending::StoppedEarly));
        let edited = with_handovers(trial.run, log);
        let findings = self.trials.detector.survey(self.trials.evidence(&edited));
        let same = findings.iter().find(|it| self.is_the_bug(it));
        if same.is_some() || log.is_stuck {
            return Ok(Some(
                self.widened(fix, &edited, same)
                    .map_or(TestOutcome::Failed, TestOutcome::Incomplete),
            ));
        }
        if !for_waits::makes_sense(
            fix,
            self.trials.evidence(self.run),
            self.trials.evidence(&edited),
        ) {
            return Ok(Some(TestOutcome::Failed));
        }
        // Without an added post, the unchanged program can do the same. What no schedule avoids
        // cannot have become more frequent either.
        let is_old = |it: &&Finding| {
            !log.has_added_a_post
                && matches!(it.symptom.kind(), Kind::Race | Kind::Leak | Kind::DoubledOutput)
        };
        let others = Vec::from_iter(findings.iter().filter(|it| !is_old(it)));
        for finding in &others {
            let (kind, baseline) = (finding.symptom.kind(), self.baseline()?);
            let is_known = kind != Kind::Race || !finding.keys.is_disjoint(&baseline.keys);
            if !is_known || !baseline.runs_with.contains_key(&kind) {
                return Ok(Some(TestOutcome::Failed));
            }
        }
        for kind in BTreeSet::from_iter(others.iter().map(|it| it.symptom.kind())) {
            *tally.runs_with.entry(kind).or_default() += 1;
        }
        let should_have_ended =
            self.full_length.is_some_and(|it| !self.may_outlast(it) || log.steps > 3 * it);
        let holds_forever = log.longest_hold >= LONG_HOLD.max(log.steps / 2);
        match is_stopped {
            true if self.trials.is_over() => {}
            true if should_have_ended || holds_forever => tally.unclear += 1,
            _ => tally.counted += 1,
        }
        Ok((tally.unclear > self.runs / 4).then_some(TestOutcome::Failed))
    }

    fn is_the_bug(&self, finding: &Finding) -> bool {
        let is_stuck = |kind: Kind| matches!(kind, Kind::Deadlock | Kind::Orphan | Kind::Hang);
        match finding.symptom.kind() {
            Kind::Race => !finding.keys.is_disjoint(&self.keys),
            kind => kind == self.kind || (is_stuck(kind) && is_stuck(self.kind)),
        }
    }

    fn widened(&self, fix: &Fix, edited: &Run, same: Option<&Finding>) -> Option<Fix> {
        let (original, evidence) = (self.trials.evidence(self.run), self.trials.evidence(edited));
        let wider = match same.map(|it| &it.symptom) {
            Some(Symptom::Races(races)) => for_races::widened(fix, original, evidence, races),
            _ => for_waits::widened(fix, original, evidence),
        };
        wider.filter(|it| it != fix)
    }

    fn is_worse(&mut self, tally: &Tally) -> Result<bool, Error> {
        let runs = tally.counted + tally.unclear;
        for (kind, &count) in &tally.runs_with {
            let baseline = self.baseline()?;
            let expected =
                baseline.runs_with.get(kind).map_or(0, |it| (it * runs).div_ceil(baseline.runs));
            if count > expected + runs / CHANCE {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It is measured when a run first has another bug, and may take a third of the time left.
    fn baseline(&mut self) -> Result<&Baseline, Error> {
        if self.baseline.is_none() {
            let (seeds, most, mut baseline) = (self.seeds(), self.most_steps, Baseline::default());
            self.trials.within(1.0 / 3.0, |trials| {
                for seed in seeds {
                    if trials.is_over() {
                        break;
                    }
                    let trial = trials
                        .run_on(Terms { seed, ..trials.terms }, || Seeded::new(seed, None, most))?;
                    let (record, expected) = (&trial.run.record, trials.detector.expected_status());
                    let mut kinds =
                        BTreeSet::from_iter(trial.findings.iter().map(|it| it.symptom.kind()));
                    // Any other bug hides a failure, which then shows once that bug is fixed.
                    if matches!(record.ending, Ending::Finished) && !expected.is_met_by(record) {
                        kinds.insert(Kind::Failure);
                    }
                    kinds
                        .into_iter()
                        .for_each(|it| *baseline.runs_with.entry(it).or_default() += 1);
                    baseline.keys.extend(trial.findings.into_iter().flat_map(|it| it.keys));
                    baseline.runs += 1;
                }
                Ok(())
            })?;
            self.baseline = Some(baseline);
        }
        Ok(self.baseline.get_or_insert_default())
    }

    fn patch(&self, fix: &Fix) -> Patch {
        let (evidence, (edits, new)) = (self.trials.evidence(self.run), edits::of(fix));
        let histories = LockHistories::of(evidence);
        let first_value =
            |lock| (Counter::Existing(lock), histories.get(lock).map_or(1, |it| it.first_value()));
        let existing = edits.iter().filter_map(|it| it.lock()).map(first_value);
        let first_values = existing.chain((0..).map(Counter::New).zip(new)).collect();
        let signals = histories.all().filter(|it| !it.1.is_lock()).map(|it| it.0).collect();
        Patch { edits, first_values, signals, sets: evidence.semaphore_sets() }
    }

    fn seeds(&self) -> impl Iterator<Item = u64> + use<> {
        let first = self.run.record.seed;
        (1..self.runs).map(move |it| first.wrapping_add(it))
    }

    /// Whether a program that has ended in this many choices may be stopped early in the test.
    fn may_outlast(&self, length: u64) -> bool {
        2 * length > self.most_steps
    }
}

/// The run as the edited program would have made it. Each added wait is an atomic read and each
/// added post an atomic write, in a memory of their own, so that they synchronise as real ones do.
fn with_handovers(mut run: Run, log: &PatchLog) -> Run {
    const WORD: u32 = 4;
    let record = &mut run.record;
    let (memory, mut counters) = (MemoryId(record.memories.len() as u32), BTreeMap::new());
    let mut as_entry = |handover: &Handover| {
        let next = counters.len() as u64;
        let offset = u64::from(WORD) * *counters.entry(handover.counter).or_insert(next);
        let access = Access {
            at: Location { memory, offset },
            size: WORD,
            direction: if handover.is_post { Direction::Write } else { Direction::Read },
            kind: AccessKind::Primitive,
            continues: true,
            changes: handover.is_post,
            value: None,
        };
        Entry { actor: handover.actor, event: Event::Access(access) }
    };
    let (mut handovers, mut trace) = (log.handovers.iter().peekable(), Vec::new());
    for (index, entry) in std::mem::take(&mut record.trace).into_iter().enumerate() {
        while let Some(handover) = handovers.next_if(|it| it.entry <= index) {
            trace.push(as_entry(handover));
        }
        trace.push(entry);
    }
    record.trace = trace;
    for made in &mut record.moves {
        made.first_entry += log.handovers.partition_point(|it| it.entry < made.first_entry);
    }
    record.memories.push(Memory {
        backing: Backing::Anonymous,
        size: 0,
        mapped_at: Default::default(),
        inode: 0,
    });
    run
}
