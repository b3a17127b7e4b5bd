//! Puts a bug together: the shortest schedule that shows it, its cause, and a tested fix.

use super::false_alarm::is_false_alarm;
use super::shrink::{Attempted, shrink, starts};
use super::trial::{Trial, Trials};
use super::{fix, last_steps, order, walk};
use crate::checkers::sync::detect::findings::Finding;
use crate::checkers::sync::explain::conflicts::counterpart;
use crate::checkers::sync::explore::guide::Guide;
use crate::checkers::sync::explore::replay::Replay;
use crate::checkers::sync::model::bug::{Bug, Repeat, Repetition, Symptom};
use crate::checkers::sync::model::cause::{Link, NeededOrder};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::schedule::{LONGEST_SCHEDULE, Schedule};
use crate::checkers::sync::model::trace::Entry;
use crate::support::error::Error;

const MOST_SHRINKING_RUNS: u32 = 200;
/// Shrinking may take this share of the time, and the swaps this share of what is then left.
const SHRINKING_SHARE: f64 = 0.35;
const SWAPPING_SHARE: f64 = 0.6;
/// A trial may take twice the choices of the run that it comes from, and this many more.
const SLACK: u64 = 500;
/// A cause has no more sentences. The order that a bug needs takes two.
const MOST_SENTENCES: usize = 3;

/// A bug, and the run that its entries refer to, unless that is the one that it was found in.
pub struct Diagnosed {
    pub run: Option<Run>,
    pub bug: Bug,
}

/// What one run shows by itself.
pub fn without_runs(evidence: Evidence<'_>, finding: &Finding, repetition: Repetition) -> Bug {
    let mut cause = walk::chain(evidence, &finding.symptom, &[]);
    // The root of a long chain says more than its start.
    cause.drain(..cause.len().saturating_sub(MOST_SENTENCES));
    Bug {
        symptom: finding.symptom.clone(),
        cause,
        fix: None,
        last_steps: last_steps::of(evidence, &finding.symptom),
        repeat: Repeat { schedule: finding.needed_schedule(evidence), repetition },
    }
}

/// Shrinks the schedule, tries it as a user would, and finds the cause in the shrunk run.
pub fn diagnose(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    finding: &Finding,
) -> Result<Diagnosed, Error> {
    let schedule = finding.needed_schedule(trials.evidence(run));
    let most = step_limit(&schedule);
    let Some(first) = replay(trials, &schedule, most, finding)? else {
        let repetition = if trials.is_over() { Repetition::Untried } else { Repetition::Fails };
        return Ok(Diagnosed {
            run: None,
            bug: without_runs(trials.evidence(run), finding, repetition),
        });
    };
    let shrunk =
        trials.within(SHRINKING_SHARE, |it| shrunk(it, schedule.clone(), most, finding))?;
    let again = if shrunk == schedule { None } else { replay(trials, &shrunk, most, finding)? };
    let has_failed = again.is_none() && shrunk != schedule && !trials.is_over();
    let repetition = if has_failed { Repetition::Fails } else { Repetition::Holds };
    let (schedule, (run, finding)) = again.map_or((schedule, first), |again| (shrunk, again));

    let mut bug = trials.within(SWAPPING_SHARE, |it| explain(it, &run, &finding))?;
    bug.repeat = Repeat { schedule: short_form(trials, schedule, most, &finding)?, repetition };
    Ok(Diagnosed { run: Some(run), bug })
}

/// The cause of a bug in this very run, whose schedule is kept as it is.
pub fn explain(trials: &mut Trials<'_, '_>, run: &Run, finding: &Finding) -> Result<Bug, Error> {
    let mut bug = without_runs(trials.evidence(run), finding, Repetition::Untried);
    // A circular wait shows the order that it needs by itself.
    if bug.cause.iter().any(|it| matches!(it, Link::CircularWait { .. })) {
        return Ok(bug);
    }
    let most = step_limit(&bug.repeat.schedule);
    if let Some(contrast) = order::find(trials, run, &finding.symptom, most)? {
        let (evidence, good) = (trials.evidence(run), trials.evidence(&contrast.good_run));
        let root = root_beside(evidence, &finding.symptom, &contrast.order, good);
        bug.cause = [Link::Order(contrast.order)].into_iter().chain(root).collect();
    }
    Ok(bug)
}

