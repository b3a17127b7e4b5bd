//! The private memory of one address space, and which of it is watched.
//!
//! With a second thread, that is the globals, the heap, and each stack from the lowest address that
//! its thread has passed on. With a signal handler, it is the globals that the handler uses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rangemap::{RangeMap, RangeSet};

use crate::checkers::sync::arch::page_size;
use crate::checkers::sync::model::ids::{MemoryId, TaskId};
use crate::checkers::sync::model::record::Segment;

#[derive(Clone, Default)]
pub struct PrivateMemory {
    /// What `brk` and anonymous mappings have given the program, and whether it may be written.
    heap: RangeMap<u64, bool>,
    program_break: Option<u64>,
    globals: RangeSet<u64>,
    handler_variables: RangeSet<u64>,
    /// What the C library has mapped for the stacks of threads, each under its first address.
    stack_mappings: RangeMap<u64, u64>,
    stacks: BTreeMap<TaskId, ThreadStack>,
    /// Pages that must keep their permissions, since the program has set those or runs on the pages.
    exempt: RangeSet<u64>,
    /// The threads that have not been joined, the first one included.
    unjoined: BTreeSet<TaskId>,
    /// There is a second process, so a signal may come.
    expects_signals: bool,
    is_loaded: bool,
    /// The program has mapped writable pages that hold code, or a copy of a file.
    has_odd_mapping: bool,
    /// Its threads synchronise in ways that we cannot see, so nothing is watched.
    is_unfollowed: bool,
    memories: BTreeMap<Segment, MemoryId>,
    /// The pages that follow from all the above.
    watched: RangeMap<u64, Segment>,
    /// The same in order of address, which is quicker to search at each emulated access.
    segments: Vec<(Range<u64>, Segment)>,
}

#[derive(Clone)]
struct ThreadStack {
    addresses: Range<u64>,
    /// Another thread may know the addresses from here up.
    shared_from: u64,
}

/// The whole pages that have any of these addresses in them.
pub fn whole_pages(addresses: &Range<u64>) -> Range<u64> {
    addresses.start / page_size() * page_size()..addresses.end.next_multiple_of(page_size())
}

impl PrivateMemory {
    /// What the child of a `fork` has.
    pub fn forked(&self) -> Self {
        let (stacks, unjoined, memories) = Default::default();
        let mut copy = Self { stacks, unjoined, memories, is_unfollowed: false, ..self.clone() };
        copy.expect_signals();
        copy
    }

    pub fn watched(&self) -> &RangeMap<u64, Segment> {
        &self.watched
    }

    pub fn segment(&self, address: u64) -> Option<Segment> {
        let index = self.segments.partition_point(|it| it.0.end <= address);
        self.segments.get(index).filter(|it| it.0.start <= address).map(|it| it.1)
    }

    /// Whether an access to `address` may be of any concern to another thread or to a handler.
    pub fn is_of_concern(&self, address: u64) -> bool {
        match self.segment(address) {
            Some(Segment::Globals) if self.has_threads() => self.globals.contains(&address),
            Some(Segment::Globals) => self.handler_variables.contains(&address),
            Some(Segment::Stack(owner)) => address >= self.stacks[&owner].shared_from,
            segment => segment.is_some(),
        }
    }

    /// Whether the memory of threads is watched at present.
    pub fn has_threads(&self) -> bool {
        self.unjoined.len() > 1 && !self.is_unfollowed
    }

    pub fn is_unfollowed(&self) -> bool {
        self.is_unfollowed
    }

    /// Whether some of its data is not watched, since the program has chosen how that is mapped.
    pub fn has_exempt_data(&self) -> bool {
        self.has_odd_mapping
            || self.exempt.iter().any(|it| self.heap.overlaps(it) || self.globals.overlaps(it))
    }

    pub fn note_odd_mapping(&mut self) {
        self.has_odd_mapping = true;
    }

    pub fn is_on_heap(&self, address: u64) -> bool {
        self.heap.contains_key(&address)
    }

    pub fn handler_variables(&self) -> &RangeSet<u64> {
        &self.handler_variables
    }

    pub fn memory(&self, segment: Segment) -> Option<MemoryId> {
        self.memories.get(&segment).copied()
    }

    pub fn note_memory(&mut self, segment: Segment, memory: MemoryId) {
        self.memories.insert(segment, memory);
    }

    /// The loader is done, so what is mapped from now on is the program's.
    pub fn note_loaded(&mut self) {
        self.is_loaded = true;
    }

    pub fn note_break(&mut self, address: u64) {
        let end = address.next_multiple_of(page_size());
        match self.program_break.replace(end) {
            Some(before) if before < end => self.heap.insert(before..end, true),
            Some(before) if before > end => self.heap.remove(end..before),
            _ => return,
        }
        self.update();
    }

    pub fn note_allocated(&mut self, pages: Range<u64>, is_writable: bool) {
        if self.is_loaded && !pages.is_empty() {
            self.heap.insert(pages, is_writable);
            self.update();
        }
    }

    pub fn note_unmapped(&mut self, pages: Range<u64>) {
        if !pages.is_empty() {
            self.heap.remove(pages.clone());
            self.globals.remove(pages.clone());
            self.stack_mappings.remove(pages.clone());
            self.exempt.remove(pages);
            self.update();
        }
    }

