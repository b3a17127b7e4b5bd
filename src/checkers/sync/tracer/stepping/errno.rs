//! Finds a task's `errno`, by having the task call `__errno_location`.

use super::protection;
use crate::checkers::sync::arch::Registers;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;

/// No `__errno_location` has more instructions.
const MOST_INSTRUCTIONS: usize = 64;

/// Its value. The task has just returned from a call.
pub fn after_call(current: &mut Current<'_>) -> nix::Result<Option<i32>> {
    let registers = current.registers();
    let address = ask(current, |it| registers.calling_again(it), registers.instruction())?;
    Ok(address.and_then(|it| current.memory().read_bytes(it).ok()).map(i32::from_ne_bytes))
}

/// Its address. The task stands at the start of a function.
pub fn address_at_entry(current: &mut Current<'_>) -> nix::Result<Option<u64>> {
    let registers = current.registers();
    let way_back = registers.way_back(|it| current.memory().read(it).ok().map(|[word]| word));
    let (way_back, _) = way_back.ok_or(nix::Error::EFAULT)?;
    ask(current, |it| registers.redirected(it, 0), way_back)
}

/// `calling` gives the registers at the start of a function that will return to `way_back`.
fn ask(
    current: &mut Current<'_>,
    calling: impl FnOnce(u64) -> Registers,
    way_back: u64,
) -> nix::Result<Option<u64>> {
    let Some(function) = current.symbols().errno_location(current.space().code()) else {
        return Ok(None);
    };
    protection::open(current, &protection::signal_frames(current))?;
    let (saved, (thread, tracer)) = (current.registers(), current.thread_and_tracer());
    thread.set_registers(calling(function));
    for _ in 0..MOST_INSTRUCTIONS {
        if thread.registers().instruction() != way_back {
            thread.single_step_undisturbed(tracer)?;
        }
    }
    let address = thread.registers().result().cast_unsigned();
    thread.set_registers(saved);
    Ok(Some(address))
}
