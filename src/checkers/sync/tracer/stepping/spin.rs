//! A thread that takes no step for a while: is it working, or in a loop that it cannot leave?

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc::{PR_SET_TSC, PR_TSC_ENABLE, PR_TSC_SIGSEGV, SIGSEGV, SIGTRAP};

use crate::checkers::os::process::cpu_time;
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::flow::{Cell, Flow, deciding_cells};
use crate::checkers::sync::arch::{Exclusive, Sysno, TRAPS_COUNTER};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::tasks::loops::CounterUse;
use crate::checkers::sync::tracer::state::tasks::task::{Next, State};
use crate::support::os::signals;

/// After so much processor time, the others get a turn.
pub const SLICE: Duration = Duration::from_millis(200);
const FIRST_TRIAL: Duration = Duration::from_millis(3);
/// The longest loop that is looked for, in instructions.
const LONGEST_LOOP: usize = 200;

pub enum Halt {
    Stopped(Stop),
    /// It is held. Nothing that it does can end its loop.
    Spins,
    /// It is held, in the middle of its work.
    UsedItsSlice,
}

/// Lets it run on the processor. The trials leave no mark on the run unless they find a loop.
pub fn run(current: &mut Current<'_>, mut signal: i32) -> nix::Result<Halt> {
    if !TRAPS_COUNTER
        && signal == 0
        && let Some(stop) = look_for_counter_read(current)?
    {
        return Ok(Halt::Stopped(stop));
    }
    let (start, mut next_trial, mut cpu_at_start) = (Instant::now(), FIRST_TRIAL, None);
    loop {
        let (tracee, (thread, tracer)) = (current.tracee(), current.thread_and_tracer());
        thread.run(tracer, std::mem::take(&mut signal))?;
        let is_over = loop {
            let stop = tracer.wait(tracee).or_else(|| tracer.wait_briefly(tracee, Duration::ZERO));
            if let Some(stop) = stop {
                return Ok(Halt::Stopped(stop));
            }
            let used = cpu_time(tracee.0)?;
            let is_over = used.saturating_sub(*cpu_at_start.get_or_insert(used)) >= SLICE
                || signals::check_quit().is_err();
            if is_over || start.elapsed() >= next_trial {
                break is_over;
            }
        };
        tracee.interrupt()?;
        match tracer.expect(tracee)? {
            // It has just come to a breakpoint, and the stop for that is next.
            Stop::Trap if tracee.pending_signals()?.contains(SIGTRAP) => continue,
            Stop::Trap if is_over => return Ok(Halt::UsedItsSlice),
            Stop::Trap => thread.refresh(false)?,
            stop => return Ok(Halt::Stopped(stop)),
        }
        if let Some(outcome) = try_for_loop(current)? {
            return Ok(outcome);
        }
        next_trial = 2 * start.elapsed();
    }
}

/// A loop that seems to cycle may be watching the processor's counter. If so, it will now trap.
pub fn trap_counter_reads(current: &mut Current<'_>) -> nix::Result<()> {
    let is_between_calls =
        matches!(current.state(), Some(State::Ready(Next::Access { .. } | Next::Syscall)));
    if TRAPS_COUNTER
        && is_between_calls
        && current.looping().is_cycling()
        && current.looping().counter_use() == CounterUse::Unknown
    {
        current.looping().note_counter_use(CounterUse::Trapped);
        current.clock_mut().note_counter_trap();
        set_counter_mode(current, PR_TSC_SIGSEGV)?;
    }
    Ok(())
}

/// Where there is no such trap, a loop that seems to wait in vain is stepped through instead. Gives
/// the stop that came, if one did.
fn look_for_counter_read(current: &mut Current<'_>) -> nix::Result<Option<Stop>> {
    if !current.looping().waits_in_vain() || current.thread().will_restart() {
        return Ok(None);
    }
    for _ in 0..LONGEST_LOOP {
        let (thread, tracer) = current.thread_and_tracer();
        let next = thread.page_cache().instruction(thread.registers().instruction());
        match next.filter(|it| it.exclusive().is_none()) {
            Some(next) if next.reads_counter() => {
                current.looping().note_counter_use(CounterUse::Seen);
                break;
            }
            Some(next) if next.flow(thread.registers()).is_some() => {
                if let Some(stop) = thread.single_step(tracer)? {
                    return Ok(Some(stop));
                }
            }
            _ => break,
        }
    }
    Ok(None)
}

