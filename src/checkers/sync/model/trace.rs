//! The trace of a run: all that its processes did, in the one order in which they did it.

use std::ops::Range;

use super::effect::Object;
use super::fact::{Fact, LockEvent};
use super::ids::{Actor, Location, Lock, ProcessId};

#[derive(Clone, Debug)]
pub struct Entry {
    pub actor: Actor,
    pub event: Event,
}

impl Entry {
    pub fn fact(&self) -> Option<&Fact> {
        if let Event::Fact(fact) = &self.event { Some(fact) } else { None }
    }

    pub fn lock_event(&self) -> Option<LockEvent> {
        if let Some(&Fact::Lock(event)) = self.fact() { Some(event) } else { None }
    }

    pub fn note(&self) -> Option<Note> {
        if let Event::Note(note) = self.event { Some(note) } else { None }
    }

    pub fn access(&self) -> Option<Access> {
        if let Event::Access(access) = self.event { Some(access) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum Event {
    Access(Access),
    /// All that the process has done happens before whatever follows a later `Acquire` of the
    /// object. Both events are derived from the effects of a step.
    Release(Object),
    Acquire(Object),
    /// For people only.
    Note(Note),
    Fact(Box<Fact>),
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub at: Location,
    pub size: u32,
    pub direction: Direction,
    pub kind: AccessKind,
    /// It is not the first access of its call of a library.
    pub continues: bool,
    /// False for a read, and for a write of what was there already.
    pub changes: bool,
    /// What was read or written, if that was a number.
    pub value: Option<i64>,
}

impl Access {
    /// False for the inner working of a call on a semaphore or a lock.
    pub fn is_on_data(&self) -> bool {
        !matches!(self.kind, AccessKind::Primitive | AccessKind::Setup)
    }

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AccessKind {
    /// Atomic all the same if its word is, anywhere in the trace.
    #[default]
    Plain,
    Atomic,
    /// On a line with an atomic load. A read is taken for that, but shows nothing of its word.
    BesideAtomicLoad,
    /// Of a site only: a write there is `Atomic`, and a read is as on any other line.
    BesideAtomicStore {
        and_load: bool,
    },
    /// Inside `sem_wait`, `pthread_mutex_lock` or the like.
    Primitive,
    /// Inside `sem_init` or the like, which synchronises nothing.
    Setup,
}

impl AccessKind {
    /// That of one access by an instruction at a site of this kind.
    pub fn of_access(self, direction: Direction, is_locked: bool) -> Self {
        match self {
            Self::Primitive | Self::Setup => self,
            _ if is_locked => Self::Atomic,
            Self::BesideAtomicStore { .. } if direction == Direction::Write => Self::Atomic,
            Self::BesideAtomicStore { and_load: true } => Self::BesideAtomicLoad,
            Self::BesideAtomicStore { and_load: false } => Self::Plain,
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    Syscall(&'static str),
    /// A thread calls the library on a lock in private memory.
    Calls(Lock),
    Blocks,
    Wakes,
    /// Its wait on this condition is going to end with no signal.
    WakesSpuriously(Lock),
    TimesOut,
    Spins,
    /// It crashes of its own doing. Its death follows.
    Crashes,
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

/// Two entries of the trace, and the first byte that they share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Race {
    pub earlier: usize,
    pub later: usize,
    pub at: Location,
}
