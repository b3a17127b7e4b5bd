//! Follows the addresses that are stored in shared memory, where another process may read them.

use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::trace::{Access, Direction};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::memory::stored_pointers::{Meaning, Stored};

/// Nothing is mapped below this.
const LOWEST_ADDRESS: u64 = 0x10000;

/// The task's own code has made this access, which is the latest entry of the trace.
pub fn note_access(current: &mut Current<'_>, access: Access) {
    let address = access.value.filter(|_| access.size == 8).and_then(|it| u64::try_from(it).ok());
    let Some(address) = address.filter(|&it| it >= LOWEST_ADDRESS) else { return };
    let (process, pointers) = (current.process(), current.watched_mut().pointers());
    if access.direction != Direction::Read {
        let entry = current.journal().next_entry() - 1;
        if let Some(meaning) = meaning(current, address) {
            let stored = Stored { writer: process, entry, address, meaning };
            current.watched_mut().pointers().store(access.at, stored);
        }
    } else if let Some(stored) = pointers.at(access.at)
        && stored.address == address
        && stored.writer != process
    {
        // It may have filled the place in since, or be about to.
        let writer = current.tasks().of(stored.writer).next();
        let now = writer.and_then(|id| meaning(&current.other(id), address));
        if meaning(current, address) != Some(now.unwrap_or(stored.meaning)) {
            current.watched_mut().pointers().count_stray();
            current.tell(Fact::ReadsStrayPointer { written_at: stored.entry });
        }
    }
}

/// Before the task's memory is gone.
pub fn take_last_look(current: &mut Current<'_>) {
    let mut all = std::mem::take(current.watched_mut().pointers());
    for stored in all.written_by(current.process()) {
        stored.meaning = meaning(current, stored.address).unwrap_or(stored.meaning);
    }
    *current.watched_mut().pointers() = all;
}

fn meaning(current: &Current<'_>, address: u64) -> Option<Meaning> {
    if let Some(at) = current.space().location(address) {
        return Some(Meaning::Shared(at));
    }
    // What it points to is no larger than its alignment shows, and a neighbour may well differ.
    let (mut bytes, size) = ([0; 8], 1 << address.trailing_zeros().min(3));
    current.memory().read_some(address, &mut bytes[..size]).ok().map(|_| Meaning::Bytes(bytes))
}
