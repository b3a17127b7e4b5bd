//! What the start and the end of a thread, and the passing of an address, change about the watch.

use std::ops::Range;

use crate::checkers::os::process::memory_maps;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::{Location, TaskId};
use crate::checkers::sync::model::record::{Caveat, Segment};
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::memory::private::PrivateMemory;

/// The C library's record of a thread begins at most so far below the place of the thread's id.
const RECORD_BELOW_ID: u64 = 0x2d0;
/// Every thread has so much stack, even one whose stack the program has allocated itself.
const SMALLEST_STACK: u64 = 16 << 10;

/// Changes what is known of the task's private memory.
pub fn update(current: &mut Current<'_>, change: impl FnOnce(&mut PrivateMemory)) {
    let was_idle = current.space().private().watched().is_empty();
    change(current.space_mut().private_mut());
    let private = current.space().private();
    if current.search().is_some() && private.has_threads() && private.has_exempt_data() {
        current.doubt(Incompleteness::UnwatchedMemory);
    }
    let watched = current.space().private().watched();
    if !(was_idle && watched.is_empty()) {
        let pages = watched.iter().map(|(pages, _)| pages.clone()).collect();
        current.task().thread().page_cache().real().note_watched(pages);
    }
}

/// The task has started the thread `child`, whose id is kept at `id_address`.
pub fn start(parent: &mut Current<'_>, child: TaskId, id_address: u64) {
    parent.release([Object::StartOf(child)]);
    parent.other(child).acquire([Object::StartOf(child)]);
    let (symbols, code, creator) = (parent.symbols(), parent.space().code(), parent.id);
    let private = parent.space().private();
    if private.is_unfollowed()
        || !parent.site().starts_thread
        || !(private.has_threads() || symbols.can_be_followed(code))
    {
        parent.journal_mut().add_caveat(Caveat::UnwatchedThreads);
        parent.doubt(Incompleteness::UnseenLocks);
        return update(parent, PrivateMemory::give_up);
    }
    let (globals, own) = (symbols.globals(code), parent.registers().stack());
    let first_stack = private.stack(creator).is_none().then(|| stack_around(parent, own));
    let top = parent.tasks()[child].thread().registers().stack();
    // The address of the record is the thread's `pthread_t`, so passing that on shares nothing.
    let end = top.max(id_address.saturating_sub(RECORD_BELOW_ID));
    let frames = parent.task().whereabouts().caller.0.max(own);
    let mapping = private.stack_mapping(top);
    // The pages of a stack that the program has allocated may hold other data too.
    // The first thread's thread-local variables are never watched.
    if mapping.is_none() || symbols.has_thread_locals(code) {
        parent.doubt(Incompleteness::UnwatchedMemory);
    }
    update(parent, |private| {
        first_stack.into_iter().flatten().for_each(|it| private.add_stack(creator, it));
        match mapping {
            Some(pages) => private.add_stack(child, pages.start..end.min(pages.end)),
            None => private.exempt(&(top - SMALLEST_STACK..top)),
        }
        private.add_thread([creator, child], globals);
        // The new thread's argument may lead to any variable of its creator's.
        private.share_stack(creator, frames);
    });
}

/// The thread is about to end, and the C library may give its stack to a later one.
pub fn end(current: &mut Current<'_>) {
    let id = current.id;
    current.release([Object::EndOf(id)]);
    update(current, |private| private.remove_stack(id));
}

/// The task has died. If it is the first of its process, all that the others did comes before.
pub fn note_death(dead: &mut Current<'_>) {
    if !dead.space().has_threads() {
        return;
    }
    let (id, process) = (dead.id, dead.process());
    if !dead.is_leader() {
        return dead.release([Object::EndOf(id)]);
    }
    // These have died with it, though their deaths have not been looked at yet.
    for other in Vec::from_iter(dead.tasks().of(process).filter(|&it| it != id)) {
        dead.other(other).release([Object::EndOf(other)]);
    }
    let threads = dead.tasks().threads().iter().filter(|it| *it.1 == process);
    dead.acquire(Vec::from_iter(threads.map(|it| Object::EndOf(*it.0))));
}

