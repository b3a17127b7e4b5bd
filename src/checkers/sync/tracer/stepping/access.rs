//! Lets one access to watched memory through.

use nix::libc::PROT_WRITE;

use super::recording::Done;
use super::{aliasing, exclusive, naming, patching, private_access, protection};
use crate::checkers::os::tracing::tracer::Stop;
use crate::checkers::sync::arch::{Exclusive, Instruction, Operand};
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::Location;
use crate::checkers::sync::model::trace::Direction;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::tasks::task::Next;

/// The widest operand of an ordinary instruction.
const WIDEST: u64 = 64;
/// Nothing can race before the first fork, so beyond this many entries it is not worth watching.
const LONG_SETUP: usize = 300;

/// Whether the task's fault at `address` comes from the protection that we have set.
pub fn is_our_fault(current: &Current<'_>, address: u64) -> bool {
    let is_shared = current.space().mapping(address).is_some() && !current.space().is_open();
    is_shared || current.task().thread().page_cache().real().forbidden().contains(&address)
}

/// The task stands at an instruction that uses `address`, which is watched.
pub fn arrive(current: &mut Current<'_>, address: u64) -> nix::Result<()> {
    let Some(at) = current.space().location(address) else {
        return private_access::arrive(current, address);
    };
    let operands = current
        .memory()
        .instruction()
        .map_or(Vec::new(), |it| current.memory().watched_operands(&it));
    let writes = operands.iter().any(|operand| operand.direction != Direction::Read);
    naming::name_memory(current, at.memory);
    if writes
        && current.space().mapping(address).is_some_and(|it| it.protection & PROT_WRITE as u64 == 0)
    {
        current.tell(Fact::WritesReadOnly(at.memory));
    }

    current.hold_before(Next::Access { address, at, writes });
    Ok(())
}

/// Gives the stop that came instead of the instruction's end, if one did.
pub fn perform(
    current: &mut Current<'_>,
    address: u64,
    is_step: bool,
) -> nix::Result<Option<Stop>> {
    let (instruction, registers) = (current.memory().instruction()?, current.registers());
    let look = (current.task().whereabouts().instruction, address);
    let is_in_library = current.site().is_in_library;
    current.hold_before(Next::Run(0));
    // We would have done the store of a pair together with its load.
    let is_shared = current.space().mapping(address).is_some();
    if (is_shared && !instruction.explains_fault(registers, address))
        || instruction.exclusive() == Some(Exclusive::Store)
    {
        exclusive::refuse(current);
        return Ok(None);
    }
    if let Some((after, operands)) = instruction.fill(registers, &mut current.memory()) {
        current.thread().set_registers(after);
        let continues = !is_step || current.task_mut().note_access(look, is_in_library);
        let kind = current.site().kind;
        operands.iter().for_each(|it| {
            let kind = kind.of_access(it.direction, false);
            current.touch(it.bytes(), it.direction, kind, continues);
            current.touch_private(it.bytes(), it.direction, kind, continues);
        });
        if is_step {
            current.tasks_mut().note_progress();
        }
        return Ok(None);
    }

    // An update of a stale copy would undo what a process outside the run has done since.
    let is_named = |at: Location| current.watched().has_a_name(at.memory);
    if instruction.is_locked() && current.space().location(address).is_some_and(is_named) {
        current.watched().forget_contents();
    }
    let operands = current.memory().watched_operands(&instruction);
    let mut recorded = operands.clone();
    recorded.retain(|it| {
        current.space().parts(it.bytes()).next().is_some()
            || current.records_private(it.address, it.direction)
    });
    let main = recorded.iter().find(|it| it.direction != Direction::Read).or(recorded.first());
    let before = main.and_then(|it| contents(current, it));
    if let Some(stop) = let_through(current, &instruction, &operands, address)? {
        return Ok(Some(stop));
    }
    current.task_mut().leave_breakpoint();
    let after = main.and_then(|it| contents(current, it));
    let continues = !is_step || current.task_mut().note_access(look, is_in_library);
    let arguments = registers.call_arguments();
    let operands = recorded;
    Done { instruction, arguments, address, operands, before, after, continues, is_step }
        .record(current);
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
    if instruction.exclusive().is_some() && patching::lifted(current, exclusive::perform)? {
        return Ok(None);
    }
    let (shared, private): (Vec<Operand>, Vec<Operand>) =
        operands.iter().partition(|it| current.space().parts(it.bytes()).next().is_some());
    let is_shared = current.space().mapping(address).is_some();
    if !is_shared && shared.is_empty() {
        if (instruction.is_plain_load() || current.may_be_emulated()?)
            && current.emulate(instruction)
        {
            return Ok(None);
        }
        protection::open_pages(current, &(address..address + 1))?;
        private.iter().try_for_each(|it| protection::open_pages(current, &it.bytes()))?;
        return single_step(current);
    }
    private.iter().try_for_each(|it| protection::open_pages(current, &it.bytes()))?;
    let (registers, space) = (current.registers(), current.space());
    // An operand that runs over the edge of its mapping would run over that of the alias.
    let lies_within = |operand: &Operand| {
        space.mapping(operand.address).is_some_and(|it| operand.bytes().end <= it.addresses.end)
    };
    if operands.iter().any(|it| it.bytes().contains(&address)) && shared.iter().all(lies_within) {
        if (instruction.is_plain_load() || current.may_be_emulated()?)
            && current.emulate(instruction)
        {
            return Ok(None);
        }
        let alias_of = |operand: &Operand| current.space().reachable(operand.address);
        if let Some(bend) = instruction.bent(registers, alias_of) {
            current.thread().set_registers(bend.registers);
            let stop = single_step(current)?;
            let thread = current.thread();
            let after =
                if stop.is_some() { registers } else { bend.straighten(thread.registers()) };
            thread.set_registers(after);
            // The stop is taken in from the real thread.
            return stop.map_or(Ok(()), |_| registers.give_to(thread.tracee())).map(|()| stop);
        }
    }
    protection::open_shared(current)?;
    let stop = single_step(current)?;
    // A call of ours would lose the signal that has come, so the memory then stays open.
    if stop.is_none() {
        protection::close_shared(current)?;
    }
    Ok(stop)
}

fn single_step(current: &mut Current<'_>) -> nix::Result<Option<Stop>> {
    patching::lifted(current, |current| {
        let (thread, tracer) = current.thread_and_tracer();
        thread.single_step(tracer)
    })
}

fn contents(current: &Current<'_>, operand: &Operand) -> Option<Vec<u8>> {
    let mut bytes = vec![0; WIDEST.min(operand.size) as usize];
    current.memory().read_some(operand.address, &mut bytes).ok().map(|_| bytes)
}
