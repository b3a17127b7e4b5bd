//! What has happened to a lock that keeps it from working as its users expect.

use std::collections::BTreeMap;

use crate::checkers::sync::detect::blocked::overwritten;
use crate::checkers::sync::detect::failed_calls;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockHistory, LockUse};
use crate::checkers::sync::model::bug::Unshared;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb, Subject};
use crate::checkers::sync::model::ids::{Actor, Lock, MemoryId};
use crate::checkers::sync::model::record::Backing;
use crate::checkers::sync::model::resource::Resource;
use nix::libc::{EAGAIN, EINTR};

/// Why a wait cannot end, if the reason lies in the lock itself.
pub fn damage(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    waiter: Actor,
    lock: Lock,
) -> Vec<Link> {
    let link = overwritten(evidence, lock).or_else(|| {
        let history = histories.get(lock)?;
        set_again(history).or_else(|| taken_back(history)).or_else(|| two_objects(evidence, lock))
    });
    let link = link
        .or_else(|| made_twice(evidence, histories, waiter, lock))
        .or_else(|| stale(evidence, lock));
    link.map_or_else(|| failed_call_on(evidence, lock), |it| vec![it])
}

pub fn not_shared(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    waiter: Actor,
    lock: Lock,
    how: Unshared,
) -> Link {
    let (Lock::Private { address, .. }, Unshared::PrivateMemory) = (lock, how) else {
        let setting = histories.get(lock).and_then(LockHistory::start).map(|it| it.0);
        return Link::ForThreads { waiter, lock, setting };
    };
    let held_at_fork = evidence.birth(waiter.process).and_then(|fork| {
        let forker = evidence.actor(fork);
        let original = histories.get(Lock::Private { process: forker.process, address })?;
        let taking = original
            .holds(fork)
            .pop()
            .filter(|_| original.is_lock() && original.is_given_back())?;
        (taking.actor.task != forker.task)
            .then_some(Link::HeldAtFork { taking: taking.entry, fork })
    });
    held_at_fork.unwrap_or_else(|| {
        let uses = histories.copies(address).flat_map(LockHistory::items);
        let of_others =
            uses.filter(|it| it.actor.process != waiter.process && it.verb != LockVerb::Sets);
        let other = of_others.max_by_key(|it| (it.is_post(), it.entry));
        let uses = evidence.wait_of(waiter.task).into_iter().chain(other.map(|it| it.entry));
        Link::OwnCopy { uses: uses.collect() }
    })
}

/// A semaphore is given a value while another task holds it, waits on it or has posted it.
pub fn set_again(history: &LockHistory) -> Option<Link> {
    let starts_empty = history.start().is_none_or(|it| it.1 == 0);
    let mut in_use: Option<LockUse> = None;
    history.items().iter().find_map(|item| {
        if item.verb != LockVerb::Sets {
            let is_pending = item.verb == LockVerb::Gives && item.value > Some(0) && starts_empty;
            in_use = Some(*item).filter(|it| it.verb == LockVerb::Blocks || is_pending);
            return None;
        }
        let holder = history.holds(item.entry).pop().filter(|_| history.is_lock());
        let user = holder.or(in_use.take()).filter(|it| it.actor.task != item.actor.task)?;
        Some(Link::SetAgain { using: user.entry, setting: item.entry })
    })
}

/// The lock lies in one of two memories that different processes have opened by one name or key.
pub fn two_objects(evidence: Evidence<'_>, lock: Lock) -> Option<Link> {
    let Lock::Word(at) = lock else { return None };
    twins(evidence, at.memory)
}

