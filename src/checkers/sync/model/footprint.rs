//! What a step has touched. Two steps that do not conflict give the same in either order.

use super::ids::{Location, ProcessId, TaskId};

/// For what the kernel numbers anew in each run: by the order in which this run has met it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Serial(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// No other process can tell when it happens.
    Private,
    /// A lock goes by its first byte.
    Byte(Location),
    /// A lock of the threads of one process.
    Word(ProcessId, u64),
    Descriptor(ProcessId, i32),
    Kernel(Part, Serial),
    /// That it may take steps: each adds to this, and a signal or its end writes it.
    Running(ProcessId),
    /// The same for SIGKILL, after which only those steps matter that have reached outside it.
    Acting(ProcessId),
    /// Whether it has stopped, ended or been reaped.
    Life(ProcessId),
    EndOf(TaskId),
    ChildrenOf(ProcessId),
    /// What it does with one signal, or with 0 its waits for any.
    Signal(ProcessId, i32),
    Births,
    /// What a `poll` waits for.
    Streams,
    /// What the list of a folder shows.
    Names,
    /// Which System V keys are in use.
    Keys,
    Attachments,
    Sockets,
    RandomBytes,
    Stdout,
    Clock,
    Everything,
}

/// Of something that the kernel keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// Of a file, a pipe, a queue or a whole memory.
    Contents,
    /// What `stat` shows of a file or a folder.
    Status,
    /// The closing of a descriptor that could be written to, or of one that could not.
    Closing {
        of_writer: bool,
    },
    Name,
    SystemV,
    Semaphore(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Use {
    Read,
    /// A read that has waited for what came before, and so could not have come first.
    Await,
    /// A change that commutes with its like.
    Add,
    Write,
    /// A post, and a wait that has taken 1, while nobody sleeps on the semaphore. Each is a write,
    /// but the two commute, like the ends of a queue.
    Give,
    Take,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    pub object: Object,
    pub how: Use,
    /// Of a semaphore, a lock or a pipe: how much there was to take, before and after.
    pub levels: [Option<i32>; 2],
}

#[derive(Clone, Debug, Default)]
pub struct Footprint {
    pub touches: Vec<Touch>,
    /// The first that had not been given out before the step.
    pub fresh: Serial,
}

/// What a step would wait for, if it were taken now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnablingCondition {
    pub object: Object,
    pub is_open: bool,
    /// The level that it needs, if others can take that away.
    pub need: Option<i32>,
}

/// What a search of all orders needs to know of a step that is on offer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preview {
    pub gate: Option<EnablingCondition>,
    /// The same whenever the task is at the same place, about the same address.
    pub look: u64,
    /// Of all its private state. It is taken only when the task seems to go round.
    pub fingerprint: Option<u64>,
    /// It has a signal to take that it does not ignore.
    pub is_disturbed: bool,
    /// It is bookkeeping of the C library, or the rest of the latest step, and so is no choice.
    pub is_inner: bool,
}

/// It saves runs, and is right for most programs. If a run shows that it is not, the search begins
/// again without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortcut {
    /// A loop that only reaps is one wait. See `tracer/state/footprints/reaping.rs`.
    Reaping,
    /// A wait in the kernel is held back until it need not block. But one that is cut short, as by
    /// `IPC_RMID`, does not fail like one that comes too late.
    Holding,
}

/// Why a search may have left orders out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Incompleteness {
    DoesNotRepeat,
    DrawsOnChance,
    StoppedEarly,
    UnknownCall(&'static str),
    UnseenLocks,
    UnseenOutput,
    UnwatchedMemory,
    SleepNearTimeout,
    SignalHeldUp,
    WaitsOutside,
    Mispredicted,
    WrongShortcut(Shortcut),
}

impl Use {
    pub fn conflicts_with(self, other: Self) -> bool {
        let reads = |it: Self| matches!(it, Self::Read | Self::Await);
        match (self, other) {
            (Self::Give, Self::Take) | (Self::Take, Self::Give) => false,
            _ => self.writes() || other.writes() || reads(self) != reads(other),
        }
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Give | Self::Take)
    }
}

impl Object {
    /// Another run may have numbered in another way all that is `fresh` or later.
    pub fn blurred(self, fresh: Serial) -> Self {
        if let Self::Kernel(part, serial) = self {
            Self::Kernel(part, serial.min(fresh))
        } else {
            self
        }
    }
}

impl Touch {
    pub const fn new(object: Object, how: Use) -> Self {
        Self { object, how, levels: [None; 2] }
    }

    /// Every step has these, whatever it does.
    pub fn is_routine(&self) -> bool {
        self.how == Use::Add
            && matches!(self.object, Object::Running(_) | Object::Acting(_) | Object::Everything)
    }

    /// Whether anything of it is left once `process`, whose step it is, has been killed.
    pub fn outlasts(&self, process: ProcessId) -> bool {
        match (self.object, self.how) {
            (Object::Signal(target, _), _) => target != process,
            (Object::Life(_), Use::Read) => false,
            _ => !self.is_routine(),
        }
    }
}

impl Footprint {
    pub fn followed_by(mut self, next: &Self) -> Self {
        self.touches.extend(&next.touches);
        self
    }

    pub fn of(&self, object: Object) -> Option<&Touch> {
        self.touches.iter().find(|it| it.object == object)
    }
}
