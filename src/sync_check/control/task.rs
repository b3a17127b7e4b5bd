//! The threads and processes of a run.

use std::process::ExitStatus;
use std::time::Duration;

use syscalls::Sysno;

use super::clock::Instant;
use super::leftovers::Object;
use super::loops::Loop;
use super::record::Actor;
use crate::os::tracing::tracee::{Signals, Tracee};
use crate::sync_check::code::stacks::Whereabouts;
use crate::sync_check::order::trace::{Channel, Location, ProcessId};
use crate::sync_check::x86::registers::Registers;

/// A call of a library is one step, unless it makes more accesses than this.
pub const LONGEST_UNBROKEN_CALL: usize = 64;

/// An index among the run's address spaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SpaceId(pub usize);

pub struct Process {
    /// Its first thread, whose id is its pid.
    pub leader: Tracee,
    pub parent: Option<ProcessId>,
    pub space: SpaceId,
    pub status: Option<ExitStatus>,
    pub cpu_time: Duration,
    /// What the kernel undoes at its end, because of `SEM_UNDO`.
    pub undone: Vec<Channel>,
    /// The robust mutexes that it may hold, and as which thread.
    pub robust_mutexes: Vec<(Location, Tracee)>,
}

pub struct Task {
    pub tracee: Tracee,
    pub process: ProcessId,
    pub state: State,
    /// As they were before its latest step.
    pub registers: Registers,
    pub whereabouts: Whereabouts,
    /// The system call that it is in.
    pub call: Option<Call>,
    /// The instructions that have touched shared memory in its present call of a library.
    pub library_call: Vec<(u64, u64)>,
    /// It is not in the kernel, and has a signal to take.
    pub is_signalled: bool,
    /// The deadline of a call that the kernel is about to begin again.
    pub kept_deadline: Option<Instant>,
    /// For so many more steps it may be about to wait until a time that it has just worked out.
    pub clock_grace: u8,
    pub looping: Loop,
}

impl Task {
    pub fn new(
        tracee: Tracee,
        process: ProcessId,
        registers: Registers,
        whereabouts: Whereabouts,
    ) -> Self {
        Self {
            tracee,
            process,
            state: State::Ready(Next::Run(0)),
            registers,
            whereabouts,
            call: None,
            library_call: Vec::new(),
            is_signalled: false,
            kept_deadline: None,
            clock_grace: 0,
            looping: Loop::default(),
        }
    }

    pub fn actor(&self) -> Actor {
        Actor { process: self.process, site: self.whereabouts.site }
    }

    /// When its sleep ends or its wait times out.
    pub fn deadline(&self) -> Option<Instant> {
        let is_waiting = matches!(self.state, State::Asleep | State::OnFutex(_) | State::InKernel);
        self.call.as_ref().filter(|_| is_waiting)?.deadline
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready(Next),
    /// Held on its way into the call, which we do for it.
    Asleep,
    /// The same.
    OnFutex(FutexWait),
    /// Blocked for real.
    InKernel,
    /// By SIGSTOP.
    Stopped,
    /// Until this child has called `exec` or ended.
    InVfork(ProcessId),
    /// In a loop that only a signal or another thread can end.
    Spinning,
    /// A first thread that has left its process to the others.
    Retired,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// Runs on, with this signal or none.
    Run(i32),
    /// Finds out whether it can now leave the loop that it was spinning in.
    Respin,
    /// Touches shared memory at this address.
    Access(u64),
    Call,
    /// Comes back with this result from a call that we did for it.
    Return(i64),
    /// The same, because of a signal.
    BreakOff,
    /// Comes back from `vfork`.
    FinishCall,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FutexWait {
    pub key: FutexKey,
    pub address: u64,
    pub expected: u32,
    pub bits: u32,
    /// The length of the trace when it began, since the longest waiter is woken first.
    pub since: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FutexKey {
    Shared(Location),
    Private(SpaceId, u64),
}

/// A system call under way.
#[derive(Clone)]
pub struct Call {
    pub number: Sysno,
    /// As the program gave them.
    pub arguments: [u64; 6],
    /// The file that its first argument is a descriptor of.
    pub file: Option<String>,
    pub deadline: Option<Instant>,
    pub has_blocked: bool,
    /// What it makes if it succeeds. A System V object has no id yet.
    pub makes: Option<Object>,
    /// Words of the program's memory that are to get these values back.
    pub patches: Vec<(u64, u64)>,
    /// The thread's own blocked signals, while we block more.
    pub own_mask: Option<Signals>,
}

impl Call {
    pub fn new(number: Sysno, arguments: [u64; 6], deadline: Option<Instant>) -> Self {
        Self {
            number,
            arguments,
            deadline,
            file: None,
            has_blocked: false,
            makes: None,
            patches: Vec::new(),
            own_mask: None,
        }
    }

    /// An argument that is an `int`.
    pub fn int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }
}
