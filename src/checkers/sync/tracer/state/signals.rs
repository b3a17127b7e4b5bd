//! What a step may have changed for other tasks, which the tracer has yet to look at.

use crate::checkers::sync::model::ids::ProcessId;

/// What has to be looked at again. `Signals` includes `Waits`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dirty {
    /// A system call may have ended another task's wait in the kernel.
    Waits,
    /// Any task may have a new signal, or have been killed.
    Signals,
}

#[derive(Default)]
pub struct Signals {
    dirty: Option<Dirty>,
    generation: u64,
    /// The processes that are to get SIGKILL when the step is over.
    deferred_kills: Vec<ProcessId>,
}

impl Signals {
    pub fn mark_dirty(&mut self, what: Dirty) {
        self.dirty = self.dirty.max(Some(what));
        self.generation += 1;
    }

    pub fn take_dirty(&mut self) -> Option<Dirty> {
        self.dirty.take()
    }

    /// A task that had no signal still has none for as long as this number stays the same.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn defer_kill(&mut self, process: ProcessId) {
        self.deferred_kills.push(process);
    }

    pub fn take_deferred_kills(&mut self) -> Vec<ProcessId> {
        std::mem::take(&mut self.deferred_kills)
    }
}
