//! Finds the order that a bug needs, by experiment: one pair of conflicting steps is swapped, all
//! else is kept as far as it can be, and the program is run again.

mod swaps;
mod timing;
mod too_soon;

use super::follower::{Follower, PlannedMove};
use super::trial::Trials;
use crate::checkers::sync::explain::conflicts::{ConflictObject, Pair, counterpart, operation};
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::{CriticalPair, NeededOrder};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::trace::Direction;
use crate::support::error::Error;
use swaps::Swap;

const MOST_PAIRS: usize = 3;
/// Once this many swaps have avoided the bug, more would not be told.
const MOST_CONFIRMED: usize = 4;

/// The order that a bug needs, and the nearest run without the bug.
pub struct Contrast {
    pub order: NeededOrder,
    pub good_run: Run,
}

/// A run that has got far enough without the bug.
struct GoodRun {
    run: Run,
    ends_well: bool,
}

/// `None` if no swap avoids the bug. Each run is stopped after `most` choices.
pub fn find(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    symptom: &Symptom,
    most: u64,
) -> Result<Option<Contrast>, Error> {
    let kind = symptom.kind();
    if matches!(kind, Kind::Race | Kind::DoubledOutput) {
        return Ok(None);
    }
    let swaps =
        swaps::candidates(trials.evidence(run), matches!(kind, Kind::Output | Kind::WrongResult));
    let mut confirmed = confirm(trials, run, kind, swaps.clone(), most)?;
    if confirmed.is_empty() {
        if let Some(contrast) = step_too_soon(trials, run, symptom, most)? {
            return Ok(Some(contrast));
        }
        // The steps that decide it may be unseen, or the bug may only have moved to the other task.
        let wider = swaps.into_iter().filter_map(|it| it.widened(&run.record)).collect();
        confirmed = confirm(trials, run, kind, wider, most)?;
    }
    Ok(contrast(trials, run, confirmed))
}

/// The swaps of the first tier in which some avoid the bug, each with its run.
fn confirm(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    kind: Kind,
    swaps: Vec<Swap>,
    most: u64,
) -> Result<Vec<(Swap, GoodRun)>, Error> {
    let mut confirmed: Vec<(Swap, GoodRun)> = Vec::new();
    for swap in swaps {
        let is_enough = confirmed.len() == MOST_CONFIRMED
            || confirmed.first().is_some_and(|it| it.0.tier < swap.tier);
        if is_enough || trials.is_over() {
            break;
        } else if confirmed.iter().any(|it| it.0.sites == swap.sites) {
            continue;
        }
        let plan = swap.plan(trials.evidence(run));
        if let Some(good) = good_run_of(trials, run, kind, &plan, most)?
            && is_swapped(trials.evidence(run), swap.pairs[0], trials.evidence(&good.run))
        {
            confirmed.push((swap, good));
        }
    }
    Ok(confirmed)
}

/// A swap that has also swapped the pair of another has avoided the bug by that, and is left out.
fn contrast(
    trials: &Trials<'_, '_>,
    run: &Run,
    mut confirmed: Vec<(Swap, GoodRun)>,
) -> Option<Contrast> {
    let evidence = trials.evidence(run);
    for index in (0..confirmed.len()).rev() {
        let other = trials.evidence(&confirmed[index].1.run);
        let mut rest = confirmed.iter().enumerate().filter(|it| it.0 != index);
        if rest.any(|(_, it)| is_swapped(evidence, it.0.pairs[0], other)) {
            confirmed.remove(index);
        }
    }
    let telling =
        |(swap, good): &(Swap, GoodRun)| telling_pair(evidence, swap, trials.evidence(&good.run));
    let mut pairs = Vec::from_iter(confirmed.iter().map(telling).take(MOST_PAIRS));
    pairs.sort_unstable();
    let [first, second] = *pairs.first()?;
    let critical = |&[first, second]: &Pair| CriticalPair {
        first,
        second: Some(second),
        second_actor: evidence.actor(second),
    };
    let order = NeededOrder {
        pairs: pairs.iter().map(critical).collect(),
        ends_well: confirmed.iter().all(|it| it.1.ends_well),
        sleep: timing::sleep_before(evidence, first).filter(|_| pairs.len() == 1),
        lateness: timing::lateness(evidence, first, second),
    };
    Some(Contrast { order, good_run: confirmed.into_iter().next()?.1.run })
}

