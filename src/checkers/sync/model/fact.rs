//! What a step came to. Facts explain a bug, and play no part in finding a race.

use std::ops::Range;
use std::time::Duration;

use super::ids::{Location, Lock, MemoryId, ProcessId};
use super::resource::Resource;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Lock(LockEvent),
    Fails(Failure),
    /// `key` is that of a System V object which has one.
    Opens {
        object: Resource,
        key: Option<i32>,
        is_new: bool,
    },
    Removes(Resource),
    /// The object was there before the run.
    Inherits {
        subject: Subject,
        holding: Option<Holding>,
    },
    Resizes {
        inode: u64,
        size: u64,
    },
    /// The mapping reaches up to the offset `end`. A file has its size at that moment.
    Maps {
        memory: MemoryId,
        end: u64,
        file_size: Option<u64>,
    },
    Unmaps(Range<u64>),
    /// These bytes of private memory are given back, so no later access races with an earlier one.
    Frees {
        start: Location,
        size: u64,
    },
    /// The processor has refused it this address.
    Faults(u64),
    /// It is about to write to memory that it has mapped only for reading.
    WritesReadOnly(MemoryId),
    /// The latest read gave an address that means something else to its writer, at this entry.
    ReadsStrayPointer {
        written_at: usize,
    },
    /// The name of its new program.
    Runs(String),
    Reaps(ProcessId),
    /// It uses a pipe or a message queue.
    Passes {
        channel: Channel,
        passage: Passage,
    },
    /// Its `poll` has given `POLLHUP`, and nothing to read.
    GetsHangUp,
    Sleeps(Duration),
    /// Its wait is to end at a date that lies decades back, which is this long after 1970.
    HasPastDeadline(Duration),
    /// It returns from a signal handler.
    LeavesHandler,
    SetsHandler(i32),
    Sends {
        signal: i32,
        target: ProcessId,
    },
    /// It has opened `/dev/urandom` or `/dev/random`, whose bytes no seed fixes.
    ReadsRandomDevice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Inode(u64),
    Queue(i32),
}

/// `kind` is the type of a System V message, and 0 for anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    Sends {
        kind: i64,
        bytes: u64,
    },
    Receives {
        kind: i64,
        bytes: u64,
    },
    /// It has blocked before it could receive.
    Waits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockEvent {
    pub lock: Lock,
    pub verb: LockVerb,
    /// Of a semaphore, afterwards.
    pub value: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockVerb {
    Sets,
    Takes,
    Gives,
    Blocks,
    /// Of a condition.
    Signals,
    /// `SEM_UNDO`, at the end of the process, takes its posts back or gives back what it took.
    TakesBack,
    GivesBack,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The system call, or the library's function if that made none.
    pub call: &'static str,
    pub errno: i32,
    pub subject: Option<Subject>,
}

/// What a call is about, as the program gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Name(String),
    Key(i32),
    Object(Resource),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Bytes(u64),
    Value(i32),
}

impl Subject {
    /// `key` is the object's, if it has one.
    pub fn means(&self, object: &Resource, key: Option<i32>) -> bool {
        let bare = |name: &str| {
            let last = name.rsplit('/').next().unwrap_or(name);
            last.strip_prefix("sem.").unwrap_or(last).to_owned()
        };
        match (self, object) {
            (Self::Name(name), Resource::Name(path) | Resource::File(path)) => {
                bare(name) == bare(&path.to_string_lossy())
            }
            (Self::Name(name), Resource::Queue(queue)) => {
                bare(name) == bare(&queue.to_string_lossy())
            }
            (Self::Name(_), _) => false,
            (Self::Key(ours), _) => Some(*ours) == key,
            (Self::Object(ours), _) => ours == object,
        }
    }
}
