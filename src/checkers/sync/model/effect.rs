//! The table of effects: which objects an operation uses, and how.
//!
//! An operation declares its effects once, and two relations are derived from them.
//!
//! - Two steps *conflict* if they use one object in ways that do not commute. `--all` tries both
//!   orders of such steps.
//! - One step *happens before* another if it has released an object that the other later acquires.
//!   Two accesses of which neither happens before the other are a data race.
//!
//! | Use | Conflicts with | Acquires | Releases |
//! |---|---|---|---|
//! | `Read`, `Await` | All but these two | yes | no |
//! | `Add` | All but `Add` and `Within` | no | yes |
//! | `Within` | All but `Add` and `Within` | no | no |
//! | `Write` | All | yes | yes |
//! | `Give`, `Take` | All but each other | yes | yes |
//!
//! An effect may synchronise less than its use allows, but never more. So whatever one process can
//! learn of another is also a conflict. A system call that no family knows has
//! [`Effect::UNKNOWN`].

use super::ids::{Location, ProcessId, TaskId};

/// Stands for an inode or an id, which the kernel picks anew in each run. Serials are given out
/// in the order in which the run meets the objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Serial(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// A byte of watched memory. A lock is known by its first byte.
    Byte(Location),
    /// A byte of the private memory of a process, or the lock or the futex that begins there.
    Word(ProcessId, u64),
    /// A descriptor's number, which the threads of a process have in common.
    Descriptor(ProcessId, i32),
    /// Which of those numbers are in use.
    Descriptors(ProcessId),
    Kernel(Part, Serial),
    /// A process's ability to take steps. Each step adds to it, and a signal or an exit writes it.
    Running(ProcessId),
    /// What a process does that others can see. SIGKILL writes it, and so commutes with the rest.
    Acting(ProcessId),
    /// Whether a process has been created, has stopped, has ended or has been reaped.
    Life(ProcessId),
    StartOf(TaskId),
    EndOf(TaskId),
    /// The readers of the read-write lock at this address, whom only its writers wait for.
    Readers(ProcessId, u64),
    /// What the threads of a process have done unwatched, which may include any atomic operation.
    Unwatched(ProcessId),
    /// All atomic variables together. What runs unwatched may have read any of them.
    Atomics,
    /// Whether a task's wait ends by a wake-up or by its timeout.
    WaitOf(TaskId),
    ChildrenOf(ProcessId),
    /// Whether one signal is pending for a process, and what the process does with it.
    Signal(ProcessId, i32),
    /// The set of a process's pending signals.
    Signals(ProcessId),
    /// The numbers that new processes and threads get.
    Births,
    /// The readiness of all descriptors, which `poll` waits for.
    Streams,
    /// The closing of any descriptor. See [`Object::medium`].
    Closings,
    /// The listings of all folders.
    Names,
    /// The System V keys and ids that are in use.
    Keys,
    /// The counts of attachments to System V segments.
    Attachments,
    /// All sockets and terminals, since the two ends of one are different files.
    Sockets,
    Stdout,
    Clock,
    /// The one signal that `--inject` may send.
    Injection,
    /// The one spurious wake-up that a run may have.
    SpuriousWake,
    /// Whatever a call with unknown effects may have changed.
    UnknownCalls,
    /// Every step adds to this, so a use that does not commute with `Add` conflicts with them all.
    Everything,
}

/// A part of an object that the kernel keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// The data in a file, a pipe, a queue or a whole memory, with a file's offset.
    Contents,
    /// What flows against the data: room to write, and file locks.
    Room,
    /// What `stat` or `IPC_STAT` shows.
    Status,
    /// The closing of a descriptor that could be written to, or of one that could not.
    Closing { of_writer: bool },
    /// Whether a path, a key or an id is in use.
    Name,
    /// One semaphore of a System V set.
    Semaphore(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Use {
    Read,
    /// A read that had to wait for every earlier change, and so could not have come before one.
    Await,
    /// A change that commutes with other such changes.
    Add,
    /// A use of the object as part of another effect: a lock's bytes, or the memory around a byte.
    Within,
    Write,
    /// A post on a semaphore that nobody sleeps on. It commutes with a `Take`, as the two ends of a
    /// queue do.
    Give,
    /// A wait that takes 1 from a semaphore without blocking.
    Take,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub object: Object,
    pub how: Use,
    pub acquires: bool,
    pub releases: bool,
    /// The race detector is not told of it, since the bytes may not have mattered.
    pub is_uncertain: bool,
    /// How much there was to take from a semaphore, a lock or a pipe, before and after.
    pub levels: [Option<i32>; 2],
}

impl Use {
    pub const fn of(self, object: Object) -> Effect {
        let synchronises = object.synchronises();
        Effect {
            object,
            how: self,
            acquires: synchronises && !matches!(self, Self::Add | Self::Within),
            releases: synchronises && !matches!(self, Self::Read | Self::Await | Self::Within),
            is_uncertain: false,
            levels: [None; 2],
        }
    }

    pub fn conflicts_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Give, Self::Take) | (Self::Take, Self::Give) => false,
            _ => self.writes() || other.writes() || self.reads() != other.reads(),
        }
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Await)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Give | Self::Take)
    }
}