/// Two critical sections can conflict on several variables. A read that gives another value once
/// they are swapped tells most, and the first of those.
fn telling_pair(evidence: Evidence<'_>, swap: &Swap, other: Evidence<'_>) -> Pair {
    let reads_otherwise = |&entry: &usize| {
        let read =
            evidence.record.trace[entry].access().filter(|it| it.direction != Direction::Write);
        let again =
            counterpart(evidence, entry, other).and_then(|it| other.record.trace[it].access());
        read.zip(again).is_some_and(|(read, again)| read.value != again.value)
    };
    let differing = swap.pairs.iter().find(|pair| pair.iter().any(reads_otherwise));
    *differing.unwrap_or(&swap.pairs[0])
}

/// A crash or an exit may end the run before the second step of a pair has come.
fn step_too_soon(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    symptom: &Symptom,
    most: u64,
) -> Result<Option<Contrast>, Error> {
    for first in too_soon::suspects(trials.evidence(run), symptom) {
        let plan = too_soon::delay(trials.evidence(run), first);
        let Some(GoodRun { run: good_run, ends_well }) =
            good_run_of(trials, run, symptom.kind(), &plan, most)?
        else {
            continue;
        };
        let (evidence, other) = (trials.evidence(run), trials.evidence(&good_run));
        if let Some([missing, again]) = too_soon::missing_pair(evidence, first, other) {
            let order = NeededOrder {
                pairs: vec![CriticalPair {
                    first,
                    second: None,
                    second_actor: other.actor(missing),
                }],
                ends_well,
                sleep: timing::sleep_before(evidence, first),
                lateness: timing::lateness(other, again, missing),
            };
            return Ok(Some(Contrast { order, good_run }));
        }
    }
    Ok(None)
}

/// The run of a plan, if it has no bug of this kind.
fn good_run_of(
    trials: &mut Trials<'_, '_>,
    original: &Run,
    kind: Kind,
    plan: &[PlannedMove],
    most: u64,
) -> Result<Option<GoodRun>, Error> {
    if trials.is_over() {
        return Ok(None);
    }
    let trial = trials.run(|| Follower::new(plan, most))?;
    let record = &trial.run.record;
    // A run that has ended early, in another bug, may only have hidden this one.
    let has_gone_far = match record.ending {
        Ending::StoppedEarly => {
            !matches!(original.record.ending, Ending::Finished) && !trials.is_over()
        }
        ref ending => matches!(ending, Ending::Finished),
    };
    let is_as_expected = trials.detector.expected_status().is_met_by(record);
    // Any other bug hides a failure.
    let has_it = trial.findings.iter().any(|it| it.symptom.kind() == kind)
        || (kind == Kind::Failure && !is_as_expected);
    let ends_well = is_as_expected && trial.findings.is_empty();
    Ok((has_gone_far && !has_it).then_some(GoodRun { run: trial.run, ends_well }))
}

/// In the `other` run, the second step of the pair has come, and the first not before it.
fn is_swapped(evidence: Evidence<'_>, pair: Pair, other: Evidence<'_>) -> bool {
    match pair.map(|entry| counterpart(evidence, entry, other)) {
        [first, Some(second)] => first.is_none_or(|first| second < first),
        // A wait that has blocked need not do so when it comes first.
        [_, None] => !matches!(operation(evidence, pair[1]), Some((ConflictObject::Data(_), _))),
    }
}
