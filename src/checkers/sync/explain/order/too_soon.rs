//! A crash or an exit may end the run before the second step of a conflicting pair has come. That
//! step shows only in another run, in which the task that has ended this one is delayed.

use std::iter::repeat_n;

use super::swaps::first_move;
use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::explain::conflicts::{
    ConflictObject, Pair, counterpart, operation, reversible,
};
use crate::checkers::sync::explain::follower::{PlannedMove, moves_of};
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::Choice;

const MOST_SUSPECTS: usize = 4;
/// The other tasks get this many steps in all. Some of them may be polling for the suspect.
const HEAD_START: usize = 300;

/// The last operations of the task that has ended the run, the latest first.
pub fn suspects(evidence: Evidence<'_>, symptom: &Symptom) -> Vec<usize> {
    let task = match *symptom {
        Symptom::Crash { actor, .. } => actor.task,
        Symptom::Failure { end, .. } => evidence.actor(end).task,
        _ => return Vec::new(),
    };
    let start = evidence.record.moves.first().map_or(usize::MAX, |it| it.first_entry);
    let own = (start..evidence.record.trace.len()).filter(|&it| evidence.actor(it).task == task);
    let is_suspect = |&entry: &usize| {
        matches!(
            operation(evidence, entry),
            Some((ConflictObject::Data(_) | ConflictObject::Lock(_) | ConflictObject::Names, _))
        )
    };
    own.rev().filter(is_suspect).take(MOST_SUSPECTS).collect()
}

/// The run's choices up to the suspect, and then all the other tasks first.
pub fn delay(evidence: Evidence<'_>, suspect: usize) -> Vec<PlannedMove> {
    let mut plan = moves_of(evidence.record);
    plan.truncate(first_move(evidence, &LockHistories::of(evidence), suspect));
    let others = Vec::from_iter(tasks(evidence).filter(|&it| it != evidence.actor(suspect).task));
    for &task in &others {
        let step = PlannedMove { choice: Choice::Step(task), has_blocked: false };
        plan.extend(repeat_n(step, HEAD_START.div_ceil(others.len())));
    }
    plan
}

/// In the `other` run: a step that this run lacks, and the suspect, which comes after it there.
pub fn missing_pair(evidence: Evidence<'_>, suspect: usize, other: Evidence<'_>) -> Option<Pair> {
    let again = counterpart(evidence, suspect, other)?;
    reversible(other, false).into_iter().rfind(|&[earlier, later]| {
        later == again
            && tasks(evidence).any(|it| it == other.actor(earlier).task)
            && counterpart(other, earlier, evidence).is_none()
    })
}

/// All tasks of the run, also those that have not had a step yet.
fn tasks(evidence: Evidence<'_>) -> impl Iterator<Item = TaskId> {
    let births = evidence.record.processes + evidence.record.threads.len();
    (0..births as u32).map(TaskId)
}
