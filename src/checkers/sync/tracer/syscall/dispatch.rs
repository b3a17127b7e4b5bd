//! Takes a system call of any family from its way in to its way out.

use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use procfs::process::ProcState;
use rustc_hash::FxHashMap;

use super::buffers::before_kernel;
use super::call::{Exit, Progress, Route, Syscall};
use super::files::WaitsFor;
use super::request::{Arguments, Request};
use super::{isolating, kernel_accesses, siblings};
use crate::checkers::os::process::kernel_state;
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::withheld::Withheld;
use crate::checkers::sync::model::effect::{Effect, Object, Use};
use crate::checkers::sync::model::fact::{Fact, Failure, Subject};
use crate::checkers::sync::model::footprint::{EnablingCondition, Incompleteness};
use crate::checkers::sync::model::ids::{Lock, TaskId};
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::model::record::Awaited;
use crate::checkers::sync::model::trace::{Event, Note};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::signals::UsesSignals;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::results::{
    ERESTARTNOHAND, ERESTARTSYS, failure, will_restart,
};
use crate::checkers::sync::tracer::state::signals::Dirty;
use crate::checkers::sync::tracer::state::tasks::task::{Next, State};
use crate::checkers::sync::tracer::stepping::protection;
use crate::checkers::sync::tracer::stepping::{aliasing, life, waking};
use crate::support::os::signals::check_quit;

/// How soon, and how late at most, a call that has not come back is looked at.
const FIRST_LOOK: Duration = Duration::from_micros(50);
const LAST_LOOK: Duration = Duration::from_millis(3);
/// A call that is neither back nor asleep after so many looks is taken for blocked.
const MOST_LOOKS: u32 = 1000;

/// A sleep of a minute is taken as meant, and lasts at least so many steps of the others.
const LONG_SLEEP: Duration = Duration::from_millis(59_990);
const STEPS_IN_A_LONG_SLEEP: u64 = 3000;

/// Each task's latest system call.
#[derive(Default)]
pub struct Syscalls(FxHashMap<TaskId, PendingCall>);

struct PendingCall {
    number: Sysno,
    decoded: Box<dyn Syscall>,
    is_step: bool,
    /// What the call may do, as declared on its way in.
    announced: Vec<Effect>,
    request: Request,
    /// The registers' arguments, which the program gets back after the call.
    own_arguments: [u64; 6],
    has_blocked: bool,
    /// A signal has taken it out of the kernel, and it may be made again.
    is_restarted: bool,
}

impl Syscalls {
    /// The task has come to a system call.
    pub fn arrive(&mut self, current: &mut Current<'_>) {
        // One that we do not know might do anything unseen, so it is taken for one that is absent.
        let number = current.registers().syscall().unwrap_or(Sysno::nfsservctl);
        let own_arguments = current.registers().arguments();
        let isolation = current.files().isolation();
        let arguments = isolation.borrow().pids.real_arguments(number, Arguments(own_arguments));
        let (decoded, request) =
            (super::decode(number, arguments), Request::new(current, arguments));
        let is_step = decoded.is_step(current);
        let call = PendingCall {
            number,
            decoded,
            is_step,
            announced: Vec::new(),
            request,
            own_arguments,
            has_blocked: false,
            is_restarted: false,
        };
        self.0.insert(current.id, call);
        current.hold_before(Next::Syscall);
    }

