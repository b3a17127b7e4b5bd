//! Puts breakpoints into the program, and gets a task past one.

use super::{exclusive, protection};
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::{BREAKPOINT, Exclusive};
use crate::checkers::sync::model::library::Function;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::memory::breakpoints::Breakpoint;

pub fn set(current: &mut Current<'_>, address: u64, function: Option<Function>) -> nix::Result<()> {
    if !current.space().breakpoints().has(address)
        && let Some(instruction) = current.task().thread().page_cache().instruction(address)
    {
        let covered = patch(current, address, BREAKPOINT)?;
        let breakpoint = Breakpoint { function, instruction, covered };
        current.space_mut().breakpoints_mut().insert(address, breakpoint);
    }
    Ok(())
}

pub fn unset(current: &mut Current<'_>, address: u64) -> nix::Result<()> {
    let gone = current.space_mut().breakpoints_mut().take(address);
    gone.map_or(Ok(()), |it| patch(current, address, it.covered).map(drop))
}

pub fn remove(current: &mut Current<'_>) -> nix::Result<()> {
    let gone = current.space_mut().breakpoints_mut().take_all();
    gone.into_iter().try_for_each(|(address, it)| patch(current, address, it.covered).map(drop))
}

/// Does `act` with the instruction at which the task stands as the program has it.
pub fn lifted<T>(
    current: &mut Current<'_>,
    act: impl FnOnce(&mut Current<'_>) -> nix::Result<T>,
) -> nix::Result<T> {
    let address = current.registers().instruction();
    let Some(breakpoint) = current.space().breakpoints().at(address) else { return act(current) };
    patch(current, address, breakpoint.covered)?;
    let outcome = act(current)?;
    current.task_mut().leave_breakpoint();
    patch(current, address, BREAKPOINT).map(|_| outcome)
}

/// The watched address that is used by the instruction under the breakpoint that the task has met.
pub fn covered_access(current: &mut Current<'_>) -> nix::Result<Option<u64>> {
    let address = current.registers().instruction();
    let breakpoint = current.space().breakpoints().at(address);
    let Some(breakpoint) = breakpoint.filter(|_| current.task().has_met_breakpoint(address)) else {
        return Ok(None);
    };
    let mut operands = current.memory().watched_operands(&breakpoint.instruction);
    if current.task().tracking().suspension.is_some() {
        operands.iter().try_for_each(|it| protection::open_private(current, &it.bytes()))?;
        operands.retain(|it| current.space().mapping(it.address).is_some());
    }
    Ok(operands.first().map(|it| it.address))
}

/// If the task has met the breakpoint at which it stands, does the instruction under that. Gives
/// the stop that came instead of its end, if one did.
pub fn step_over(current: &mut Current<'_>) -> nix::Result<Option<Stop>> {
    let registers = current.registers();
    let met = current.task_mut().leave_breakpoint().filter(|&it| it == registers.instruction());
    let Some(breakpoint) = met.and_then(|it| current.space().breakpoints().at(it)) else {
        return Ok(None);
    };
    let Breakpoint { instruction, .. } = breakpoint;
    let is_done = match instruction.exclusive() {
        Some(Exclusive::Load) => exclusive::perform(current)?,
        _ => current.emulate(&instruction),
    };
    if is_done {
        return Ok(None);
    }
    lifted(current, |current| {
        let (thread, tracer) = current.thread_and_tracer();
        thread.single_step(tracer)
    })
}

fn patch<const N: usize>(
    current: &Current<'_>,
    address: u64,
    code: [u8; N],
) -> nix::Result<[u8; N]> {
    current.task().thread().page_cache().forget();
    current.tracee().patch_code(address, code)
}
