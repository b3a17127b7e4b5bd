//! The locks that the two sides of a data race hold, and why those do not keep them apart.

use super::{ends, locks};
use crate::checkers::sync::detect::failed_calls;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockHistory, LockUse};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::{AccessKind, Direction, Note, Race};

/// A wait comes just before an access if no more steps lie between them.
const JUST_BEFORE: usize = 8;

pub fn walk(evidence: Evidence<'_>, histories: &LockHistories, race: Race) -> Vec<Link> {
    let sides = [race.earlier, race.later];
    let library = &evidence.program[evidence.record.memory(race.at.memory).mapped_at].library;
    if library.is_some()
        && sides.iter().all(|&it| evidence.site(evidence.actor(it)).library == *library)
    {
        return vec![Link::InLibrary(evidence.actor(race.later))];
    } else if let Some(failure) = sides.into_iter().find_map(|it| failed_wait(evidence, it)) {
        return failed_calls::chain(evidence, failure);
    } else if let Some(link) = broken_lock(evidence, histories, sides) {
        return vec![link];
    }
    let holds = sides.map(|it| holding(evidence, histories, it).map(|it| it.entry));
    let is_sure = evidence.record.sees_private_locks
        && !sides.iter().any(|&it| may_hold_another(evidence, it));
    if holds == [None; 2]
        && let Some(flag) =
            plain_flag(evidence, sides).or_else(|| plain_flag(evidence, [sides[1], sides[0]]))
    {
        return vec![flag];
    }
    let setup = sides.into_iter().find(|&it| evidence.access(it).kind == AccessKind::Setup);
    let further = setup
        .map(|setup| Link::LateSetup { setup })
        .or_else(|| {
            sides.into_iter().find_map(|it| ends::stray_child(evidence, evidence.actor(it)))
        })
        .or_else(|| other_child(evidence, sides[0], sides[1]))
        .or_else(|| other_child(evidence, sides[1], sides[0]));
    [Link::Locks { race, holds, is_sure }].into_iter().chain(further).collect()
}

/// The latest taking of a lock that the task of `side` holds there.
pub fn holding(evidence: Evidence<'_>, histories: &LockHistories, side: usize) -> Option<LockUse> {
    histories.held_by(evidence.actor(side).task, side).into_iter().max_by_key(|it| it.entry)
}

/// The last thing that the task of `side` has done with any lock before that.
pub fn last_use<'a>(
    evidence: Evidence<'_>,
    histories: &'a LockHistories,
    side: usize,
) -> Option<(LockUse, &'a LockHistory)> {
    let task = evidence.actor(side).task;
    let uses = histories.all().filter_map(|(_, it)| Some((it.last_use(task, side)?, it)));
    uses.max_by_key(|it| it.0.entry)
}

/// The task has gone ahead after a wait that has failed.
fn failed_wait(evidence: Evidence<'_>, side: usize) -> Option<usize> {
    let task = evidence.actor(side).task;
    let mut earlier = evidence.facts().rev().filter(|it| it.0 < side && it.1.task == task);
    let (entry, _, fact) =
        earlier.find(|it| evidence.site(it.1).primitive() != Primitive::Futex)?;
    let Fact::Fails(failure) = fact else { return None };
    let is_setup = ["semctl", "sem_open"].contains(&failure.call)
        || evidence.failed_call(entry).ends_with("link");
    (!is_setup).then_some(entry)
}

/// A lock that a side relies on is a private copy, has been set again, or lets two in.
fn broken_lock(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    sides: [usize; 2],
) -> Option<Link> {
    let actors = sides.map(|it| evidence.actor(it));
    let taken = |history: &LockHistory, side: usize| {
        history.last_use(actors[side].task, sides[side]).filter(|it| it.verb == LockVerb::Takes)
    };
    let latest = sides.map(|it| last_use(evidence, histories, it).map(|it| it.0.lock));
    histories.all().find_map(|(lock, history)| {
        let takings = [0, 1].map(|side| taken(history, side));
        takings.iter().flatten().next()?;
        if let Lock::Private { address, .. } = lock
            && actors[0].process != actors[1].process
        {
            let uses = [0, 1].map(|side| histories.copies(address).find_map(|it| taken(it, side)));
            return Some(Link::OwnCopy {
                uses: uses.iter().flatten().map(|it| it.entry).collect(),
            });
        }
        let both_rely_on_it =
            [0, 1].iter().all(|&side| takings[side].is_some() || latest[side] == Some(lock));
        let damage = || {
            locks::set_again(history).or_else(|| history.above_one().filter(|_| history.is_lock()))
        };
        let damage = both_rely_on_it.then(damage).flatten().filter(|it| it.steps()[0] < sides[1]);
        damage.or_else(|| locks::two_objects(evidence, lock))
    })
}

/// A loop tests the variable, and the other side sets it without reading it.
fn plain_flag(evidence: Evidence<'_>, [read, write]: [usize; 2]) -> Option<Link> {
    let (at, place) =
        (evidence.access(read).at, |it: usize| evidence.site(evidence.actor(it)).place());
    let is_an_update = evidence.accesses().any(|(entry, access)| {
        access.at == at && access.direction == Direction::Read && place(entry) == place(write)
    });
    let is_flag = evidence.access(read).direction == Direction::Read
        && evidence.access(write).direction == Direction::Write
        && evidence.site(evidence.actor(read)).mentions(|word| word == "while");
    (is_flag && !is_an_update).then_some(Link::PlainFlag { read, write })
}

/// The process of `access` has just waited for a child, and `other` is by one of its descendants.
fn other_child(evidence: Evidence<'_>, access: usize, other: usize) -> Option<Link> {
    let process = evidence.actor(access).process;
    let mut recent = evidence.steps_before(access, Some(process)).take(JUST_BEFORE);
    let wait = recent.find(|&it| {
        matches!(evidence.record.trace[it].note(), Some(Note::Syscall("wait4" | "waitid")))
    })?;
    let mut births =
        evidence.lineage(evidence.actor(other).process).filter_map(|it| evidence.birth(it));
    let birth = births.find(|&it| evidence.actor(it).process == process)?;
    (birth < wait).then_some(Link::OtherChild { wait, access, other })
}

/// The task has used a file lock or an atomic operation, which may be a lock that is not followed.
fn may_hold_another(evidence: Evidence<'_>, side: usize) -> bool {
    let task = evidence.actor(side).task;
    evidence.record.trace[..side].iter().filter(|it| it.actor.task == task).any(|it| {
        it.access().is_some_and(|it| it.kind == AccessKind::Atomic)
            || matches!(it.note(), Some(Note::Syscall("flock" | "fcntl")))
    })
}
