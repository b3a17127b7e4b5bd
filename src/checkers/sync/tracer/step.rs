//! One step of one task: what it was about to do, and then its own code up to its next step.

use nix::libc;

use super::effects::conditions::mutex_ahead;
use super::effects::{self, locks};
use super::state::clock::STEP_TIME;
use super::state::current::Current;
use super::state::machine::Machine;
use super::state::signals::Dirty;
use super::state::tasks::task::{Next, State};
use super::stepping::ahead::{Reached, run_ahead};
use super::stepping::delivery::{self, Delivered};
use super::stepping::spin::{self, Halt, SLICE};
use super::stepping::{
    access, calls, handlers, life, naming, patching, protection, suspension, threads,
};
use super::syscall::dispatch::begin_again;
use super::syscall::dispatch::{Syscalls, come_back};
use crate::checkers::os::tracing::tracee::Origin;
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::program::Role;
use crate::checkers::sync::model::trace::{AccessKind, Note};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::signals::UsesSignals;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// So that a loop of calls that are no steps still lets the others go.
const MOST_STOPS: usize = 256;
/// The same for breakpoints and faults that are no steps, as in a loop of `malloc` and `free`.
const MOST_INNER_STOPS: usize = 50_000;

pub fn step(machine: &mut Machine, syscalls: &mut Syscalls, id: TaskId) {
    life::attend(machine, id, |current| {
        current.work_for(STEP_TIME);

        current.tasks_mut().count_step();
        spin::trap_counter_reads(current)?;
        threads::serialise(current, true);
        advance(current, syscalls)?;
        if current.state().is_some() { end_step(current) } else { Ok(()) }
    });
    machine.tasks.rouse_spinning_siblings(id);
}

/// Other tasks go next, so nothing of this one's may be left unwatched or in their way.
fn end_step(current: &mut Current<'_>) -> nix::Result<()> {
    suspension::end_loop(current)?;
    threads::serialise(current, false);
    if let State::Ready(_) = current.task().state() {
        naming::note_arguments(current);
    }
    match current.task().state() {
        State::Ready(_) | State::Asleep | State::OnFutex(_) | State::Spinning => {
            protection::open_kernel_buffers(current)
        }
        _ => Ok(()),
    }
}

fn advance(current: &mut Current<'_>, syscalls: &mut Syscalls) -> nix::Result<()> {
    let (mut stops, mut inner_stops) = (1, 0);
    // The task comes back to its operation after an ignored signal, and does it in this same step.
    let mut owes_its_operation = false;
    let is_in_a_call = current.task().call().is_some_and(|it| it.has_begun);
    let ends_before_mutex = is_in_a_call && mutex_ahead(current).is_none();
    if let Some(is_ignored) = step_back_for_signal(current)? {
        owes_its_operation = is_ignored;
    } else {
        begin_operation(current);
    }
    while let Some(State::Ready(next)) = current.state() {
        let mut reached = None;
        if !matches!(next, Next::Run(1..)) {
            delivery::restore_actions(current)?;
        }
        if next.is_operation() {
            if std::mem::take(&mut owes_its_operation) {
                begin_operation(current);
            } else if stops > 1
                && (stops >= MOST_STOPS
                    || !is_same_step(current, syscalls, next)
                    || (ends_before_mutex && mutex_ahead(current).is_some()))
            {
                current.task_mut().note_position();
                break;
            }
        }
        match next {
            Next::Syscall => syscalls.perform(current)?,
            Next::Call => calls::perform(current),
            Next::Return(result) => come_back(current, result),
            Next::BreakOff => syscalls.break_off(current)?,
            Next::FinishSyscall => {
                current.tracee().resume(0).and_then(|()| syscalls.follow(current))?
            }
            Next::Access { address, .. } => {
                reached = access::perform(current, address, true)?.map(Reached::Stop)
            }
            Next::InnerAccess(address) => {
                reached = access::perform(current, address, false)?.map(Reached::Stop)
            }
            Next::Respin => match protection::before_running(current)
                .and_then(|()| spin::try_for_loop(current))?
            {
                Some(Halt::Stopped(stop)) => reached = Some(Reached::Stop(stop)),
                Some(_) => current.task_mut().set_state(State::Spinning),
                None => current.hold_before(Next::Run(0)),
            },
            Next::Run(signal) => match run_on(current, signal)? {
                Ok(somewhere) => reached = Some(somewhere),
                Err(outcome) => return hold(current, &outcome),
            },
        }
        let is_ours = match reached {
            Some(reached) => arrive(current, syscalls, reached)?,
            None => matches!(next, Next::InnerAccess(_)),
        };
        // A breakpoint or a fault that is no step must not change where a step ends.
        let is_step =
            matches!(current.state(), Some(State::Ready(Next::Call | Next::Access { .. })));
        stops += usize::from(!is_ours || is_step);
        inner_stops += usize::from(is_ours && current.state() == Some(State::Ready(Next::Run(0))));
        if inner_stops == MOST_INNER_STOPS || current.journal().abort_reason().is_some() {
            break;
        }
    }
    Ok(())
}

