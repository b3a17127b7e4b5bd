//! What is known of a run when it is over.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitStatus;

use super::leftovers::Leftover;
use super::memory::Memories;
use super::output::Printed;
use crate::sync_check::order::trace::{Entry, Location, ProcessId, SiteId};

pub struct Record {
    pub seed: u64,
    pub ending: Ending,
    pub trace: Vec<Entry>,
    pub memories: Memories,
    pub processes: usize,
    /// From the birth of the second process on.
    pub steps: u64,
    /// Of the first process.
    pub status: Option<ExitStatus>,
    pub stdout: Printed,
    pub stderr: Printed,
    /// What was still there at the end.
    pub leftovers: Vec<Leftover>,
    pub doublings: Vec<Doubling>,
    pub caveats: BTreeSet<Caveat>,
}

/// What may make a run differ from the program's runs by itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    UnwatchedMemory,
    EmptyInput,
    DroppedSignal,
    /// It was there before the run.
    OldName(PathBuf),
    OldKey(i32),
}

pub enum Ending {
    /// Every process has ended.
    Finished,
    Cut,
    Blocked(Vec<Waiter>),
    /// These loop, and those are blocked.
    Looping(Vec<Actor>, Vec<Waiter>),
    Crashed(Actor, i32),
}

/// Who did something, and where.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Actor {
    pub process: ProcessId,
    pub site: SiteId,
}

pub struct Waiter {
    pub actor: Actor,
    pub awaited: Awaited,
}

pub enum Awaited {
    /// A POSIX semaphore, a mutex or the like, as its site's callee tells.
    Word {
        at: Option<Location>,
        value: u32,
        is_private: bool,
        taker: Option<Actor>,
    },
    SystemV {
        semaphore: SetMember,
        value: i32,
        wants_zero: bool,
        taker: Option<Actor>,
    },
    Child,
    Signal,
    Continuation,
    /// In this system call, on this file if there is one.
    Call {
        name: &'static str,
        file: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SetMember {
    pub set: i32,
    pub number: u16,
}

/// Bytes that were in the buffer of stdout at a fork, and that two processes then wrote.
pub struct Doubling {
    pub fork: Actor,
    pub bytes: Vec<u8>,
    pub writers: [ProcessId; 2],
}