    pub fn name(&self, id: TaskId) -> &'static str {
        self.0[&id].number.name()
    }

    pub fn is_step(&self, id: TaskId) -> bool {
        self.0[&id].is_step
    }

    pub fn condition(&self, current: &mut Current<'_>) -> Option<EnablingCondition> {
        self.0[&current.id].decoded.condition(current)
    }

    /// Afterwards the task is out of the call, or blocked in it, or dead.
    pub fn perform(&mut self, current: &mut Current<'_>) -> nix::Result<()> {
        let (call, address) = (self.of(current), current.registers().syscall_instruction());
        current.space_mut().note_syscall_instruction(address);
        let is_step = call.is_step;
        if call.decoded.offspring().is_some() && current.watched().is_open() {
            begin_again(current);
            return aliasing::set_open(current, false);
        }
        if is_step {
            current.note(Note::Syscall(call.number.name()));
            current.task_mut().tracking_mut().note_synchronisation();
        }
        let replacements = match isolating::enter(current, call.number, &mut call.request) {
            Ok(replacements) => Ok(replacements),
            Err(Withheld::Answer(result)) => Err(result),
            Err(withheld) => {
                current.abort_for(withheld);
                return Ok(());
            }
        };
        kernel_accesses::note_reads(current, call.number, &call.request);
        let route = call.decoded.enter(current, &mut call.request);
        call.announce(current, matches!(route, Ok(Route::Kernel)));
        match route {
            Ok(Route::Kernel) => {
                if is_step {
                    current.signals_mut().mark_dirty(Dirty::Waits);
                }
                let arguments = match replacements {
                    Ok(replacements) => replacements.applied_to(call.request.arguments()),
                    Err(result) => {
                        return call.finish(current, result, current.journal().has_relay());
                    }
                };
                let is_known = !call.announced.contains(&Effect::UNKNOWN);
                before_kernel(current, call.number, Arguments(arguments), is_known)?;
                let (thread, tracer) = current.thread_and_tracer();
                thread.enter_kernel(tracer, arguments)?;
                self.follow(current)?;
                // What a call has done that has not come back is not known, so all that it may do counts.
                let (call, state) = (self.of(current), current.state());
                if state != Some(State::Ready(Next::Run(0)))
                    || call.request.is_forgotten()
                    || call.is_restarted
                {
                    current
                        .footprints()
                        .into_iter()
                        .for_each(|it| call.announced.iter().for_each(|&effect| it.add(effect)));
                }
            }
            Ok(Route::Return(result)) => {
                kernel_accesses::note_writes(current, call.number, &call.request, result);
                come_back(current, result);
            }
            Ok(Route::Sleep) => {
                let until = (current.time_left() >= LONG_SLEEP)
                    .then(|| current.tasks().steps() + STEPS_IN_A_LONG_SLEEP);
                current.task_mut().fall_asleep(until);
            }
            Ok(Route::Futex(wait)) => current.task_mut().set_state(State::OnFutex(wait)),
            Err(cause @ (Errno::EFAULT | Errno::EINVAL)) => {
                come_back(current, failure(cause as i32))
            }
            Err(cause) => return Err(cause),
        }
        Ok(())
    }

    /// Ends a sleep or a wait of ours as the kernel would for a signal.
    pub fn break_off(&mut self, current: &mut Current<'_>) -> nix::Result<()> {
        // Another thread may have taken the signal since.
        if current.tracee().has_signal()? {
            self.of(current).decoded.interrupt(current);
            come_back(
                current,
                if current.task().limit().is_some() { ERESTARTNOHAND } else { ERESTARTSYS },
            );
        } else {
            begin_again(current);
        }
        Ok(())
    }

    /// The task is running in the kernel. Follows it until it is out, blocked or dead.
    pub fn follow(&mut self, current: &mut Current<'_>) -> nix::Result<()> {
        // An unknown call that is blocked may be passing on what any other has told.
        let is_relay =
            |call: &PendingCall| call.has_blocked && call.announced.contains(&Effect::UNKNOWN);
        let has_relay = current.journal().has_relay() || self.0.values().any(is_relay);
        let (mut patience, mut looks) = (FIRST_LOOK, 0);
        let call = self.of(current);
        let may_block = call.decoded.waits(current) != WaitsFor::Nobody;
        while looks < MOST_LOOKS || (!may_block && check_quit().is_ok()) {
            let (tracee, tracer) = (current.tracee(), current.tasks_mut().tracer());
            let stop =
                if may_block { tracer.wait_briefly(tracee, patience) } else { tracer.wait(tracee) };
            match (stop, call.decoded.offspring()) {
                (Some(Stop::Call), _) => {
                    current.hold_before(Next::Run(0));
                    current.thread().refresh(false)?;
                    return call.finish(current, current.registers().result(), has_relay);
                }
                (Some(Stop::Ended(status)), _) => {
                    life::death(current, status);
                    return Ok(());
                }
                (Some(Stop::Vfork), Some(offspring)) => {
                    let child = life::birth(current, offspring)?;
                    current.task_mut().set_state(State::InVfork(child));
                    return Ok(());
                }
                (Some(Stop::Fork), Some(offspring)) => {
                    life::birth(current, offspring).and_then(|_| tracee.resume(0))?;
                }
                (Some(Stop::Exec(tracee)), _) => {
                    call.request.forget();
                    life::exec(current, tracee).and_then(|()| tracee.resume(0))?;
                }
                (Some(_), _) => tracee.resume(0)?,
                (None, _) => match kernel_state(tracee.0) {
                    Ok(ProcState::Sleeping)
                        if may_block
                            && current.tasks_mut().tracer().is_at_rest(tracee)
                            && !current.drain_output() =>
                    {
                        break;
                    }
                    // The end of a first thread is not reported while others live.
                    Ok(ProcState::Zombie)
                        if call.number == Sysno::exit && current.has_siblings() =>
                    {
                        current.task_mut().set_state(State::Retired);
                        current.declare([Use::Add.of(Object::EndOf(current.id)).unsynchronised()]);
                        waking::release_waiters(current);
                        return Ok(());
                    }
                    Err(cause) if cause != Errno::ESRCH => return Err(cause),
                    _ => (patience, looks) = (LAST_LOOK.min(2 * patience), looks + 1),
                },
            }
        }
        if !std::mem::replace(&mut call.has_blocked, true) {
            current.note(Note::Blocks);
            call.decoded.block(current);
        }
        current.task_mut().set_state(State::InKernel);
        Ok(())
    }

    /// What a task that is blocked in its call waits for.
    pub fn awaited(&self, current: &Current<'_>) -> Awaited {
        let PendingCall { number, decoded, .. } = &self.0[&current.id];
        let file = decoded.file().map(|file| file.name().to_owned());
        decoded.awaited(current).unwrap_or(Awaited::Syscall { name: number.name(), file })
    }

    /// The semaphore that the task's call is to take 1 from, if that is all that it does.
    pub fn lock_to_take(&self, current: &Current<'_>) -> Option<Lock> {
        self.lock(current).filter(|_| self.0[&current.id].decoded.takes_one(current))
    }

    pub fn lock(&self, current: &Current<'_>) -> Option<Lock> {
        self.0[&current.id].decoded.lock(current)
    }

    /// Whether Linux ends the call that the task was last in with `EINTR`, if it stops the task there.
    pub fn fails_after_a_stop(&self, id: TaskId) -> bool {
        self.0.get(&id).is_some_and(|it| it.has_blocked && it.request.never_restarts())
    }

    /// Something that is no process of the run may yet end the task's wait.
    pub fn may_wait_outside(&self, current: &Current<'_>) -> bool {
        current.task().state() == State::InKernel
            && !(self.0[&current.id].decoded.waits(current) == WaitsFor::TheRun
                && kernel_state(current.tracee().0) == Ok(ProcState::Sleeping))
    }

    fn of(&mut self, current: &Current<'_>) -> &mut PendingCall {
        self.0.get_mut(&current.id).expect("the task has come to a system call")
    }
}

