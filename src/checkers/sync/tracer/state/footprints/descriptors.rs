//! What each process has open, in a run that is part of a search. A close, an `exec` and an end
//! all show as a difference in that.

use std::collections::{BTreeMap, BTreeSet};

use crate::checkers::os::process::{Descriptor, descriptors};
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::tracer::state::tasks::Tasks;

#[derive(Default)]
pub struct Descriptors {
    open: BTreeMap<ProcessId, Vec<Descriptor>>,
    stale: BTreeSet<ProcessId>,
    /// Who has changed the flags of which file, by its inode.
    adjusted: BTreeSet<(u64, TaskId)>,
}

impl Descriptors {
    /// It has made a call that may open or close one.
    pub fn note_change(&mut self, process: ProcessId) {
        self.stale.insert(process);
    }

    pub fn note_adjustment(&mut self, file: u64, task: TaskId) {
        self.adjusted.insert((file, task));
    }

    pub fn is_adjusted_by_another(&self, file: u64, task: TaskId) -> bool {
        self.adjusted.iter().any(|it| it.0 == file && it.1 != task)
    }

    pub fn has_writer(&self, pipe: u64) -> bool {
        self.all().any(|it| it.inode == pipe && it.writes)
    }

    pub fn has_reader(&self, pipe: u64) -> bool {
        self.all().any(|it| it.inode == pipe && it.reads)
    }

    pub fn reads(&self, process: ProcessId, number: i32) -> bool {
        self.open
            .get(&process)
            .is_some_and(|all| all.iter().any(|it| it.number == number && it.reads))
    }

    /// Gives those that have been closed.
    pub fn refresh(&mut self, tasks: &Tasks) -> nix::Result<Vec<Descriptor>> {
        let living = tasks.living_processes();
        let mut changed = std::mem::take(&mut self.stale);
        changed.extend(living.iter().filter(|it| !self.open.contains_key(it)));
        changed.extend(self.open.keys().filter(|it| !living.contains(it)));
        let mut closed = Vec::new();
        for process in changed {
            let thread = tasks.of(process).last().map(|id| tasks[id].thread().tracee());
            let former = self.open.remove(&process).unwrap_or_default();
            if let Some(thread) = thread {
                self.open.insert(process, descriptors(thread.0)?);
            }
            closed.extend(
                former
                    .into_iter()
                    .filter(|it| self.open.get(&process).is_none_or(|now| !now.contains(it))),
            );
        }
        Ok(closed)
    }

    fn all(&self) -> impl Iterator<Item = &Descriptor> {
        self.open.values().flatten()
    }
}