impl Object {
    /// Whether one process can learn through the object that another has got somewhere. Memory
    /// synchronises by its atomic accesses, which the trace has already. Printing does not count,
    /// or nearly every race would be hidden.
    const fn synchronises(self) -> bool {
        !matches!(
            self,
            Self::Byte(_)
                | Self::Word(..)
                | Self::Descriptor(..)
                | Self::Descriptors(_)
                | Self::Running(_)
                | Self::Acting(_)
                | Self::WaitOf(_)
                | Self::Births
                | Self::Stdout
                | Self::Clock
                | Self::Injection
                | Self::SpuriousWake
        )
    }

    /// The object that is released or acquired in this one's place. Finding out which files an exit
    /// closes is slow, so only a search does it, and for races all closings count as one.
    pub fn medium(self) -> Self {
        if let Self::Kernel(Part::Closing { .. }, _) = self { Self::Closings } else { self }
    }

    /// Makes one of all the kernel's objects from `fresh` on, which another run may number in
    /// another order.
    pub fn blurred(self, fresh: Serial) -> Self {
        match self {
            Self::Kernel(part, serial) => Self::Kernel(part, serial.min(fresh)),
            _ => self,
        }
    }
}

impl Effect {
    /// It conflicts with every step, synchronises with every system call, and ends a proof.
    pub const UNKNOWN: Self = Use::Write.of(Object::Everything);

    /// For a write that tells its maker nothing, such as a `write` to a pipe.
    pub const fn without_acquire(self) -> Self {
        Self { acquires: false, ..self }
    }

    pub const fn without_release(self) -> Self {
        Self { releases: false, ..self }
    }

    /// For a use whose result shows its maker nothing of the others, unless `is_shown`.
    pub const fn synchronising_if(self, is_shown: bool) -> Self {
        Self { acquires: self.acquires && is_shown, releases: self.releases && is_shown, ..self }
    }

    pub const fn unsynchronised(self) -> Self {
        self.synchronising_if(false)
    }

    /// Gives the object's level at the moment of the declaration.
    pub const fn at_level(self, level: Option<i32>) -> Self {
        Self { levels: [level, None], ..self }
    }

    /// Whether every step has this effect, whatever it does.
    pub fn is_routine(&self) -> bool {
        self.how == Use::Add
            && matches!(self.object, Object::Running(_) | Object::Acting(_) | Object::Everything)
    }

    /// Whether anything of the effect is left once `process`, whose step has it, has been killed.
    pub fn outlasts(&self, process: ProcessId) -> bool {
        match (self.object, self.how) {
            (Object::Signal(target, _) | Object::Signals(target), _) => target != process,
            (Object::Life(_) | Object::Clock, Use::Read) => false,
            _ => !self.is_routine(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Use::*;
    use super::*;

    #[test]
    fn conflict_is_symmetric_and_covers_all_that_synchronises() {
        let uses = [Read, Await, Add, Within, Write, Give, Take];
        for (first, second) in uses.into_iter().flat_map(|it| uses.map(|other| (it, other))) {
            assert_eq!(first.conflicts_with(second), second.conflicts_with(first));
            let synchronises = first.of(Object::Keys).releases && second.of(Object::Keys).acquires;
            let is_a_queue = matches!((first, second), (Give, Take) | (Take, Give));
            assert!(!synchronises || is_a_queue || first.conflicts_with(second));
            assert!(Effect::UNKNOWN.how.conflicts_with(first));
        }
    }
}
