//! One address space, and what of it is watched.

use std::ops::Range;

use rangemap::RangeMap;
use rustc_hash::FxHashMap;

use super::actions::SignalActions;
use super::breakpoints::Breakpoints;
use super::private::PrivateMemory;
use crate::checkers::sync::arch::{page_size, remote_address};
use crate::checkers::sync::model::ids::{Location, SiteId};
use crate::checkers::sync::symbols::code_map::CodeMap;

/// Shared memory as the program sees it, with no permissions, and its alias.
#[derive(Clone)]
pub struct Mapping {
    pub addresses: Range<u64>,
    pub start: Location,
    pub alias: u64,
    /// What the program believes that it may do.
    pub protection: u64,
}

impl Mapping {
    pub fn location(&self, address: u64) -> Location {
        Location { offset: self.start.offset + (address - self.addresses.start), ..self.start }
    }

    pub fn alias_of(&self, address: u64) -> u64 {
        self.alias + (address - self.addresses.start)
    }

    pub fn length(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    fn part(&self, addresses: Range<u64>) -> Option<Self> {
        let addresses =
            addresses.start.max(self.addresses.start)..addresses.end.min(self.addresses.end);
        (!addresses.is_empty()).then(|| Self {
            start: self.location(addresses.start),
            alias: self.alias_of(addresses.start),
            protection: self.protection,
            addresses,
        })
    }
}

/// An address space. Threads share one, and so does a child of `vfork` until its `exec`.
#[derive(Clone, Default)]
pub struct Space {
    mappings: Vec<Mapping>,
    /// The shared memory has its permissions for a moment.
    is_open: bool,
    private: PrivateMemory,
    /// The private mappings of files, with their inodes. Each shows what others write to its file.
    file_views: RangeMap<u64, u64>,
    actions: SignalActions,
    code: CodeMap,
    breakpoints: Breakpoints,
    has_threads: bool,
    syscall_instruction: u64,
    aliases_used: u64,
    has_unwatched: bool,
    /// How often in a row emulation from a site has not got as far as a step.
    misses: FxHashMap<SiteId, u8>,
}

impl Space {
    pub fn forked(&self) -> Self {
        Self { private: self.private.forked(), has_threads: false, ..self.clone() }
    }

    pub fn code(&self) -> &CodeMap {
        &self.code
    }

    pub fn code_mut(&mut self) -> &mut CodeMap {
        &mut self.code
    }

    /// Where its latest system call was made.
    pub fn syscall_instruction(&self) -> u64 {
        self.syscall_instruction
    }

    pub fn note_syscall_instruction(&mut self, address: u64) {
        self.syscall_instruction = address;
    }

    pub fn breakpoints(&self) -> &Breakpoints {
        &self.breakpoints
    }

    pub fn breakpoints_mut(&mut self) -> &mut Breakpoints {
        &mut self.breakpoints
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn set_open(&mut self, is_open: bool) {
        self.is_open = is_open;
    }

    pub fn private(&self) -> &PrivateMemory {
        &self.private
    }

    pub fn private_mut(&mut self) -> &mut PrivateMemory {
        &mut self.private
    }

    pub fn actions(&self) -> &SignalActions {
        &self.actions
    }

    pub fn actions_mut(&mut self) -> &mut SignalActions {
        &mut self.actions
    }

    pub fn note_file_view(&mut self, pages: Range<u64>, inode: u64) {
        self.file_views.insert(pages, inode);
    }

    pub fn forget_file_views(&mut self, pages: Range<u64>) {
        if !pages.is_empty() {
            self.file_views.remove(pages);
        }
    }

    /// The inode of the file that `address` is a private view of.
    pub fn file_view(&self, address: u64) -> Option<u64> {
        if self.file_views.is_empty() { None } else { self.file_views.get(&address).copied() }
    }

    pub fn views_file(&self, inode: u64) -> bool {
        self.file_views.iter().any(|(_, &it)| it == inode)
    }

    pub fn note_thread(&mut self) {
        self.has_threads = true;
    }

    /// It has had a second one.
    pub fn has_threads(&self) -> bool {
        self.has_threads
    }

    /// It has shared memory that is not forbidden.
    pub fn note_unwatched(&mut self) {
        self.has_unwatched = true;
    }

    /// It has watched memory, and the rest of it changes only by its own tasks.
    pub fn is_all_in_view(&self) -> bool {
        let is_watched = !self.mappings.is_empty() || !self.private.watched().is_empty();
        is_watched && !self.private.is_unfollowed() && !self.has_unwatched
    }

    pub fn is_promising(&self, site: SiteId) -> bool {
        self.misses.get(&site).is_none_or(|&misses| misses < 3)
    }

    pub fn note_emulation(&mut self, site: SiteId, has_reached_a_step: bool) {
        let misses = self.misses.entry(site).or_default();
        *misses = if has_reached_a_step { 0 } else { misses.saturating_add(1) };
    }

    pub fn add(&mut self, mapping: Mapping) {
        self.mappings.push(mapping);
    }

    pub fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.addresses.contains(&address))
    }

