//! How the things of a run are told apart. None is a pid or an address, so all repeat.

use std::fmt;

/// A process, in order of creation, from 0. The threads of a process share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId(pub u16);

impl ProcessId {
    pub const FIRST: Self = Self(0);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("process {}", self.0))
    }
}

/// A thread, in order of creation. With no threads, it has the number of its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(pub u32);

/// A place in the code, with the calls that led there. The same in every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// Who did something, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Actor {
    pub process: ProcessId,
    pub task: TaskId,
    pub site: SiteId,
}

/// One piece of shared memory, wherever each process has it mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub memory: MemoryId,
    pub offset: u64,
}

/// One semaphore of a System V set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SetMember {
    pub set: i32,
    pub number: u16,
}

/// A semaphore, a mutex or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lock {
    Word(Location),
    SystemV(SetMember),
    /// After a `fork`, each process has its own at the same address.
    Private {
        process: ProcessId,
        address: u64,
    },
}
