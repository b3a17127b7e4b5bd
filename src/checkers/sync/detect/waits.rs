//! Why a wait lasts: who should have ended it, and what has become of them.

use std::iter::successors;

use nix::libc::SIGCHLD;

use super::lock_history::{LockHistories, LockHistory, LockUse};
use super::mixups::{overwritten, setup_of, unheard_post};
use crate::checkers::sync::model::bug::{Symptom, Unshared};
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::{Actor, Lock, ProcessId, TaskId};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::{Awaited, Waiter};
use crate::checkers::sync::model::trace::{AccessKind, Direction, Note};

/// Each is explained once, however many wait for it.
const MOST_WAITS: usize = 16;
/// A lap of a loop has no more entries.
const LAP: usize = 40;

pub fn clues(evidence: Evidence<'_>, histories: &LockHistories, symptom: &Symptom) -> Vec<Clue> {
    let waiters = Vec::from_iter(symptom.waits().iter().map(|it| &it.waiter));
    let mut clues = Vec::from_iter(circle(evidence, histories, &waiters));
    let mut locks = Vec::new();
    for wait in symptom.waits().iter().take(MOST_WAITS) {
        let (actor, lock) = (wait.waiter.actor, wait.waiter.awaited.lock());
        if lock.is_some_and(|it| locks.contains(&it)) {
            continue;
        }
        locks.extend(lock);
        if let Some(clue) = lock.and_then(|it| overwritten(evidence, it)) {
            clues.push(clue);
            continue;
        }
        let is_in_circle = matches!(clues.first(), Some(Clue::Circle { .. }));
        clues.extend(match (lock, wait.unshared) {
            (Some(lock), Some(unshared)) => {
                not_shared(evidence, histories, (actor, lock), unshared)
            }
            (Some(lock), None) => on_lock(evidence, histories, actor, lock)
                .filter(|it| !(is_in_circle && matches!(it, Clue::Kept { .. })))
                .or_else(|| too_few(evidence, &wait.waiter, &waiters)),
            (None, _) => in_kernel(evidence, &wait.waiter),
        });
        let shared = lock.filter(|_| wait.unshared.is_none());
        clues.extend(shared.and_then(|it| unheard_post(evidence, histories, actor, it)));
    }
    if let Symptom::Hang { loopers, .. } = symptom {
        let has_circle = matches!(clues.first(), Some(Clue::Circle { .. }));
        let loops =
            loopers.iter().take(MOST_WAITS).filter_map(|&it| in_loop(evidence, histories, it));
        // A parent that idles has no part in the circle of its children.
        clues.extend(
            loops.filter(|it| !(has_circle && matches!(it, Clue::Loop { read: None, .. }))),
        );
    }
    if symptom.kind() == Kind::Orphan {
        clues.extend(evidence.end_of(ProcessId::FIRST).map(|end| Clue::GaveUp { end }));
    }
    clues
}

pub fn unshared(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    waiter: &Waiter,
) -> Option<Unshared> {
    let (actor, record) = (waiter.actor, evidence.record);
    match waiter.awaited {
        _ if record.processes < 2 => None,
        Awaited::Word { lock: lock @ Lock::Private { address, .. }, .. } => {
            let is_posted_by = |is_own: bool| {
                let mut all = histories
                    .copies(address)
                    .flat_map(|it| it.with(LockVerb::Gives).chain(it.with(LockVerb::Signals)));
                let birth = evidence.birth(actor.process).unwrap_or(0);
                all.any(|it| it.entry > birth && (it.actor.process == actor.process) == is_own)
            };
            let is_held = histories.get(lock).is_some_and(|it| {
                it.is_lock() && it.is_given_back() && !it.holds(usize::MAX).is_empty()
            });
            let has_threads = record.threads.values().any(|&it| it == actor.process);
            let is_meant_for_others = !has_threads || (is_posted_by(false) && !is_posted_by(true));
            let is_lock = evidence.site(actor).primitive() != Primitive::Futex;
            (is_lock && is_meant_for_others && !is_held).then_some(Unshared::PrivateMemory)
        }
        Awaited::Word { lock, .. } if overwritten(evidence, lock).is_some() => None,
        Awaited::Word { lock, is_for_threads: true, .. } => {
            let is_unset = evidence.site(actor).primitive() == Primitive::Semaphore
                && histories.get(lock).and_then(LockHistory::start).is_none();
            Some(if is_unset { Unshared::Unset } else { Unshared::MadeForThreads })
        }
        _ => None,
    }
}

