//! Lets one access to shared memory through.

use nix::libc::PROT_WRITE;

use super::recording::Done;
use super::{aliasing, exclusive, naming};
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::{Exclusive, Instruction, Operand};
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::Location;
use crate::checkers::sync::model::trace::Direction;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::tasks::task::Next;

/// The widest operand of an ordinary instruction.
const WIDEST: u64 = 64;
/// Nothing can race before the first fork, so beyond this many entries it is not worth watching.
const LONG_SETUP: usize = 300;

/// The task stands at an instruction that is forbidden `address`, which is shared.
pub fn arrive(current: &mut Current<'_>, address: u64) {
    let at = current.space().location(address).expect("the address is shared");
    let operands = current
        .memory()
        .instruction()
        .map_or(Vec::new(), |it| current.memory().shared_operands(&it));
    let writes = operands.iter().any(|operand| operand.direction != Direction::Read);
    naming::name_memory(current, at.memory);
    if writes
        && current.space().mapping(address).is_some_and(|it| it.protection & PROT_WRITE as u64 == 0)
    {
        current.tell(Fact::WritesReadOnly(at.memory));
    }

    current.hold_before(Next::Access { address, at, writes });
}

/// Gives the stop that came instead of the instruction's end, if one did.
pub fn perform(current: &mut Current<'_>, address: u64) -> nix::Result<Option<Stop>> {
    let (instruction, registers) = (current.memory().instruction()?, current.registers());
    let look = (current.task().whereabouts().instruction, address);
    let is_in_library = current.site().is_in_library;
    current.hold_before(Next::Run(0));
    // We would have done the store of a pair together with its load.
    if !instruction.explains_fault(registers, address)
        || instruction.exclusive() == Some(Exclusive::Store)
    {
        exclusive::refuse(current);
        return Ok(None);
    }
    if let Some((after, operands)) = instruction.fill(registers, &mut current.memory()) {
        current.thread().set_registers(after);
        let continues = current.task_mut().note_access(look, is_in_library);
        let kind = current.site().kind;
        operands.iter().for_each(|it| {
            current.touch(it.bytes(), it.direction, kind.of_access(it.direction, false), continues)
        });
        current.tasks_mut().note_progress();
        return Ok(None);
    }

    // An update of a stale copy would undo what a process outside the run has done since.
    let is_named = |at: Location| current.watched().has_a_name(at.memory);
    if instruction.is_locked() && current.space().location(address).is_some_and(is_named) {
        current.watched().forget_contents();
    }
    let operands = current.memory().shared_operands(&instruction);
    let main = operands.iter().find(|it| it.direction != Direction::Read).or(operands.first());
    let before = main.and_then(|it| contents(current, it));
    if let Some(stop) = let_through(current, &instruction, &operands, address)? {
        return Ok(Some(stop));
    }
    let after = main.and_then(|it| contents(current, it));
    let continues = current.task_mut().note_access(look, is_in_library);
    let arguments = registers.call_arguments();
    Done { instruction, arguments, address, operands, before, after, continues }.record(current);
    if current.tasks().births() == 1 && current.journal().length() > LONG_SETUP {
        aliasing::set_open(current, true)?;
    }
    Ok(None)
}

/// By the cheapest way that works: in the tracer, on the alias, or with the memory opened.
fn let_through(
    current: &mut Current<'_>,
    instruction: &Instruction,
    operands: &[Operand],
    address: u64,
) -> nix::Result<Option<Stop>> {
    if instruction.exclusive().is_some() && exclusive::perform(current)? {
        return Ok(None);
    }
    let (registers, space) = (current.registers(), current.space());
    // An operand that runs over the edge of its mapping would run over that of the alias.
    let lies_within = |operand: &Operand| {
        space.mapping(operand.address).is_some_and(|it| operand.bytes().end <= it.addresses.end)
    };
    if operands.iter().any(|it| it.bytes().contains(&address)) && operands.iter().all(lies_within) {
        if (instruction.is_plain_load() || current.may_be_emulated()?)
            && current.emulate(instruction)
        {
            return Ok(None);
        }
        let alias_of = |operand: &Operand| current.space().reachable(operand.address);
        if let Some(bend) = instruction.bent(registers, alias_of) {
            let (thread, tracer) = current.thread_and_tracer();
            thread.set_registers(bend.registers);
            let stop = thread.single_step(tracer)?;
            let after =
                if stop.is_some() { registers } else { bend.straighten(thread.registers()) };
            thread.set_registers(after);
            // The stop is taken in from the real thread.
            return stop.map_or(Ok(()), |_| registers.give_to(thread.tracee())).map(|()| stop);
        }
    }
    aliasing::set_open(current, true)?;
    let (thread, tracer) = current.thread_and_tracer();
    thread.single_step_undisturbed(tracer)?;
    aliasing::set_open(current, false).map(|()| None)
}

fn contents(current: &Current<'_>, operand: &Operand) -> Option<Vec<u8>> {
    let mut bytes = vec![0; WIDEST.min(operand.size) as usize];
    current.memory().read_some(operand.address, &mut bytes).ok().map(|_| bytes)
}
