//! Delivers signals as the program would get them alone, in spite of our faults and traps.

use nix::libc::{SIGBUS, SIGSEGV, SIGTRAP};

use super::{handlers, protection, suspension, threads};
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::memory::actions::SignalAction;
use crate::checkers::sync::tracer::state::tasks::task::Next;

/// The functions by which a program can get a signal to itself or to a relative.
const SENDERS: [&str; 10] = [
    "kill",
    "killpg",
    "raise",
    "sigqueue",
    "pthread_kill",
    "alarm",
    "ualarm",
    "setitimer",
    "timer_create",
    "mq_notify",
];

/// What is left to do after [`deliver`].
pub enum Delivered {
    /// The task runs on, with this signal or with none.
    Run(i32),
    Stopped(Stop),
}

/// The task is about to set `action` for `signal`. The globals of a handler are watched from now on.
pub fn note_action(current: &mut Current<'_>, signal: i32, action: SignalAction) {
    current.space_mut().actions_mut().set(signal, action);
    let Some(handler) = action.handler().filter(|_| !current.clock().counts_cpu_time()) else {
        return;
    };
    let (symbols, code) = (current.symbols(), current.space().code());
    let used = symbols.uses_of(code, handler).globals;
    // A handler that only reads, to clean up after Ctrl-C, is not worth slowing every run for.
    let may_matter = used.iter().any(|it| it.1) || symbols.uses_any(code, &SENDERS);
    if !used.is_empty() && may_matter && symbols.can_be_followed(code) {
        let variables = used.into_iter().map(|it| it.0);
        threads::update(current, |private| private.add_handler_variables(variables));
    }
}

/// The task has stopped for `signal`. True if the kernel could not write that signal's frame. The
/// stack is then open, and the task will stop for the same signal again.
pub fn defer(current: &mut Current<'_>, signal: i32) -> nix::Result<bool> {
    let frames = protection::signal_frames(current);
    if current.space().actions().get(signal).handler().is_none()
        || !frames.iter().any(|it| protection::is_forbidden(current, it))
    {
        return Ok(false);
    }
    current.thread().put_back(signal);
    current.hold_before(Next::Run(0));
    protection::open(current, &frames).map(|()| true)
}

/// The task has stopped for `signal`. A fault in an alias gets the address that the program used.
pub fn correct_address(current: &Current<'_>, signal: i32) -> nix::Result<()> {
    if ![SIGSEGV, SIGBUS].contains(&signal) {
        return Ok(());
    }
    current.tracee().amend_signal(|[number, code, address]| {
        let is_fault = code as i32 > 0;
        Some([number, code, current.space().unaliased(address).filter(|_| is_fault)?])
    })
}

/// Takes the task into the handler of the signal at which it is stopped, if there is one.
pub fn deliver(current: &mut Current<'_>, signal: i32) -> nix::Result<Delivered> {
    let action = current.space().actions().get(signal);
    if action.handler().is_none() {
        // After an ignored signal its own code runs on, which must find the memory forbidden.
        let may_be_open =
            current.space().is_open() || !current.space().private().watched().is_empty();
        let is_ignored = may_be_open && current.tracee().dispositions()?.ignored.contains(signal);
        return Ok(Delivered::Run(if is_ignored || signal == nix::libc::SIGCONT && may_be_open {
            0
        } else {
            signal
        }));
    }
    suspension::interrupt(current)?;
    let scrutiny = handlers::examine(current, signal, action);
    current.space_mut().actions_mut().note_delivery(signal);
    current.hold_before(Next::Run(0));
    let (thread, tracer) = current.thread_and_tracer();
    let stop = thread.enter_handler(tracer, signal, action.blocks(signal))?;
    handlers::enter(current, action, scrutiny.filter(|_| stop.is_none()))?;
    Ok(stop.map_or(Delivered::Run(0), Delivered::Stopped))
}

/// Sets the actions again that the kernel has reset when it forced a signal of ours on the task.
pub fn restore_actions(current: &mut Current<'_>) -> nix::Result<()> {
    let forced = current.thread().take_forced();
    for signal in [SIGSEGV, SIGTRAP].into_iter().filter(|&it| forced.all.contains(it)) {
        let action = current.space().actions().get(signal);
        if action.ignores() || (action.handler().is_some() && forced.blocked.contains(signal)) {
            let size = size_of_val(&action.0) as u64;
            let room = current.registers().lowest_used_stack() - size;
            current.memory().write(room, action.0)?;
            protection::open_private(current, &(room..room + size))?;
            let room = current.space().reachable(room);
            current
                .inject(Sysno::rt_sigaction, &[signal as u64, room, 0, size_of::<u64>() as u64])?;
        }
    }
    Ok(())
}