impl PendingCall {
    /// Declares what the call may do. One that the kernel is to do releases at once, since it may
    /// wake others before it comes back. Any other has done all that it does.
    fn announce(&mut self, current: &mut Current<'_>, is_for_kernel: bool) {
        self.announced = self.effects(current, None);
        if self.decoded.may_change_descriptors() {
            let process = current.process();
            current.footprints().into_iter().for_each(|it| it.descriptors.note_change(process));
        }
        if !is_for_kernel {
            return current.declare(self.announced.iter().copied());
        }
        self.announced.iter().for_each(|it| current.synchronise(it.without_acquire()));
        if self.is_step {
            current.synchronise(Use::Add.of(Object::Everything));
        }
    }

    /// Declares what the call has done. With `has_relay`, it may have passed on anything.
    fn conclude(&self, current: &mut Current<'_>, exit: &Exit, has_relay: bool) {
        for mut effect in self.effects(current, Some(exit)) {
            let before = self.announced.iter().find(|it| it.object == effect.object);
            effect.levels = [before.and_then(|it| it.levels[0]), effect.levels[0]];
            // The step that is being taken is its waker's, which has waited for nothing.
            if self.has_blocked {
                effect.levels = [None; 2];
                effect.how = if effect.how == Use::Await { Use::Read } else { effect.how };
            }
            current.declare([effect]);
        }
        if has_relay {
            current.declare([Use::Read.of(Object::Everything), Use::Add.of(Object::Everything)]);
        } else if current.journal().has_unknown_call() {
            current.declare([Use::Read.of(Object::UnknownCalls)]);
        }
    }