/// A pending signal comes before the operation that the task is held at. Puts the task back before
/// that, and gives whether all its signals are ignored. `None` if it has none, or is at no operation.
fn step_back_for_signal(current: &mut Current<'_>) -> nix::Result<Option<bool>> {
    let State::Ready(next) = current.task().state() else { return Ok(None) };
    if !next.is_operation() || !current.task().may_have_signal() {
        return Ok(None);
    }
    let due = current.tracee().deliverable_signals()?;
    current.task_mut().note_pending(false, false);
    if due.0 == 0 {
        return Ok(None);
    }
    if next == Next::Syscall {
        begin_again(current);
    }
    // Its breakpoint is to catch the call anew.
    if next == Next::Call {
        current.task_mut().leave_breakpoint();
        current.task_mut().end_call(|_| true);
    }
    current.hold_before(Next::Run(0));
    Ok(Some(!current.tracee().heeds_any(due)?))
}

fn begin_operation(current: &mut Current<'_>) {
    locks::begin(current);
    current.task_mut().begin_step();
}

/// Runs the task's own code: in the tracer for as long as that works, and then on the processor.
fn run_on(current: &mut Current<'_>, mut signal: i32) -> nix::Result<Result<Reached, Halt>> {
    if signal != 0 {
        match delivery::deliver(current, signal)? {
            Delivered::Run(left) => signal = left,
            Delivered::Stopped(stop) => return Ok(Ok(Reached::Stop(stop))),
        }
    }
    if signal == 0 {
        current.task_mut().tracking_mut().is_interrupted = current.task().thread().will_restart();
        if let Some(reached) = run_ahead(current)? {
            return Ok(Ok(reached));
        } else if let Some(address) = patching::covered_access(current)? {
            return Ok(Ok(Reached::Access(address)));
        } else if let Some(stop) = patching::step_over(current)? {
            return Ok(Ok(Reached::Stop(stop)));
        }
        delivery::restore_actions(current)?;
        protection::before_running(current)?;
    }
    Ok(match spin::run(current, signal)? {
        Halt::Stopped(stop) => Ok(Reached::Stop(stop)),
        outcome => Err(outcome),
    })
}

/// True at a breakpoint, or at an access to watched memory.
fn arrive(
    current: &mut Current<'_>,
    syscalls: &mut Syscalls,
    reached: Reached,
) -> nix::Result<bool> {
    match reached {
        Reached::Stop(Stop::Ended(status)) => life::death(current, status),
        Reached::Stop(stop) => {
            current.thread().refresh(stop == Stop::Call)?;
            let before = current.registers().before_breakpoint();
            if stop == Stop::Signal(libc::SIGTRAP)
                && current.space().breakpoints().has(before.instruction())
            {
                current.thread().set_registers(before);
                current.thread().note_forced(libc::SIGTRAP)?;
                return arrive(current, syscalls, Reached::Breakpoint);
            }
            if stop == Stop::Signal(libc::SIGSEGV)
                && let Some(address) = current.tracee().forbidden_address()?
                && access::is_our_fault(current, address)
            {
                current.thread().note_forced(libc::SIGSEGV)?;
                return arrive(current, syscalls, Reached::Access(address));
            }
            current.locate();
            take_in(current, syscalls, stop)?;
        }
        Reached::Breakpoint => return calls::arrive(current).map(|()| true),
        Reached::Syscall => {
            current.locate();
            syscalls.arrive(current);
        }
        Reached::Access(address) => {
            current.locate();
            return access::arrive(current, address).map(|()| true);
        }
    }
    Ok(false)
}

