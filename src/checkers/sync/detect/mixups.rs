//! An awaited lock that is not what its users take it for: it is written over, or another is posted.

use super::lock_history::{LockHistories, LockHistory};
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction};

/// Every lock that can be slept on has its state within so many bytes.
const STATE_SIZE: u64 = 16;

/// Of a lock in shared memory.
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

/// Where it was last initialised.
pub fn setup_of(evidence: Evidence<'_>, lock: Lock) -> Option<usize> {
    writes_to(evidence, lock).rfind(|it| it.1.kind == AccessKind::Setup).map(|it| it.0)
}

pub fn overwritten(evidence: Evidence<'_>, lock: Lock) -> Option<Clue> {
    let setting = setup_of(evidence, lock)?;
    let is_stray = |&(entry, access): &(usize, Access)| {
        let site = evidence.site(evidence.actor(entry));
        entry > setting && access.kind == AccessKind::Plain && access.changes && !site.is_doubtful
    };
    let (write, _) = writes_to(evidence, lock).find(is_stray)?;
    Some(Clue::Overwritten { lock, setting, write })
}

/// Nobody posts the awaited semaphore, and one that has ended has posted another that nobody waits for.
pub fn unheard_post(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    waiter: Actor,
    lock: Lock,
) -> Option<Clue> {
    let awaited = histories
        .get(lock)
        .filter(|_| evidence.site(waiter).primitive() == Primitive::Semaphore)?;
    if awaited.with(LockVerb::Gives).chain(awaited.with(LockVerb::Takes)).next().is_some() {
        return None;
    }
    let is_unheard = |it: &&LockHistory| {
        it.with(LockVerb::Takes).chain(it.with(LockVerb::Blocks)).next().is_none()
    };
    let clues = histories.all().map(|it| it.1).filter(is_unheard).filter_map(|other| {
        let post = other.with(LockVerb::Gives).find(|it| it.actor.process != waiter.process)?;
        let is_own = |(ours, theirs): &(usize, usize)| {
            let [ours, theirs] = [*ours, *theirs].map(|it| evidence.actor(it));
            (ours.process, theirs.process) == (waiter.process, post.actor.process)
                && evidence.site(ours).shown() == evidence.site(theirs).shown()
        };
        let starts = awaited.start().zip(other.start()).map(|(ours, theirs)| (ours.0, theirs.0));
        let making = starts.filter(is_own).map(|it| it.1);
        let is_telling = making.is_some() || evidence.end_of(post.actor.process).is_some();
        is_telling.then_some((making, post.entry))
    });
    clues.max().map(|(making, post)| Clue::UnheardPost { post, making })
}