/// The entry at which a task has begun its present wait.
pub fn wait_of(evidence: Evidence<'_>, task: TaskId) -> Option<usize> {
    let trace = &evidence.record.trace;
    let last = trace.iter().rposition(|it| it.actor.task == task && it.note().is_some())?;
    let on_lock = trace.get(last + 1).is_some_and(|it| it.lock_event().is_some());
    (trace[last].note() == Some(Note::Blocks)).then_some(last + usize::from(on_lock))
}

fn not_shared(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    (waiter, lock): (Actor, Lock),
    how: Unshared,
) -> Option<Clue> {
    let (Lock::Private { address, .. }, Unshared::PrivateMemory) = (lock, how) else {
        let setting = histories.get(lock).and_then(LockHistory::start).map(|it| it.0);
        return Some(Clue::ForThreads { waiter, lock, setting });
    };
    let birth = evidence.birth(waiter.process);
    let held_at_fork = birth.and_then(|fork| {
        let original =
            histories.get(Lock::Private { process: evidence.actor(fork).process, address })?;
        let taking = original
            .holds(fork)
            .pop()
            .filter(|_| original.is_lock() && original.is_given_back())?;
        let is_for_threads = taking.actor.task != evidence.actor(fork).task;
        is_for_threads.then_some(Clue::HeldAtFork { taking: taking.entry, fork })
    });
    let of_others = histories.copies(address).flat_map(LockHistory::items);
    let of_others =
        of_others.filter(|it| it.actor.process != waiter.process && it.verb != LockVerb::Sets);
    let other = of_others
        .max_by_key(|it| (matches!(it.verb, LockVerb::Gives | LockVerb::Signals), it.entry));
    let uses = wait_of(evidence, waiter.task).into_iter().chain(other.map(|it| it.entry));
    held_at_fork.or(Some(Clue::OwnCopy { uses: uses.collect() }))
}

fn holder(histories: &LockHistories, lock: Lock) -> Option<LockUse> {
    histories.get(lock).filter(|it| it.is_lock())?.holds(usize::MAX).pop()
}

pub fn on_lock(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    waiter: Actor,
    lock: Lock,
) -> Option<Clue> {
    let history = histories.get(lock)?;
    if let Some(taking) = holder(histories, lock) {
        let fate = evidence.end_of(taking.actor.process).or(wait_of(evidence, taking.actor.task));
        return Some(Clue::Kept {
            taking: taking.entry,
            fate,
            is_given_back: history.is_given_back(),
        });
    }
    let is_post = |it: &&LockUse| matches!(it.verb, LockVerb::Gives | LockVerb::Signals);
    let posts = history.items().iter().filter(is_post).map(|it| it.entry).collect();
    let (setting, takings) =
        (history.start().map(|it| it.0), history.with(LockVerb::Takes).count());
    let has_history = match evidence.site(waiter).primitive() {
        Primitive::Condition => evidence.record.sees_private_locks,
        primitive => primitive == Primitive::Semaphore,
    };
    has_history.then_some(Clue::History { waiter, lock, setting, posts, takings })
}

fn too_few(evidence: Evidence<'_>, waiter: &Waiter, all: &[&Waiter]) -> Option<Clue> {
    let Awaited::Word { lock, value: count, .. } = waiter.awaited else { return None };
    let come = all.iter().filter(|it| it.awaited.lock() == Some(lock)).count();
    let is_short =
        evidence.site(waiter.actor).primitive() == Primitive::Barrier && come < count as usize;
    is_short.then_some(Clue::TooFew { lock, setting: setup_of(evidence, lock), count, come })
}