/// A call of a library is one step, so that its inner interleavings do not use up the runs.
fn is_same_step(current: &Current<'_>, syscalls: &Syscalls, next: Next) -> bool {
    let (site, so_far) = (current.site(), current.task().library_call());
    let goes_on = site.is_in_library && so_far.is_under_way();
    match next {
        // Each atomic operation is a step, also where a header of the C++ library makes it.
        Next::Access { address, .. }
            if site.role == Role::Program && current.space().mapping(address).is_none() =>
        {
            false
        }
        Next::Access { address, .. } => {
            goes_on && so_far.is_new((current.task().whereabouts().instruction, address))
        }
        Next::Call => false,
        _ => (goes_on && site.kind == AccessKind::Primitive) || !syscalls.is_step(current.id),
    }
}

/// The task has run for long with no step.
fn hold(current: &mut Current<'_>, outcome: &Halt) -> nix::Result<()> {
    current.thread().refresh(false)?;
    current.locate();
    if matches!(outcome, Halt::Spins) && !current.clock().counts_cpu_time() {
        current.task_mut().set_state(State::Spinning);
        current.note(Note::Spins);
        if current.has_siblings() {
            current.doubt(Incompleteness::UnseenLocks);
        }
        return Ok(());
    }
    if matches!(outcome, Halt::UsedItsSlice) {
        current.work_for(SLICE);
    }
    current.hold_before(Next::Run(0));
    current.looping().note_position((0, 0), || None);
    Ok(())
}

fn take_in(current: &mut Current<'_>, syscalls: &mut Syscalls, stop: Stop) -> nix::Result<()> {
    match stop {
        Stop::Call => syscalls.arrive(current),
        Stop::Signal(libc::SIGSEGV) if spin::catch_counter_read(current)? => {}
        Stop::Signal(signal) => {
            delivery::correct_address(current, signal)?;
            if !delivery::defer(current, signal)? {
                take_signal(current, signal)?;
            }
        }
        Stop::JobControl => {
            if current.tasks().of(current.process()).any(|it| syscalls.fails_after_a_stop(it)) {
                current.doubt(Incompleteness::StoppedInAWait);
            }
            current.declare(effects::of_state_change(current));
            current.note(Note::Blocks);
            let process = current.process();
            current.tasks_mut().note_stopped(process);
            current.signals_mut().mark_dirty(Dirty::Signals);
            current.task_mut().set_state(State::Stopped);
        }
        _ => current.hold_before(Next::Run(0)),
    }
    Ok(())
}

/// Only a handler can tell that a signal has come, so an ignored one synchronises nothing.
fn take_signal(current: &mut Current<'_>, signal: i32) -> nix::Result<()> {
    let origin = current.tracee().signal_origin(current.leader())?;
    current.task_mut().note_signal(signal, origin);
    let (process, dispositions) = (current.process(), current.tracee().dispositions()?);
    if !dispositions.ignored.contains(signal) {
        current.declare([Use::Read.of(Object::Signals(process)).unsynchronised()]);
    }
    if origin == Origin::Fault && [libc::SIGSEGV, libc::SIGBUS].contains(&signal) {
        current.tell(Fact::Faults(current.tracee().fault_address()?));
    }
    if dispositions.handled.contains(signal) {
        let dead_parent = current.parent().filter(|&it| current.tasks().status(it).is_some());
        current.declare([Use::Read.of(Object::Signal(process, signal))]);
        current.declare(dead_parent.map(|it| Use::Read.of(Object::Life(it))));
        current.declare(current.journal().has_relay().then_some(Use::Read.of(Object::Everything)));
        current.note(Note::Handles { signal });
        handlers::doubt_receiver(current, signal, origin);
        current.tracee().amend_signal(|head| {
            let shown = current.files().isolation().borrow().pids.shown_in_signal(head);
            current.clock_mut().timers_mut().with_overruns(process, head).or(Some(shown))
        })?;
        if let Some(syscall) = current.thread().interrupted_syscall() {
            current.task_mut().note_interruption(syscall.name());
        }
        current.task_mut().take_deadline();
        current.tasks_mut().note_progress();
    }
    current.hold_before(Next::Run(signal));
    Ok(())
}