    pub fn location(&self, address: u64) -> Option<Location> {
        self.mapping(address).map(|mapping| mapping.location(address))
    }

    /// An address at which the same byte is not forbidden.
    pub fn reachable(&self, address: u64) -> u64 {
        self.mapping(address).map_or(address, |mapping| mapping.alias_of(address))
    }

    /// The address by which the program knows this byte of an alias.
    pub fn unaliased(&self, alias: u64) -> Option<u64> {
        self.mappings.iter().find_map(|mapping| {
            let into = alias.checked_sub(mapping.alias)?;
            (into < mapping.length()).then_some(mapping.addresses.start + into)
        })
    }

    pub fn address_of(&self, at: Location) -> Option<u64> {
        self.mappings.iter().filter(|it| it.start.memory == at.memory).find_map(|mapping| {
            let into = at.offset.checked_sub(mapping.start.offset)?;
            (into < mapping.length()).then_some(mapping.addresses.start + into)
        })
    }

    /// The shared parts of these addresses.
    pub fn parts(&self, addresses: Range<u64>) -> impl Iterator<Item = Mapping> {
        self.mappings.iter().filter_map(move |mapping| mapping.part(addresses.clone()))
    }

    /// Forgets those parts, and returns them.
    pub fn forget(&mut self, addresses: Range<u64>) -> Vec<Mapping> {
        self.code.forget(&addresses);
        self.breakpoints.forget(|address| addresses.contains(&address));
        let gone: Vec<Mapping> = self.parts(addresses.clone()).collect();
        if !gone.is_empty() {
            let kept = self.parts(0..addresses.start).chain(self.parts(addresses.end..u64::MAX));
            self.mappings = kept.collect();
        }
        gone
    }

    /// With a page left free after it, so that running over the end still crashes.
    pub fn room_for_alias(&mut self, length: u64) -> u64 {
        let address = remote_address() + self.aliases_used;
        self.aliases_used += length + page_size();
        address
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::sync::model::ids::MemoryId;

    #[test]
    fn forgetting_the_middle_of_a_mapping_leaves_both_ends_where_they_were() {
        let (mut space, at) = (Space::default(), |offset| Location { memory: MemoryId(0), offset });
        space.add(Mapping { addresses: 100..400, start: at(50), alias: 1000, protection: 3 });
        assert!(space.forget(400..500).is_empty());
        let [gone] = &space.forget(200..300)[..] else { panic!() };
        assert_eq!((gone.start, gone.alias, gone.length()), (at(150), 1100, 100));
        assert_eq!([199, 200, 299, 300].map(|it| space.reachable(it)), [1099, 200, 299, 1200]);
        assert_eq!([at(200), at(250)].map(|it| space.address_of(it)), [None, Some(300)]);
    }
}
