//! The pairs of steps in a run that conflict, and could have come the other way round.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::discriminant;

use crate::checkers::sync::detect::happens_before::{Clocks, Medium};
use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::model::effect::{self, Part};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::{Location, Lock, ProcessId};
use crate::checkers::sync::model::trace::{AccessKind, Direction, Event, Note};

const MOST_READERS: usize = 8;

/// Two entries of a trace, the earlier first.
pub type Pair = [usize; 2];

/// What two steps must have in common for their order to matter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ConflictObject {
    Data(Location),
    Lock(Lock),
    Condition(Lock),
    Kernel(effect::Object),
    Names,
    Signals(ProcessId),
    Ends,
    Stdout,
}

/// Each operation with the latest ones that it conflicts with, unless a birth, an end, a message
/// or a post has forced their order.
pub fn reversible(evidence: Evidence<'_>, with_output: bool) -> Vec<Pair> {
    let histories = LockHistories::of(evidence);
    let signals =
        HashSet::<Lock>::from_iter(histories.all().filter(|it| !it.1.is_lock()).map(|it| it.0));
    let (mut clocks, mut latest, mut pairs) = (Clocks::default(), HashMap::new(), Vec::new());
    let mut untaken = HashMap::<Lock, VecDeque<usize>>::new();
    for (later, entry) in evidence.record.trace.iter().enumerate() {
        let task = entry.actor.task;
        if let Some((object, writes)) =
            operation(evidence, later).filter(|it| with_output || it.0 != ConflictObject::Stdout)
        {
            let (clock, known): (_, &mut Vec<_>) =
                (clocks.of(task), latest.entry(object).or_default());
            for &(earlier, epoch, wrote) in known.iter() {
                let other = evidence.actor(earlier);
                let is_free = !clock.comes_after(epoch);
                let is_rival = other.task != entry.actor.task && (wrote || writes);
                if is_rival && is_free && !are_on_two_signals(evidence, [earlier, later]) {
                    pairs.push([earlier, later]);
                }
            }
            // A write replaces all but its own task's read, which is the first half of an update.
            known.retain(|&(earlier, _, wrote)| {
                let is_own = evidence.actor(earlier).task == entry.actor.task;
                if writes { is_own && !wrote } else { wrote || !is_own }
            });
            known.truncate(MOST_READERS);
            known.push((later, clock.epoch(task), writes));
        }
        let forces = |object: &effect::Object| {
            matches!(
                object,
                effect::Object::Life(_)
                    | effect::Object::StartOf(_)
                    | effect::Object::EndOf(_)
                    | effect::Object::ChildrenOf(_)
                    | effect::Object::Kernel(Part::Contents | Part::Room, _)
                    | effect::Object::Sockets
            )
        };
        match (&entry.event, entry.lock_event().filter(|it| signals.contains(&it.lock))) {
            (Event::Release(object), _) if forces(object) => {
                clocks.release(task, Medium::Kernel(*object))
            }
            // An orphan has seen its parent's end, but has not waited for it.
            (Event::Acquire(effect::Object::Life(other)), _)
                if evidence.lineage(entry.actor.process).skip(1).any(|it| it == *other) => {}
            (Event::Acquire(object), _) if forces(object) => {
                clocks.acquire(task, Medium::Kernel(*object))
            }
            (_, Some(it)) if it.verb == LockVerb::Gives => {
                clocks.release(task, Medium::Post(later));
                untaken.entry(it.lock).or_default().push_back(later);
            }
            // The posts that are still counted in its value could have come later.
            (_, Some(it)) if it.verb == LockVerb::Takes => {
                let posts = untaken.entry(it.lock).or_default();
                let needed = posts.len().saturating_sub(it.value.unwrap_or(0).max(0) as usize);
                posts.drain(..needed).for_each(|post| clocks.acquire(task, Medium::Post(post)));
            }
            _ => {}
        }
    }
    pairs
}

/// The signals of a process are one object, since a `pause` waits for any.
fn are_on_two_signals(evidence: Evidence<'_>, pair: Pair) -> bool {
    let signals = pair.map(|entry| match *evidence.record.trace[entry].fact()? {
        Fact::Sends { signal, .. } | Fact::SetsHandler(signal) => Some(signal),
        _ => None,
    });
    matches!(signals, [Some(first), Some(second)] if first != second)
}

/// The same operation in the `other` run: by the same task, at the same place, in the same round.
pub fn counterpart(evidence: Evidence<'_>, entry: usize, other: Evidence<'_>) -> Option<usize> {
    let (actor, (object, writes)) = (evidence.actor(entry), operation(evidence, entry)?);
    let is_alike = |run: Evidence<'_>, it: usize| {
        run.actor(it).task == actor.task
            && operation(run, it)
                .is_some_and(|it| discriminant(&it.0) == discriminant(&object) && it.1 == writes)
            && run.site(run.actor(it)).places == evidence.site(actor).places
    };
    let count = (0..entry).filter(|&it| is_alike(evidence, it)).count();
    (0..other.record.trace.len()).filter(|&it| is_alike(other, it)).nth(count)
}

/// What an entry is on, and whether it writes.
pub fn operation(evidence: Evidence<'_>, entry: usize) -> Option<(ConflictObject, bool)> {
    let (trace, actor) = (&evidence.record.trace, evidence.actor(entry));
    Some(match &trace[entry].event {
        Event::Access(access)
            if !access.continues
                && !matches!(access.kind, AccessKind::Primitive | AccessKind::Setup) =>
        {
            (ConflictObject::Data(access.at), access.direction != Direction::Read)
        }
        Event::Fact(fact) => match **fact {
            Fact::Lock(it) if it.verb == LockVerb::Signals => {
                (ConflictObject::Condition(it.lock), true)
            }
            Fact::Lock(it)
                if evidence.site(actor).calls("pthread_cond") && it.verb == LockVerb::Blocks =>
            {
                (ConflictObject::Condition(it.lock), false)
            }
            Fact::Lock(it)
                if matches!(it.verb, LockVerb::Sets | LockVerb::Takes | LockVerb::Blocks) =>
            {
                (ConflictObject::Lock(it.lock), it.verb != LockVerb::Blocks)
            }
            Fact::Opens { is_new, .. } => (ConflictObject::Names, is_new),
            Fact::Removes(_) | Fact::Resizes { .. } => (ConflictObject::Names, true),
            Fact::Maps { file_size: Some(_), .. } => (ConflictObject::Names, false),
            Fact::Fails(ref it) if it.subject.is_some() => (ConflictObject::Names, false),
            Fact::Sends { target, .. } => (ConflictObject::Signals(target), true),
            Fact::SetsHandler(_) => (ConflictObject::Signals(actor.process), false),
            _ => return None,
        },
        Event::Note(Note::Syscall("pause")) => (ConflictObject::Signals(actor.process), false),
        Event::Note(Note::Syscall(_)) => match trace.get(entry + 1)?.event {
            Event::Release(
                object @ (effect::Object::Kernel(Part::Contents | Part::Room, _)
                | effect::Object::Sockets),
            ) => (ConflictObject::Kernel(object), true),
            _ => return None,
        },
        Event::Note(Note::Exits { .. }) => (ConflictObject::Ends, true),
        Event::Note(Note::Prints { to_stderr: false, .. }) => (ConflictObject::Stdout, true),
        _ => return None,
    })
}
