//! A crash or an exit may end the run before the second step of a conflicting pair has come. That
//! step shows only in another run, in which the culprit is put off.

use std::collections::BTreeSet;
use std::iter::repeat_n;

use super::conflicts::{Object, counterpart, operation, reversible};
use super::crossings::{move_to_put_off, rank, sleep_before};
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::clue::{Clue, OtherWay};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::Choice;

const MOST_SUSPECTS: usize = 3;
/// The steps that all the others get in all. Some may be polling for the culprit.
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
        let object = operation(evidence, entry).map(|it| it.0);
        matches!(object, Some(Object::Data(_) | Object::Lock(_) | Object::Names))
    };
    own.rev().filter(is_suspect).take(MOST_SUSPECTS).collect()
}

/// The run's order up to the suspect, and then all the others first.
pub fn put_off(evidence: Evidence<'_>, suspect: usize) -> Schedule {
    let moves = &evidence.record.moves[..move_to_put_off(evidence, suspect)];
    let mut others = tasks(evidence);
    others.remove(&evidence.actor(suspect).task);
    let turns = others.iter().flat_map(|&it| repeat_n(Choice::Step(it), HEAD_START / others.len()));
    moves.iter().map(|it| it.choice).chain(turns).collect()
}

/// By the step that comes before the suspect in the `other` run, and not in this one.
pub fn clue(
    evidence: Evidence<'_>,
    suspect: usize,
    other: Evidence<'_>,
    other_way: OtherWay,
) -> Option<Clue> {
    let (later, tasks) = (counterpart(evidence, suspect, other)?, tasks(evidence));
    let pairs = reversible(other, false).into_iter().filter(|&[earlier, second]| {
        second == later
            && tasks.contains(&other.actor(earlier).task)
            && counterpart(other, earlier, evidence).is_none()
    });
    let [missing, _] = pairs.min_by_key(|&pair| rank(other, pair))?;
    let (missing, sleep) = (other.actor(missing), sleep_before(evidence, suspect));
    Some(Clue::TooSoon { step: suspect, missing, other_way, sleep })
}

/// With those that have not had a step yet.
fn tasks(evidence: Evidence<'_>) -> BTreeSet<TaskId> {
    let births = evidence.record.processes + evidence.record.threads.len();
    (0..births as u32).map(TaskId).collect()
}
