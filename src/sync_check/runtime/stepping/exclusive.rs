//! An exclusive load and its store, which fails if the thread has stopped in between, and so would
//! fail for ever. Only one thread runs, so we do both in the tracer, and step what lies between.

use nix::libc::SIGSEGV;

use crate::os::tracing::tracee::Origin;
use crate::sync_check::arch::emulation::Bus;
use crate::sync_check::arch::{Exclusive, Instruction, leads_to_exclusive_store};
use crate::sync_check::model::fact::Fact;
use crate::sync_check::runtime::state::current::Current;
use crate::sync_check::runtime::state::journal::Surprise;
use crate::sync_check::runtime::state::task::Next;

/// No loop lies between the two.
const MOST_STEPS: usize = 64;

/// The task stands at the load. Takes it past the store, or to where it has given that up. False
/// if nothing was done, since the load is going to fault.
pub fn perform(current: &mut Current<'_>) -> nix::Result<bool> {
    if !emulate(current)? {
        return Ok(false);
    }
    for count in 0..MOST_STEPS {
        let (instruction, mirror) = (current.instruction()?, current.task().thread().mirror());
        let address = current.registers().instruction();
        let may_store = leads_to_exclusive_store(address, |it| mirror.instruction(it));
        if instruction.exclusive() == Some(Exclusive::Store) {
            if !emulate(current)? {
                fault(current, &instruction);
            }
            return Ok(true);
        } else if !may_store && count > 0 {
            return Ok(true);
        } else if !may_store || touches_shared_memory(current, &instruction) {
            break;
        }
        let (thread, tracer) = current.thread_and_tracer();
        thread.single_step_undisturbed(tracer)?;
    }
    refuse(current);
    Ok(true)
}

/// Does the one half at which the task stands. False if its memory does not allow that.
pub fn emulate(current: &mut Current<'_>) -> nix::Result<bool> {
    let after = current.instruction()?.emulate(current.registers(), &mut Anywhere(current));
    Ok(after.map(|after| current.thread().set_registers(after)).is_some())
}

/// Ends the check, since the task's instruction would do something that we cannot see.
pub fn refuse(current: &mut Current<'_>) {
    let site = current.task().actor().site;
    current.machine.journal.note_surprise(Surprise::UnknownInstruction(site));
}

pub fn touches_shared_memory(current: &Current<'_>, instruction: &Instruction) -> bool {
    let operands = instruction.operands(current.registers());
    operands.iter().any(|it| current.space().parts(it.bytes()).next().is_some())
}

/// The processor would fail the store before it found that the memory is read-only.
fn fault(current: &mut Current<'_>, store: &Instruction) {
    let operands = store.operands(current.registers());
    operands.iter().for_each(|it| current.tell(Fact::Faults(it.address)));
    current.task_mut().note_signal(SIGSEGV, Origin::Fault);
    current.hold_before(Next::Run(SIGSEGV));
}

/// All of a task's memory, shared or not.
struct Anywhere<'a, 'machine>(&'a Current<'machine>);

impl Bus for Anywhere<'_, '_> {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        (self.0.read_some(address, bytes) == Ok(bytes.len())).then_some(())
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.0.write_bytes(address, bytes).ok()
    }
}