pub fn twins(evidence: Evidence<'_>, memory: MemoryId) -> Option<Link> {
    let backing = &evidence.record.memory(memory).backing;
    let has_a_name = match backing {
        Backing::File(path) => !path.to_string_lossy().starts_with("/memfd:"),
        Backing::SystemV { key } => *key != 0,
        _ => false,
    };
    let mut mappings = BTreeMap::new();
    for (entry, _, fact) in evidence.facts().filter(|_| has_a_name) {
        if let Fact::Maps { memory, .. } = *fact
            && evidence.record.memory(memory).backing == *backing
        {
            mappings.entry(memory).or_insert(entry);
        }
    }
    let ours = mappings.remove(&memory)?;
    let is_others = |it: &usize| evidence.actor(*it).process != evidence.actor(ours).process;
    let theirs = mappings.into_values().find(is_others)?;
    let mappings = [ours.min(theirs), ours.max(theirs)];
    let removes_it = |fact: &Fact| match (fact, backing) {
        (Fact::Removes(Resource::Name(name)), Backing::File(path)) => name == path,
        (Fact::Removes(Resource::Segment(_)), Backing::SystemV { .. }) => true,
        _ => false,
    };
    let removal =
        evidence.facts().find(|it| (mappings[0]..mappings[1]).contains(&it.0) && removes_it(it.2));
    Some(Link::TwoObjects { mappings, removal: removal.map(|it| it.0) })
}

/// The posts of other processes to semaphores that nobody ever waits for, with their histories.
pub fn unheard_posts(
    histories: &LockHistories,
    waiter: Actor,
) -> impl Iterator<Item = (LockUse, &LockHistory)> {
    let unheard = histories.all().map(|it| it.1).filter(|it| it.waits().next().is_none());
    unheard.filter_map(move |it| {
        Some((it.with(LockVerb::Gives).find(|it| it.actor.task != waiter.task)?, it))
    })
}

fn taken_back(history: &LockHistory) -> Option<Link> {
    let undoing = history.with(LockVerb::TakesBack).next()?;
    let post =
        history.with(LockVerb::Gives).rfind(|it| it.actor.process == undoing.actor.process)?;
    Some(Link::TakenBack { post: post.entry, undoing: undoing.entry })
}

/// The waiter and a poster have each run the line that makes the semaphore.
fn made_twice(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    waiter: Actor,
    lock: Lock,
) -> Option<Link> {
    let awaited = histories.get(lock).filter(|it| it.with(LockVerb::Gives).next().is_none())?;
    let ours = evidence.actor(awaited.start()?.0);
    unheard_posts(histories, waiter).find_map(|(post, other)| {
        let (making, _) = other.start()?;
        let theirs = evidence.actor(making);
        let is_twice = (ours.process, theirs.process) == (waiter.process, post.actor.process)
            && ours.process != theirs.process
            && evidence.site(ours).shown() == evidence.site(theirs).shown();
        is_twice.then_some(Link::MadeTwice { post: post.entry, making })
    })
}

/// The semaphore was there before the run, with whatever value it was left with.
fn stale(evidence: Evidence<'_>, lock: Lock) -> Option<Link> {
    let is_it = |subject: &Subject| match lock {
        Lock::Word(at) => match &evidence.record.memory(at.memory).backing {
            Backing::File(path) => subject.means(&Resource::Name(path.clone()), None),
            _ => false,
        },
        Lock::SystemV(member) => evidence.facts().any(|it| match it.2 {
            Fact::Opens { object: object @ Resource::SemaphoreSet(set), key, .. } => {
                *set == member.set && subject.means(object, *key)
            }
            _ => false,
        }),
        Lock::Private { .. } => false,
    };
    let is_set = evidence
        .record
        .trace
        .iter()
        .filter_map(|it| it.lock_event())
        .any(|it| (it.lock, it.verb) == (lock, LockVerb::Sets));
    let opening = evidence
        .facts()
        .find(|it| matches!(it.2, Fact::Inherits { subject, .. } if is_it(subject)));
    opening.filter(|_| !is_set).map(|it| Link::Stale { opening: it.0 })
}

/// A call that was meant for this System V set has failed, and so has not changed it.
fn failed_call_on(evidence: Evidence<'_>, lock: Lock) -> Vec<Link> {
    let Lock::SystemV(member) = lock else { return Vec::new() };
    let failure = evidence.facts().find(|&(_, _, fact)| {
        let Fact::Fails(failure) = fact else { return false };
        matches!(failure.subject, Some(Subject::Object(Resource::SemaphoreSet(set))) if set == member.set || set == -1)
            && ![EAGAIN, EINTR].contains(&failure.errno)
    });
    failure.map(|it| failed_calls::chain(evidence, it.0)).unwrap_or_default()
}