/// The task has a fault. True if that was the trap, which its children inherit too.
pub fn catch_counter_read(current: &mut Current<'_>) -> nix::Result<bool> {
    let was_seen = current.looping().counter_use() == CounterUse::Seen;
    if was_seen || !current.memory().instruction().is_ok_and(|it| it.reads_counter()) {
        return Ok(false);
    }
    current.looping().note_counter_use(CounterUse::Seen);
    current.hold_before(Next::Run(0));
    current.thread().note_forced(SIGSEGV)?;
    set_counter_mode(current, PR_TSC_ENABLE).map(|()| true)
}

/// Before an `exec`, since a new program reads the counter before we can have it make a call.
pub fn allow_counter_reads(current: &mut Current<'_>) -> nix::Result<()> {
    if current.clock().traps_counter() {
        current.looping().note_counter_use(CounterUse::Unknown);
        set_counter_mode(current, PR_TSC_ENABLE)?;
    }
    Ok(())
}

fn set_counter_mode(current: &mut Current<'_>, mode: i32) -> nix::Result<()> {
    match current.inject(Sysno::prctl, &[PR_SET_TSC as u64, mode as u64]) {
        Err(Errno::ESRCH) => Err(Errno::ESRCH),
        _ => Ok(()),
    }
}

/// Steps twice round the loop, if there is one. `None` if it may well end.
pub fn try_for_loop(current: &mut Current<'_>) -> nix::Result<Option<Halt>> {
    let mut has_loaded = false;
    let first = match walk_iteration(current, &mut has_loaded)? {
        Ok(iteration) => iteration,
        Err(stop) => return Ok(stop.map(Halt::Stopped)),
    };
    let cells = deciding_cells(&first);
    let Some(before) = values(current, &cells) else { return Ok(None) };
    Ok(match walk_iteration(current, &mut has_loaded)? {
        Ok(second) => {
            (second == first && values(current, &cells) == Some(before)).then_some(Halt::Spins)
        }
        Err(stop) => stop.map(Halt::Stopped),
    })
}

/// Steps until the thread is back where it was. Failing that, gives the stop that came, if one did.
/// `has_loaded` says that we have done an exclusive load, and so may do its store.
fn walk_iteration(
    current: &mut Current<'_>,
    has_loaded: &mut bool,
) -> nix::Result<Result<Vec<Flow>, Option<Stop>>> {
    let (start, mut iteration) = (current.registers().instruction(), Vec::new());
    while iteration.len() < LONGEST_LOOP
        && let registers = current.registers()
        && let Some(instruction) =
            current.thread().page_cache().instruction(registers.instruction())
        && let Some(flow) = instruction.flow(registers)
    {
        iteration.push(flow);
        let mut is_done = false;
        if let Some(half) = instruction.exclusive() {
            is_done = (half == Exclusive::Load || *has_loaded)
                && current.memory().watched_operands(&instruction).is_empty()
                && current.emulate(&instruction);
            *has_loaded = is_done && half == Exclusive::Load;
        }
        let (thread, tracer) = current.thread_and_tracer();
        if !is_done && let Some(stop) = thread.single_step(tracer)? {
            return Ok(Err(Some(stop)));
        }
        if thread.registers().instruction() == start {
            return Ok(Ok(iteration));
        }
    }
    Ok(Err(None))
}

/// `None` if one of them cannot be read.
fn values(current: &Current<'_>, cells: &BTreeSet<Cell>) -> Option<Vec<u64>> {
    let value = |cell: &Cell| match *cell {
        Cell::Register(number) => current.registers().numbered(number),
        Cell::Flag(_) => Some(current.registers().flags()),
        Cell::Byte(address) => current.memory().read_bytes(address).ok().map(|[byte]| byte.into()),
    };
    cells.iter().map(value).collect()
}
