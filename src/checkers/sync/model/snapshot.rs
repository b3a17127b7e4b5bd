//! A run that is at rest, as `--watch` and the test of a fix see it.

use std::collections::BTreeMap;

use super::ids::{Actor, Location, Lock, ProcessId, TaskId};
use super::program::{Program, Site};
use super::record::{Awaited, Record};
use super::trace::{Entry, Event};

/// A run between two choices. Looking at it does not change it.
pub trait AtRest {
    /// It takes as long as the trace is.
    fn snapshot(&mut self) -> Snapshot;

    fn program(&self) -> &Program;

    /// Where a living task stands.
    fn site(&self, task: TaskId) -> &Site;

    /// All that has happened so far.
    fn trace(&self) -> &[Entry];

    /// The living tasks, each where it stands.
    fn actors(&self) -> Vec<Actor>;

    /// The semaphore or the mutex that the task's next step takes, or blocks on.
    fn next_lock(&mut self, task: TaskId) -> Option<Lock>;

    /// Posts or unlocks the lock of [`Self::next_lock`] from outside, if the task would block on it.
    /// True if it has done so. This alone changes the run, and is for the test of a fix.
    fn free_next_lock(&mut self, task: TaskId) -> bool;
}

pub struct Snapshot {
    /// The record of a run that is stopped here, with no leftovers and no doubled output.
    pub record: Record,
    pub present: Present,
}

/// What no record holds.
#[derive(Default)]
pub struct Present {
    /// The living tasks, in order of creation.
    pub tasks: Vec<(Actor, Stance)>,
    /// The start of each shared memory. Empty if nobody has it mapped.
    pub contents: Vec<Vec<u8>>,
    /// What the C library holds back of each process's stdout.
    pub buffered: BTreeMap<ProcessId, Vec<u8>>,
}

pub enum Stance {
    /// Its next step makes this entry. An access has no size and no value yet.
    Before(Event),
    /// Its next step only runs its own code.
    RunsOn,
    /// Its next step comes back from a wait.
    Woken,
    Waits(Awaited),
    Sleeps,
    /// In a loop that it cannot leave by itself.
    Loops,
    /// Until the commands of `--first` wait.
    Unstarted,
}

impl Present {
    /// The known bytes from `at` on.
    pub fn bytes(&self, at: Location) -> &[u8] {
        let memory = self.contents.get(at.memory.0 as usize);
        memory.and_then(|it| it.get(at.offset as usize..)).unwrap_or_default()
    }
}
