//! One step of one task: what it was about to do, and then its own code up to its next step.

use nix::libc;

use super::state::clock::STEP_TIME;
use super::state::current::Current;
use super::state::machine::Machine;
use super::state::signals::Dirty;
use super::state::tasks::task::{Next, State};
use super::stepping::ahead::{Reached, run_ahead};
use super::stepping::spin::{self, Halt, SLICE};
use super::stepping::{access, calls, life, patching};
use super::syscall::dispatch::{Syscalls, come_back};
use crate::checkers::os::tracing::tracee::Origin;
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::footprint::{Incompleteness, Object, Use};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::trace::{AccessKind, Note, SyncObject};

/// So that a loop of calls that are no steps still lets the others go.
const MOST_STOPS: usize = 256;

pub fn step(machine: &mut Machine, syscalls: &mut Syscalls, id: TaskId) {
    life::attend(machine, id, |current| {
        current.work_for(STEP_TIME);
        current.task_mut().begin_step();
        current.tasks_mut().count_step();
        spin::trap_counter_reads(current)?;
        advance(current, syscalls)
    });
    machine.tasks.rouse_spinning_siblings(id);
}

fn advance(current: &mut Current<'_>, syscalls: &mut Syscalls) -> nix::Result<()> {
    let mut stops = 1;
    while let Some(State::Ready(next)) = current.state() {
        let mut reached = None;
        match next {
            Next::Syscall | Next::Access { .. } | Next::Call
                if stops > 1 && (stops >= MOST_STOPS || !is_same_step(current, syscalls, next)) =>
            {
                current.task_mut().note_look();
                break;
            }
            Next::Syscall => syscalls.perform(current)?,
            Next::Call => calls::perform(current),
            Next::Return(result) => come_back(current, result),
            Next::BreakOff => syscalls.break_off(current)?,
            Next::FinishSyscall => {
                current.tracee().resume(0).and_then(|()| syscalls.follow(current))?
            }
            Next::Access { address, .. } => {
                reached = patching::lifted(current, |it| access::perform(it, address))?
                    .map(Reached::Stop);
            }
            Next::Respin => match spin::try_for_loop(current)? {
                Some(Halt::Stopped(stop)) => reached = Some(Reached::Stop(stop)),
                Some(_) => current.task_mut().set_state(State::Spinning),
                None => current.hold_before(Next::Run(0)),
            },
            Next::Run(signal) => match run_on(current, signal)? {
                Ok(somewhere) => reached = Some(somewhere),
                Err(outcome) => return hold(current, &outcome),
            },
        }
        let is_at_breakpoint = match reached {
            Some(reached) => arrive(current, syscalls, reached)?,
            None => false,
        };
        // A breakpoint that is no step must not change where a step ends.
        stops +=
            usize::from(!is_at_breakpoint || current.state() == Some(State::Ready(Next::Call)));
        if current.journal().abort_reason().is_some() {
            break;
        }
    }
    Ok(())
}

/// In the tracer for as long as that works, and then on the processor.
fn run_on(current: &mut Current<'_>, signal: i32) -> nix::Result<Result<Reached, Halt>> {
    if signal == 0 {
        if let Some(reached) = run_ahead(current)? {
            return Ok(Ok(reached));
        } else if let Some(stop) = patching::step_over(current)? {
            return Ok(Ok(Reached::Stop(stop)));
        }
    }
    Ok(match spin::run(current, signal)? {
        Halt::Stopped(stop) => Ok(Reached::Stop(stop)),
        outcome => Err(outcome),
    })
}

/// True at a breakpoint.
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
                return arrive(current, syscalls, Reached::Breakpoint);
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
            access::arrive(current, address);
        }
    }
    Ok(false)
}

/// A call of a library is one step, so that its inner order does not use up the runs.
fn is_same_step(current: &Current<'_>, syscalls: &Syscalls, next: Next) -> bool {
    let (site, so_far) = (current.site(), current.task().library_call());
    let goes_on = site.is_in_library && so_far.is_under_way();
    match next {
        Next::Access { address, .. } => {
            goes_on && so_far.is_new((current.task().whereabouts().instruction, address))
        }
        Next::Call => false,
        _ => {
            (goes_on && site.kind == AccessKind::Primitive)
                || syscalls.operation(current.id).object == Object::Private
        }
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
    current.looping().note_look((0, 0), || None);
    Ok(())
}

fn take_in(current: &mut Current<'_>, syscalls: &mut Syscalls, stop: Stop) -> nix::Result<()> {
    match stop {
        Stop::Call => syscalls.arrive(current),
        Stop::Signal(signal) => {
            let is_fault = signal == libc::SIGSEGV;
            let address = if is_fault { current.tracee().forbidden_address()? } else { None };
            match address.filter(|&address| current.space().mapping(address).is_some()) {
                Some(address) => access::arrive(current, address),
                None if is_fault && spin::catch_counter_read(current)? => {}
                None => take_signal(current, signal)?,
            }
        }
        Stop::JobControl => {
            let parent = current.parent().map(|parent| SyncObject::Signal(parent, libc::SIGCHLD));
            current.release(parent.into_iter().chain([SyncObject::Life(current.process())]));
            current.note(Note::Blocks);
            current.mark_news_for_parent();
            let process = current.process();
            current.tasks_mut().note_stopped(process);
            current.signals_mut().mark_dirty(Dirty::Signals);
            current.task_mut().set_state(State::Stopped);
        }
        _ => current.hold_before(Next::Run(0)),
    }
    Ok(())
}

/// Only a handler can tell that a signal has come, so an ignored one orders nothing.
fn take_signal(current: &mut Current<'_>, signal: i32) -> nix::Result<()> {
    let origin = current.tracee().signal_origin(current.leader())?;
    current.task_mut().note_signal(signal, origin);
    if current.footprints().is_some() && !current.tracee().dispositions().ignored.contains(signal) {
        current.mark(Object::Signal(current.process(), 0), Use::Read);
    }
    if origin == Origin::Fault && [libc::SIGSEGV, libc::SIGBUS].contains(&signal) {
        current.tell(Fact::Faults(current.tracee().fault_address()?));
    }
    if current.tracee().dispositions().handled.contains(signal) {
        let dead_parent = current.parent().filter(|&it| current.tasks().status(it).is_some());
        let sent = SyncObject::Signal(current.process(), signal);
        current.acquire(dead_parent.map(SyncObject::Life).into_iter().chain([sent]));
        current.acquire(current.journal().has_relay().then_some(SyncObject::AnyCall));
        current.note(Note::Handles { signal });
        let (tracee, process) = (current.tracee(), current.process());
        tracee
            .amend_signal(|head| current.clock_mut().timers_mut().with_overruns(process, head))?;
        if let Some(syscall) = current.thread().interrupted_syscall() {
            current.task_mut().note_interruption(syscall.name());
        }
        current.task_mut().take_deadline();
        current.tasks_mut().note_progress();
    }
    current.hold_before(Next::Run(signal));
    Ok(())
}
