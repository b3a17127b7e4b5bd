//! The bugs in which nobody gets any further: deadlocks, orphans and hangs.

use super::lock_history::{LockHistories, LockHistory};
use crate::checkers::sync::model::bug::{Symptom, Unshared, Wait};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::{Awaited, Waiter};
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction};

/// Every lock that can be slept on has its state within this many bytes.
const STATE_SIZE: u64 = 16;

/// A deadlock, or if the first process has ended, an orphan.
pub fn blocked(evidence: Evidence<'_>, waiters: &[Waiter]) -> Symptom {
    Symptom::Blocked {
        is_orphan: evidence.record.status.is_some(),
        waits: waits(evidence, waiters),
    }
}

pub fn hang(evidence: Evidence<'_>, loopers: &[Actor], waiters: &[Waiter]) -> Symptom {
    Symptom::Hang { loopers: loopers.to_vec(), waits: waits(evidence, waiters) }
}

fn waits(evidence: Evidence<'_>, waiters: &[Waiter]) -> Vec<Wait> {
    let histories = LockHistories::of(evidence);
    let wait = |waiter: &Waiter| {
        let history = waiter.awaited.lock().and_then(|lock| histories.get(lock));
        let taker = history.and_then(|it| it.with(LockVerb::Takes).next_back()).map(|it| it.actor);
        Wait { waiter: waiter.clone(), unshared: unshared(evidence, &histories, waiter), taker }
    };
    let mut waits = Vec::from_iter(waiters.iter().map(wait));
    waits.sort_by_key(Wait::is_for_child);
    waits
}

fn unshared(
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

/// The entry at which a lock in shared memory was last initialised.
pub fn setup_of(evidence: Evidence<'_>, lock: Lock) -> Option<usize> {
    writes_to(evidence, lock).rfind(|it| it.1.kind == AccessKind::Setup).map(|it| it.0)
}

/// The first write of plain data over a lock, since it was initialised.
pub fn overwritten(evidence: Evidence<'_>, lock: Lock) -> Option<Link> {
    let setting = setup_of(evidence, lock)?;
    let is_stray = |&(entry, access): &(usize, Access)| {
        let site = evidence.site(evidence.actor(entry));
        entry > setting && access.kind == AccessKind::Plain && access.changes && !site.is_doubtful
    };
    let (write, _) = writes_to(evidence, lock).find(is_stray)?;
    Some(Link::Overwritten { lock, setting, write })
}

fn writes_to(
    evidence: Evidence<'_>,
    lock: Lock,
) -> impl DoubleEndedIterator<Item = (usize, Access)> {
    evidence.accesses().filter(move |(_, it)| {
        matches!(lock, Lock::Word(at) if it.at.memory == at.memory
            && it.direction != Direction::Read
            && it.at.offset < at.offset + STATE_SIZE
            && at.offset < it.bytes().end)
    })
}
