//! One thread of the program, and what it is held before.

use nix::libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

use super::caught_call::Call;
use super::loops::{Loop, Position};
use super::thread::Thread;
use super::tracking::Tracking;
use crate::checkers::os::tracing::tracee::{Origin, SignalSet};
use crate::checkers::sync::model::ids::{Actor, Location, ProcessId, TaskId};
use crate::checkers::sync::symbols::stacks::Whereabouts;
use crate::checkers::sync::tracer::state::clock::Instant;
use crate::checkers::sync::tracer::state::memory::SpaceId;

const MOST_CALLS: usize = 8;

pub struct Task {
    id: TaskId,
    thread: Thread,
    process: ProcessId,
    space: SpaceId,
    state: State,
    whereabouts: Whereabouts,
    library_call: LibraryCall,
    /// The calls that a breakpoint has caught. A signal's handler can make one within another.
    calls: Vec<Call>,
    /// The breakpoint that it has met and is yet to get past.
    breakpoint: Option<u64>,
    /// The system call that the handler of a signal has interrupted.
    interrupted: Option<(Actor, &'static str)>,
    looping: Loop,
    /// It was not in the kernel when it last got a signal, which it may ignore.
    may_have_signal: bool,
    tracking: Tracking,
    is_signalled: bool,
    /// That of its system call. It is kept when the kernel begins the call again.
    deadline: Option<Instant>,
    /// Its timeout is so near that it can expire before any step of another task.
    may_expire: bool,
    /// With a long sleep: the run's count of steps before which it is not ended early.
    sleeps_until_step: Option<u64>,
    /// The signals that it has taken from others, and those that it has caused.
    sent: SignalSet,
    caused: SignalSet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready(Next),
    /// Held on its way into the system call, which we do for it.
    Asleep,
    /// Held on its way into `futex`, which we do for it.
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
    /// Until the commands of `--first` wait.
    Unstarted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// Runs on, with this signal or none.
    Run(i32),
    /// Finds out whether it can now leave the loop that it was spinning in.
    Respin,
    Access {
        address: u64,
        at: Location,
        writes: bool,
    },
    /// Makes an access to watched private memory at this address, which is no step.
    InnerAccess(u64),
    Syscall,
    /// The library's function at whose start it stands.
    Call,
    /// Comes back with this result from a system call that we did for it.
    Return(i64),
    /// Comes back from a sleep or a wait of ours that a signal has ended.
    BreakOff,
    /// Comes back from `vfork`.
    FinishSyscall,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FutexWait {
    pub key: FutexKey,
    pub address: u64,
    pub expected: u32,
    pub bits: u32,
    /// The length of the trace when it began.
    pub since: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FutexKey {
    Shared(Location),
    Private(SpaceId, u64),
}

impl Next {
    /// Whether a step can end before it.
    pub fn is_operation(self) -> bool {
        matches!(self, Self::Access { .. } | Self::Syscall | Self::Call)
    }
}

impl Task {
    pub fn new(
        id: TaskId,
        thread: Thread,
        process: ProcessId,
        space: SpaceId,
        whereabouts: Whereabouts,
    ) -> Self {
        Self {
            id,
            thread,
            process,
            space,
            state: State::Ready(Next::Run(0)),
            whereabouts,
            library_call: LibraryCall::default(),
            calls: Vec::new(),
            breakpoint: None,
            interrupted: None,
            looping: Loop::default(),
            may_have_signal: false,
            tracking: Tracking::default(),
            is_signalled: false,
            deadline: None,
            may_expire: false,
            sleeps_until_step: None,
            sent: SignalSet::default(),
            caused: SignalSet::default(),
        }
    }

    pub fn id(&self) -> TaskId {
        self.id
    }

    pub fn thread(&self) -> &Thread {
        &self.thread
    }

    pub fn thread_mut(&mut self) -> &mut Thread {
        &mut self.thread
    }

    pub fn actor(&self) -> Actor {
        Actor { process: self.process, task: self.id, site: self.whereabouts.site }
    }

    pub fn space(&self) -> SpaceId {
        self.space
    }

    pub fn enter_program(&mut self, thread: Thread, space: SpaceId) {
        (self.thread, self.space, self.calls) = (thread, space, Vec::new());
        self.tracking = Tracking::default();
    }

    pub fn state(&self) -> State {
        self.state
    }

    pub fn set_state(&mut self, state: State) {
        self.state = state;
    }

    pub fn futex_wait(&self) -> Option<FutexWait> {
        if let State::OnFutex(wait) = self.state { Some(wait) } else { None }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready(_))
    }

    pub fn is_busy(&self) -> bool {
        self.is_ready() && !self.looping.is_polling()
    }

    pub fn whereabouts(&self) -> Whereabouts {
        self.whereabouts
    }

    pub fn move_to(&mut self, whereabouts: Whereabouts) {
        if self.whereabouts.caller != whereabouts.caller {
            self.library_call.0.clear();
        }
        self.whereabouts = whereabouts;
    }

    pub fn library_call(&self) -> &LibraryCall {
        &self.library_call
    }

    /// True unless the access is the first of its call of a library.
    pub fn note_access(&mut self, look: Position, is_in_library: bool) -> bool {
        let so_far = &mut self.library_call.0;
        if !is_in_library || so_far.first().is_some_and(|first| first.0 == look.0) {
            so_far.clear();
        }
        so_far.extend((so_far.len() <= LibraryCall::LONGEST).then_some(look));
        so_far.len() > 1
    }

    /// The caught call that it is in.
    pub fn call(&self) -> Option<Call> {
        self.calls.iter().rfind(|it| it.is_made_from(self.whereabouts.caller)).copied()
    }

    pub fn begin_call(&mut self, call: Call) {
        // The return of some is not watched.
        if self.calls.len() == MOST_CALLS {
            self.calls.remove(0);
        }
        self.calls.push(call);
    }

    pub fn end_call(&mut self, is_it: impl Fn(&Call) -> bool) -> Option<Call> {
        self.calls.drain(self.calls.iter().rposition(is_it)?..).next()
    }

    pub fn forget_calls(&mut self) {
        self.calls.clear();
    }

    pub fn meet_breakpoint(&mut self, address: u64) {
        self.breakpoint = Some(address);
    }

    pub fn has_met_breakpoint(&self, address: u64) -> bool {
        self.breakpoint == Some(address)
    }

    pub fn leave_breakpoint(&mut self) -> Option<u64> {
        self.breakpoint.take()
    }

    pub fn note_interruption(&mut self, syscall: &'static str) {
        self.interrupted = Some((self.actor(), syscall));
    }

    pub fn take_interruption(&mut self) -> Option<(Actor, &'static str)> {
        self.interrupted.take()
    }

    /// The caught calls that have not returned, whether it is still in them or has jumped out.
    pub fn unfinished_calls(&self) -> &[Call] {
        &self.calls
    }

    pub fn tracking(&self) -> &Tracking {
        &self.tracking
    }

    pub fn tracking_mut(&mut self) -> &mut Tracking {
        &mut self.tracking
    }

    pub fn looping(&self) -> &Loop {
        &self.looping
    }

    pub fn looping_mut(&mut self) -> &mut Loop {
        &mut self.looping
    }

    /// Where it stands, and what it is about.
    pub fn position(&self) -> Position {
        let (stack, caller) = self.whereabouts.caller;
        let subject = match (self.state, self.call()) {
            (State::Ready(Next::Access { address, .. }), _) => address,
            (State::Ready(Next::Call), Some(call)) => call.arguments[0],
            _ => stack,
        };
        (self.thread.registers().instruction() ^ caller.rotate_left(32), subject)
    }

    pub fn note_position(&mut self) {
        self.looping.note_position(self.position(), || self.thread.fingerprint());
    }

    /// Whether it has a signal to take that it does not ignore.
    pub fn is_signalled(&self) -> bool {
        self.is_signalled
    }

    pub fn may_have_signal(&self) -> bool {
        self.may_have_signal
    }

    /// A signal that is not ignored ends a wait of ours, and a spin.
    pub fn note_pending(&mut self, has_any: bool, is_signalled: bool) {
        (self.may_have_signal, self.is_signalled) = (has_any, is_signalled);
        self.state = match self.state {
            State::Asleep | State::OnFutex(_) if is_signalled => State::Ready(Next::BreakOff),
            State::Spinning if is_signalled => State::Ready(Next::Run(0)),
            state => state,
        };
    }

    pub fn note_signal(&mut self, signal: i32, origin: Origin) {
        match origin {
            Origin::Another => self.sent.0 |= SignalSet::of([signal]).0,
            // A handler may raise again what it was sent.
            Origin::Itself if self.sent.contains(signal) => {}
            Origin::Itself | Origin::Fault => self.caused.0 |= SignalSet::of([signal]).0,
        }
    }

    /// Then its death by this signal is a crash.
    pub fn has_brought_on_itself(&self, signal: i32) -> bool {
        [SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL].contains(&signal) && self.caused.contains(signal)
    }

    pub fn sleeps_until_step(&self) -> Option<u64> {
        self.sleeps_until_step.filter(|_| self.state == State::Asleep)
    }

    pub fn fall_asleep(&mut self, until_step: Option<u64>) {
        (self.state, self.sleeps_until_step) = (State::Asleep, until_step);
    }

    /// When its sleep ends or its wait times out.
    pub fn deadline(&self) -> Option<Instant> {
        let is_waiting = matches!(self.state, State::Asleep | State::OnFutex(_) | State::InKernel);
        self.deadline.filter(|_| is_waiting)
    }

    /// A call that is begun again keeps its first one. Gives the one that holds.
    pub fn limit_wait(&mut self, deadline: Instant) -> Instant {
        *self.deadline.get_or_insert(deadline)
    }

    /// Also when it is no longer waiting, until the call is over.
    pub fn limit(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn take_deadline(&mut self) -> Option<Instant> {
        self.may_expire = false;
        self.deadline.take()
    }

    pub fn begin_step(&mut self) {
        self.calls.iter_mut().for_each(|call| call.has_begun = true);
    }

    pub fn let_expire(&mut self) {
        self.may_expire = true;
    }

    /// Whether it is in a wait whose timeout is the scheduler's choice.
    pub fn may_expire(&self) -> bool {
        self.may_expire && self.state != State::Asleep && self.deadline().is_some()
    }
}

/// The accesses to shared memory in a task's present call of a library.
#[derive(Default)]
pub struct LibraryCall(Vec<Position>);

impl LibraryCall {
    /// With more accesses than this, it is more than one step.
    const LONGEST: usize = 64;

    pub fn is_under_way(&self) -> bool {
        (1..=Self::LONGEST).contains(&self.0.len())
    }

    /// False for the next iteration of a loop, or the next call from the same place.
    pub fn is_new(&self, look: Position) -> bool {
        self.0.first().is_none_or(|first| first.0 != look.0) && !self.0.contains(&look)
    }
}