/// Threads that cannot be followed count as one: each step comes after the one before.
pub fn serialise(current: &mut Current<'_>, is_start_of_step: bool) {
    if current.space().private().is_unfollowed() {
        let all = [Object::Unwatched(current.process())];
        if is_start_of_step { current.acquire(all) } else { current.release(all) }
    }
}

/// The task has read or written `bytes` in watched memory. If they hold the address of a variable
/// on a stack, other threads may now use that.
pub fn note_contents(current: &mut Current<'_>, bytes: &[u8]) {
    let (private, id) = (current.space().private(), current.id);
    if !private.has_threads() {
        return;
    }
    for word in bytes.windows(size_of::<u64>()).filter_map(<[u8]>::first_chunk) {
        let address = u64::from_ne_bytes(*word);
        if let Some(owner) = current.space().private().owner_of_unshared(address)
            && let Some(task) = current.tasks().get(owner)
            && address >= task.thread().registers().lowest_used_stack()
        {
            // An address within an array or a struct leads to all of it, so the whole frame counts.
            let frame = task.whereabouts().caller.0;
            update(current, |private| {
                private.share_stack(owner, address);
                private.share_stack(owner, frame);
            });
            // The owner may have used the variable since it passed the address on.
            if owner != id {
                current.doubt(Incompleteness::UnwatchedMemory);
            }
        }
    }
}

/// The task is about to give the block at `address` back to the allocator. If the program itself
/// does so, that counts as a write. A library may have counted references where we cannot see it.
pub fn note_free(current: &mut Current<'_>, address: u64) {
    let Some(block) = block_at(current, address) else { return };
    if current.site().calls_allocator
        && let Some(at) = current.location(address)
    {
        let size = u32::try_from(block.end - block.start).unwrap_or(u32::MAX);
        current.record(Event::Access(Access {
            at,
            size,
            direction: Direction::Write,
            kind: AccessKind::Plain,
            continues: false,
            changes: true,
            value: None,
        }));
    }
    forget(current, block);
}

/// These addresses of the heap are given back, and what was done there no longer matters.
pub fn forget(current: &mut Current<'_>, addresses: Range<u64>) {
    if let Some(memory) = current.space().private().memory(Segment::Heap) {
        let start = Location { memory, offset: addresses.start };
        current.tell(Fact::Frees { start, size: addresses.end - addresses.start });
    }
}

/// The block of glibc's allocator that begins at `address`, if one seems to.
pub fn block_at(current: &Current<'_>, address: u64) -> Option<Range<u64>> {
    const FLAGS: u64 = 7;
    const IS_MAPPED: u64 = 2;
    const SMALLEST: u64 = 32;
    let (pages, segment) = current.space().private().watched().get_key_value(&address)?;
    let [header] = current.memory().read(address.checked_sub(8)?).ok()?;
    let (size, overhead) = (header & !FLAGS, if header & IS_MAPPED == 0 { 8 } else { 16 });
    let end = address.checked_add(size.checked_sub(overhead)?)?;
    let is_aligned = address.is_multiple_of(16) && size.is_multiple_of(16);
    (*segment == Segment::Heap && is_aligned && size >= SMALLEST && end <= pages.end)
        .then_some(address..end)
}

/// The first thread's stack, with the room that it has to grow. `None` if it runs on another.
fn stack_around(current: &Current<'_>, address: u64) -> Option<Range<u64>> {
    let maps = memory_maps(current.tracee().0).ok()?;
    let index = maps.iter().position(|it| (it.address.0..it.address.1).contains(&address))?;
    let below = maps[..index].last().map_or(0, |it| it.address.1);
    let is_own = !current.space().private().is_on_heap(address);
    is_own.then_some(below..maps[index].address.1)
}
