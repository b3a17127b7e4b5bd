//! What the kernel owes for the locks of a run.

use std::collections::{BTreeMap, VecDeque};

use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::sync::model::ids::{Location, ProcessId, SetMember, TaskId};

#[derive(Default)]
pub struct Locks {
    /// The robust mutexes that each process may hold, and as which thread.
    robust: Vec<(ProcessId, Location, Tracee)>,
    /// The sum of the changes that the kernel undoes at a process's end.
    undone: BTreeMap<(ProcessId, SetMember), i32>,
    /// Each is a wake that one of these waiters is to get.
    owed_wakes: VecDeque<Vec<TaskId>>,
    has_woken_spuriously: bool,
}

impl Locks {
    pub fn hold_robust(&mut self, process: ProcessId, at: Location, thread: Tracee) {
        self.robust.retain(|held| (held.0, held.1) != (process, at));
        self.robust.push((process, at, thread));
    }

    pub fn robust_mutexes(&self, process: ProcessId) -> Vec<(Location, Tracee)> {
        self.robust.iter().filter(|held| held.0 == process).map(|held| (held.1, held.2)).collect()
    }

    pub fn undo_at_end(&mut self, process: ProcessId, semaphore: SetMember, change: i32) {
        *self.undone.entry((process, semaphore)).or_default() += change;
    }

    pub fn undone(&self, process: ProcessId) -> Vec<(SetMember, i32)> {
        self.undone.iter().filter(|(it, _)| it.0 == process).map(|(it, &sum)| (it.1, sum)).collect()
    }

    pub fn owe_wake(&mut self, waiters: Vec<TaskId>) {
        self.owed_wakes.push_back(waiters);
    }

    pub fn owed_wake(&self) -> Option<&[TaskId]> {
        self.owed_wakes.front().map(Vec::as_slice)
    }

    pub fn has_woken_spuriously(&self) -> bool {
        self.has_woken_spuriously
    }

    pub fn note_spurious_wake(&mut self) {
        self.has_woken_spuriously = true;
    }

    pub fn settle_wake(&mut self) {
        self.owed_wakes.pop_front();
    }
}