/// Two or more, each of which waits for a lock that the next holds.
fn circle(evidence: Evidence<'_>, histories: &LockHistories, waiters: &[&Waiter]) -> Option<Clue> {
    let next = |hold: &LockUse| {
        let waiter = waiters.iter().find(|it| it.actor.task == hold.actor.task)?;
        holder(histories, waiter.awaited.lock()?)
    };
    waiters.iter().find_map(|waiter| {
        let first = holder(histories, waiter.awaited.lock()?)?;
        let chain = Vec::from_iter(successors(Some(first), next).take(waiters.len()));
        let last =
            chain.iter().position(|it| it.actor.task == waiter.actor.task).filter(|&it| it > 0)?;
        let link = |hold: &LockUse| Some([hold.entry, wait_of(evidence, hold.actor.task)?]);
        let links =
            [&chain[last]].into_iter().chain(&chain[..last]).map(link).collect::<Option<_>>()?;
        Some(Clue::Circle { links })
    })
}

fn in_kernel(evidence: Evidence<'_>, waiter: &Waiter) -> Option<Clue> {
    let (actor, wait) = (waiter.actor, wait_of(evidence, waiter.actor.task)?);
    match waiter.awaited.clone() {
        Awaited::Pipe { is_writing: true, other_end, .. } => {
            Some(Clue::FullPipe { wait, readers: other_end })
        }
        Awaited::Pipe { other_end, .. } => Some(Clue::OpenPipe { wait, writers: other_end }),
        Awaited::Message { others: others @ 1.., .. } => Some(Clue::OtherMessages { wait, others }),
        Awaited::Signal => unreaped(evidence, actor).or_else(|| {
            let handling = *handlings(evidence, actor.process, |_| true).last()?;
            // One that has ended an earlier wait was not early.
            let before = evidence.steps_before(handling, Some(actor.process)).next();
            let was_waiting =
                before.is_some_and(|it| evidence.record.trace[it].note() == Some(Note::Blocks));
            (!was_waiting).then_some(Clue::EarlySignal { handling, wait })
        }),
        _ => None,
    }
}

fn handlings(
    evidence: Evidence<'_>,
    process: ProcessId,
    is_it: impl Fn(i32) -> bool,
) -> Vec<usize> {
    let all =
        evidence.record.trace.iter().enumerate().filter(|(_, it)| it.actor.process == process);
    all.filter(|(_, it)| matches!(it.note(), Some(Note::Handles { signal }) if is_it(signal)))
        .map(|it| it.0)
        .collect()
}

/// Of a process that handles SIGCHLD.
fn unreaped(evidence: Evidence<'_>, parent: Actor) -> Option<Clue> {
    let its_own = evidence.record.trace.iter().filter(|it| it.actor.process == parent.process);
    let children = its_own
        .filter_map(|it| if let Note::Starts(child) = it.note()? { Some(child) } else { None });
    let left = children.filter(|&child| !evidence.facts().any(|it| *it.2 == Fact::Reaps(child)));
    let ends = Vec::from_iter(left.take(MOST_WAITS).filter_map(|child| evidence.end_of(child)));
    let handlings = handlings(evidence, parent.process, |signal| signal == SIGCHLD);
    (!ends.is_empty() && !handlings.is_empty()).then_some(Clue::Unreaped {
        parent,
        ends,
        handlings,
    })
}

fn in_loop(evidence: Evidence<'_>, histories: &LockHistories, looper: Actor) -> Option<Clue> {
    let trace = &evidence.record.trace;
    let lap = (0..trace.len()).rev().filter(|&it| trace[it].actor.task == looper.task).take(LAP);
    let lap = lap.take_while(|&it| trace[it].note() != Some(Note::Spins));
    let accesses = Vec::from_iter(lap.filter_map(|it| Some((it, trace[it].access()?))));
    let Some(&(read, access)) = accesses.iter().find(|it| it.1.kind != AccessKind::Primitive)
    else {
        return match accesses.iter().map(|it| it.1.at).min() {
            Some(at) => on_lock(evidence, histories, looper, Lock::Word(at)),
            None => {
                unreaped(evidence, looper).or(Some(Clue::Loop { looper, read: None, write: None }))
            }
        };
    };
    let write = (0..read).rfind(|&entry| {
        let changes =
            |it: &_| trace[entry].actor.site != trace[read].actor.site && *it != Direction::Read;
        trace[entry].access().is_some_and(|it| {
            changes(&it.direction)
                && it.bytes().contains(&access.at.offset)
                && it.at.memory == access.at.memory
        })
    });
    Some(Clue::Loop { looper, read: Some(read), write })
}