    /// The program has set the permissions of these pages.
    pub fn note_protected(&mut self, pages: Range<u64>, is_writable: bool) {
        if pages.is_empty() {
            return;
        }
        let parts = self.heap.overlapping(&pages).map(|(it, _)| it.clone());
        for part in Vec::from_iter(parts) {
            self.heap.insert(part.start.max(pages.start)..part.end.min(pages.end), is_writable);
        }
        if is_writable {
            self.exempt.remove(pages)
        } else {
            self.exempt.insert(pages)
        }
        self.update();
    }

    pub fn exempt(&mut self, addresses: &Range<u64>) {
        self.exempt.insert(whole_pages(addresses));
        self.update();
    }

    pub fn add_handler_variables(&mut self, variables: impl IntoIterator<Item = Range<u64>>) {
        self.handler_variables.extend(variables);
        self.update();
    }

    pub fn forget_handler_variables(&mut self) {
        self.handler_variables.clear();
        self.update();
    }

    pub fn expect_signals(&mut self) {
        self.expects_signals = true;
        self.update();
    }

    pub fn add_thread(&mut self, [creator, thread]: [TaskId; 2], globals: RangeSet<u64>) {
        self.unjoined.extend([creator, thread]);
        self.globals = globals;
        self.expect_signals();
    }

    pub fn note_joined(&mut self, thread: TaskId) {
        self.unjoined.remove(&thread);
        self.update();
    }

    pub fn give_up(&mut self) {
        self.is_unfollowed = true;
        self.update();
    }

    pub fn note_stack_mapping(&mut self, pages: Range<u64>) {
        self.stack_mappings.insert(pages.clone(), pages.start);
    }

    pub fn stack_mapping(&self, address: u64) -> Option<Range<u64>> {
        self.stack_mappings.get_key_value(&address).map(|(pages, _)| pages.clone())
    }

    pub fn add_stack(&mut self, owner: TaskId, addresses: Range<u64>) {
        self.stacks.insert(owner, ThreadStack { shared_from: addresses.end, addresses });
    }

    pub fn stack(&self, owner: TaskId) -> Option<Range<u64>> {
        self.stacks.get(&owner).map(|it| it.addresses.clone())
    }

    pub fn remove_stack(&mut self, owner: TaskId) {
        self.stacks.remove(&owner);
        self.update();
    }

    /// The thread on whose stack `address` lies, unless that part is shared already.
    pub fn owner_of_unshared(&self, address: u64) -> Option<TaskId> {
        let has_it = |it: &ThreadStack| (it.addresses.start..it.shared_from).contains(&address);
        self.stacks.iter().find(|(_, it)| has_it(it)).map(|(&owner, _)| owner)
    }

    pub fn share_stack(&mut self, owner: TaskId, from: u64) {
        if let Some(stack) = self.stacks.get_mut(&owner).filter(|it| it.addresses.contains(&from)) {
            stack.shared_from = stack.shared_from.min(from);
            self.update();
        }
    }

    fn update(&mut self) {
        self.watched.clear();
        if self.has_threads() {
            let heap = self.heap.iter().filter(|(_, is_writable)| **is_writable);
            self.watched.extend(heap.map(|(it, _)| (it.clone(), Segment::Heap)));
            for (&owner, ThreadStack { addresses, shared_from }) in &self.stacks {
                if *shared_from < addresses.end {
                    let pages = whole_pages(&(*shared_from..addresses.end));
                    self.watched.insert(pages, Segment::Stack(owner));
                }
            }
            self.watched.extend(self.globals.iter().map(|it| (whole_pages(it), Segment::Globals)));
        } else if self.expects_signals && !self.is_unfollowed {
            let variables = self.handler_variables.iter();
            self.watched.extend(variables.map(|it| (whole_pages(it), Segment::Globals)));
        }
        if !self.watched.is_empty() {
            self.exempt.iter().for_each(|it| self.watched.remove(it.clone()));
        }
        self.segments = self.watched.iter().map(|(pages, &it)| (pages.clone(), it)).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THREADS: [TaskId; 2] = [TaskId(0), TaskId(1)];

    #[test]
    fn the_heap_is_watched_from_the_second_thread_until_that_is_joined() {
        let (mut memory, page) = (PrivateMemory::default(), page_size());
        memory.note_loaded();
        memory.note_allocated(page..4 * page, false);
        memory.note_protected(page..2 * page, true);
        assert_eq!(memory.segment(page), None);
        memory.add_thread(THREADS, RangeSet::new());
        assert_eq!([page, 2 * page].map(|it| memory.segment(it)), [Some(Segment::Heap), None]);
        assert_eq!(memory.forked().segment(page), None);
        memory.note_joined(THREADS[1]);
        assert_eq!(memory.segment(page), None);
    }

    #[test]
    fn a_stack_is_of_concern_from_the_lowest_address_that_was_passed_on() {
        let (mut memory, page) = (PrivateMemory::default(), page_size());
        memory.add_thread(THREADS, RangeSet::new());
        memory.add_stack(THREADS[1], page..4 * page);
        let passed = 3 * page + 64;
        assert_eq!(memory.owner_of_unshared(passed), Some(THREADS[1]));
        memory.share_stack(THREADS[1], passed);
        assert_eq!(memory.owner_of_unshared(passed), None);
        assert_eq!([passed - 1, passed].map(|it| memory.is_of_concern(it)), [false, true]);
        assert!(memory.segment(3 * page).is_some() && memory.segment(3 * page - 1).is_none());
    }
}