/// Tries the fixes that the cause suggests. `found_in` is the run that first showed the bug.
pub fn add_a_fix(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    found_in: &Run,
    bug: &mut Bug,
    runs: u64,
) -> Result<(), Error> {
    let Some((fix, link)) = fix::find(trials, run, found_in, bug, runs)? else { return Ok(()) };
    // The fix has shown that the bug depends on this link.
    if let Some(link) = link.filter(|it| !bug.cause.contains(it)) {
        let room =
            if matches!(bug.cause.first(), Some(Link::Order(_))) { 1 } else { MOST_SENTENCES - 1 };
        bug.cause.truncate(room);
        bug.cause.push(link);
    }
    bug.fix = Some(fix);
    Ok(())
}

/// The one link of the walk that is told beside the order. What also happens in the `good` run is
/// not what makes the difference.
fn root_beside(
    evidence: Evidence<'_>,
    symptom: &Symptom,
    order: &NeededOrder,
    good: Evidence<'_>,
) -> Option<Link> {
    let tasks =
        order.pairs.iter().flat_map(|it| [it.second_actor.task, evidence.actor(it.first).task]);
    let tasks = Vec::from_iter(tasks);
    let mut chain = walk::chain(evidence, symptom, &tasks);
    let happens_there = |entry: usize| {
        let ours = &evidence.record.trace[entry];
        let is_same = |it: &Entry| {
            it.actor == ours.actor && (it.note(), it.fact()) == (ours.note(), ours.fact())
        };
        good.record.trace.iter().any(is_same)
    };
    let told = Link::Order(order.clone()).steps();
    chain.retain(|link| match *link {
        Link::Ended { end: entry }
        | Link::Failed { failure: entry, .. }
        | Link::Killed { death: entry, .. } => !happens_there(entry),
        Link::LastRead { read, .. } | Link::Polls { read, .. } => {
            !told.contains(&read)
                && counterpart(evidence, read, good)
                    .is_none_or(|it| good.access(it).value != evidence.access(read).value)
        }
        _ => true,
    });
    let mistake = chain.iter().rfind(|it| !it.is_a_state()).cloned();
    mistake
        .or_else(|| tasks.iter().find_map(|&it| walk::conditions::no_retest(evidence, symptom, it)))
        .or(chain.into_iter().next())
}

fn step_limit(schedule: &Schedule) -> u64 {
    2 * schedule.choices().count() as u64 + SLACK
}

fn shrunk(
    trials: &mut Trials<'_, '_>,
    schedule: Schedule,
    most: u64,
    original: &Finding,
) -> Result<Schedule, Error> {
    let (mut runs, mut outcome) = (0..MOST_SHRINKING_RUNS, Ok(()));
    let shrunk = shrink(schedule, |schedule| {
        if runs.next().is_none() || trials.is_over() {
            return Attempted::OutOfTime;
        }
        attempt(trials, schedule, most, original).unwrap_or_else(|error| {
            outcome = Err(error);
            Attempted::OutOfTime
        })
    });
    outcome.map(|()| shrunk)
}

fn attempt(
    trials: &mut Trials<'_, '_>,
    schedule: &Schedule,
    most: u64,
    original: &Finding,
) -> Result<Attempted, Error> {
    let trial = trials.run(|| Guide::new(schedule, most))?;
    Ok(match trial.findings.iter().find(|it| it.repeats(original)) {
        Some(again) if !is_false_alarm(trials, &trial.run)? => {
            Attempted::Kept(again.needed_schedule(trials.evidence(&trial.run)))
        }
        _ => Attempted::Lost,
    })
}

/// Runs a schedule as `--order` would. `None` unless that shows the bug again.
fn replay(
    trials: &mut Trials<'_, '_>,
    schedule: &Schedule,
    most: u64,
    original: &Finding,
) -> Result<Option<(Run, Finding)>, Error> {
    let Trial { run, findings, scheduler } =
        trials.run(|| Replay::new(schedule.choices()).cut_after(most))?;
    let again = findings.into_iter().find(|it| it.repeats(original));
    Ok(again.filter(|_| scheduler.misfit().is_none()).map(|finding| (run, finding)))
}

/// A start of the schedule that is short enough to copy and still shows the bug, if there is one.
fn short_form(
    trials: &mut Trials<'_, '_>,
    schedule: Schedule,
    most: u64,
    finding: &Finding,
) -> Result<Schedule, Error> {
    let is_short = |it: &Schedule| it.to_string().len() <= LONGEST_SCHEDULE;
    if !is_short(&schedule) {
        for start in starts(&schedule).take_while(is_short) {
            if !trials.is_over() && replay(trials, &start, most, finding)?.is_some() {
                return Ok(start);
            }
        }
    }
    Ok(schedule)
}
