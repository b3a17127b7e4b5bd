//! What is watched, in this address space and in all.

use super::Current;
use crate::checkers::sync::model::ids::Location;
use crate::checkers::sync::model::program::Role;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::model::trace::Direction;
use crate::checkers::sync::tracer::state::memory::WatchedMemory;
use crate::checkers::sync::tracer::state::memory::space::Space;

pub trait UsesWatchedMemory {
    fn watched(&self) -> &WatchedMemory;

    fn watched_mut(&mut self) -> &mut WatchedMemory;

    fn space_mut(&mut self) -> &mut Space;

    /// The place of `address` in the trace, if that lies in watched memory, shared or private.
    fn location(&mut self, address: u64) -> Option<Location>;

    /// Whether `address` is on the task's stack, below the frames of the program's own code.
    fn is_in_library_frame(&self, address: u64) -> bool;

    /// Whether the trace is to show an access to private memory from where the task stands.
    fn records_private(&self, address: u64, direction: Direction) -> bool;
}

impl UsesWatchedMemory for Current<'_> {
    fn watched(&self) -> &WatchedMemory {
        &self.machine.memory
    }

    fn watched_mut(&mut self) -> &mut WatchedMemory {
        &mut self.machine.memory
    }

    fn space_mut(&mut self) -> &mut Space {
        &mut self.machine.memory[self.machine.tasks[self.id].space()]
    }

    fn location(&mut self, address: u64) -> Option<Location> {
        self.space().location(address).or_else(|| {
            let (space, segment) = (self.task().space(), self.space().private().segment(address)?);
            Some(Location { memory: self.machine.memory.private(space, segment), offset: address })
        })
    }

    fn is_in_library_frame(&self, address: u64) -> bool {
        self.space().private().segment(address) == Some(Segment::Stack(self.id))
            && address < self.task().whereabouts().caller.0
    }

    fn records_private(&self, address: u64, direction: Direction) -> bool {
        let (private, site) = (self.space().private(), self.site());
        let segment = private.segment(address);
        private.is_of_concern(address)
            && match site.role {
                Role::Program => true,
                _ if self.is_in_library_frame(address) => false,
                Role::Copying => true,
                _ if !private.has_threads() => false,
                Role::Synchronising => true,
                Role::Printing => direction == Direction::Read,
                // In a static program the library's own globals lie among the program's.
                Role::Other if segment == Some(Segment::Globals) => !site.is_in_static_library,
                Role::Other => segment != Some(Segment::Heap),
                Role::Internal => false,
            }
    }
}
