//! The trace of a run: all that its processes did, in the one order in which they did it.

use std::fmt;
use std::ops::Range;

/// By order of birth, from 0. The threads of a process share it.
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

/// A place in the code, with the calls that led there. The same in every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// One piece of shared memory, wherever each process has it mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub memory: MemoryId,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub process: ProcessId,
    pub site: SiteId,
    pub event: Event,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Access(Access),
    /// All that the process has done comes before whatever follows a later `Acquire` of this.
    Release(Channel),
    Acquire(Channel),
    /// For people only.
    Note(Note),
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub at: Location,
    pub size: u32,
    pub direction: Direction,
    pub manner: Manner,
    /// It is not the first access of its call of a library.
    pub continues: bool,
}

impl Access {
    pub fn bytes(&self) -> Range<u64> {
        self.at.offset..self.at.offset + u64::from(self.size)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
    /// Both, in one instruction.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Atomic all the same if its word is, anywhere in the trace.
    Plain,
    Atomic,
    /// On a line with an atomic load. A read is taken for that, but shows nothing of its word.
    BesideAtomicLoad,
    /// Inside `sem_wait`, `pthread_mutex_lock` or the like.
    Primitive,
    /// Inside `sem_init` or the like, which orders nothing.
    Setup,
}

/// Something of the kernel's through which one process can learn that another has got somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// Its birth, its stops, its `exec` and its end.
    Life(ProcessId),
    /// The ends of all its children.
    ChildrenOf(ProcessId),
    Signal(ProcessId, i32),
    /// A pipe, a socket, a queue or a file, by a hash of its name.
    File(u64),
    /// What `poll` waits for.
    AnyFile,
    /// An end of file, or a lock that is dropped, can come from any close or exit.
    AnyClose,
    /// The coming and going of a name in the file system, by its hash.
    Name(u64),
    Semaphore {
        set: i32,
        number: u16,
    },
    /// Released by `semctl`, for `semop`.
    SetControl(i32),
    /// Released by `semop`, for `semctl`.
    SetUse(i32),
    MessageQueue(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// A system call, by its number.
    Calls(u32),
    Blocks,
    Wakes,
    TimesOut,
    Spins,
    Starts(ProcessId),
    Handles {
        signal: i32,
    },
    Injected {
        signal: i32,
    },
    Exits {
        status: i32,
    },
    Dies {
        signal: i32,
    },
    /// These bytes of what the run has printed.
    Prints {
        to_stderr: bool,
        start: u32,
        end: u32,
    },
}