    fn effects(&self, current: &mut Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        if !current.is_concurrent() {
            return Vec::new();
        }
        let mut effects = self.decoded.effects(current, exit);
        if current.may_have_siblings() {
            let forks = self.decoded.offspring().is_some_and(|it| !it.is_thread);
            effects.extend(siblings::effect(current, self.number, forks, &effects));
        }
        let is_unknown = effects.contains(&Effect::UNKNOWN);
        if is_unknown {
            current.journal_mut().note_unknown_call();
            effects.push(Use::Add.of(Object::UnknownCalls));
        }
        // No other task can come before a call that is no step, so it must conflict with nothing.
        if is_unknown || (!self.is_step && !effects.is_empty()) {
            current.doubt(Incompleteness::UnknownCall(self.number.name()));
        }
        effects
    }

    fn finish(
        &mut self,
        current: &mut Current<'_>,
        result: i64,
        has_relay: bool,
    ) -> nix::Result<()> {
        current.hold_before(Next::Run(0));
        protection::await_kernel(current);
        let registers = current.registers().with_result(result);
        let Some(result) = self.request.undo(current, registers.result())? else {
            current.signals_mut().mark_dirty(Dirty::Signals);
            // Only now does it show whether the call that the handler interrupted is begun again.
            if let Some((actor, call)) = current.task_mut().take_interruption()
                && registers.result() == failure(libc::EINTR)
            {
                let fact = Fact::Fails(Failure { call, errno: libc::EINTR, subject: None });
                current.journal_mut().record(actor, Event::Fact(Box::new(fact)));
            }
            return Ok(());
        };
        let mut exit = Exit { result };
        self.is_restarted = will_restart(result);
        if !self.is_restarted {
            current.task_mut().take_deadline();
            if self.has_blocked {
                current.note(Note::Wakes);
            }
            self.conclude(current, &exit, has_relay);
            self.has_blocked = false;
            kernel_accesses::note_writes(current, self.number, &self.request, result);
            note_failure(current, self.number, result, || self.decoded.subject());
            match self.decoded.leave(current, &mut exit)? {
                Progress::Locking if result >= 0 => current.looping().note_primitive_moved(),
                Progress::Made if result >= 0 => current.tasks_mut().note_progress(),
                _ => {}
            }
        }
        let result = isolating::leave(current, self.number, &self.request, exit.result);
        current
            .thread()
            .set_registers(registers.with_arguments(self.own_arguments).with_result(result));
        Ok(())
    }
}

/// Ends a call that the kernel has not seen.
pub fn come_back(current: &mut Current<'_>, result: i64) {
    let registers = current.registers().with_result(result);
    registers
        .syscall()
        .into_iter()
        .for_each(|number| note_failure(current, number, result, || None));
    current.thread().set_registers(registers);
    current.hold_before(Next::Run(0));
    if !will_restart(result) {
        current.task_mut().take_deadline();
    }
}

/// Unless it is only the inner working of a call of the library.
fn note_failure(
    current: &mut Current<'_>,
    number: Sysno,
    result: i64,
    subject: impl FnOnce() -> Option<Subject>,
) {
    let Ok(errno @ 1..512) = i32::try_from(result.saturating_neg()) else { return };
    let is_inner = match number {
        Sysno::futex => errno == libc::EAGAIN,
        Sysno::ioctl | Sysno::lseek => !current.site().calls(number.name()),
        _ => current.task().call().is_some_and(|it| it.function.purpose == Purpose::Open),
    };
    if current.site().is_own && !is_inner {
        current.tell(Fact::Fails(Failure { call: number.name(), errno, subject: subject() }));
    }
}

/// Puts the task back before the system call that it is held at.
pub fn begin_again(current: &mut Current<'_>) {
    let registers = current.registers();
    // A call that we do not know is taken for one that is absent.
    let number = registers.syscall().unwrap_or(Sysno::nfsservctl);
    current
        .thread()
        .set_registers(registers.before_syscall(registers.syscall_instruction(), number));
    current.hold_before(Next::Run(0));
}
