//! An exclusive load and its store, which fails if the thread has stopped in between, and so would
//! fail for ever. Only one thread runs, so we do both in the tracer, and step what lies between.

use nix::libc::SIGSEGV;

use crate::checkers::os::tracing::tracee::Origin;
use crate::checkers::sync::arch::{Exclusive, Instruction, leads_to_exclusive_store};
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::journal::AbortReason;
use crate::checkers::sync::tracer::state::tasks::task::Next;

/// No loop lies between the two.
const MOST_STEPS: usize = 64;

/// The task stands at the load. Takes it past the store, or to where it has given that up. False
/// if nothing was done, since the load is going to fault.
pub fn perform(current: &mut Current<'_>) -> nix::Result<bool> {
    let load = current.memory().instruction()?;
    if !current.emulate(&load) {
        return Ok(false);
    }
    for count in 0..MOST_STEPS {
        let (instruction, page_cache) =
            (current.memory().instruction()?, current.task().thread().page_cache());
        let address = current.registers().instruction();
        let may_store = leads_to_exclusive_store(address, |it| page_cache.instruction(it));
        if instruction.exclusive() == Some(Exclusive::Store) {
            if !current.emulate(&instruction) {
                fault(current, &instruction);
            }
            return Ok(true);
        } else if !may_store && count > 0 {
            return Ok(true);
        } else if !may_store || !current.memory().watched_operands(&instruction).is_empty() {
            break;
        }
        let (thread, tracer) = current.thread_and_tracer();
        thread.single_step_undisturbed(tracer)?;
    }
    refuse(current);
    Ok(true)
}

/// Ends the check, since the task's instruction would do something that we cannot see.
pub fn refuse(current: &mut Current<'_>) {
    let site = current.task().actor().site;
    current.journal_mut().abort_run(AbortReason::UnknownInstruction(site));
}

/// The processor would fail the store before it found that the memory is read-only.
fn fault(current: &mut Current<'_>, store: &Instruction) {
    let operands = store.operands(current.registers());
    operands.iter().for_each(|it| current.tell(Fact::Faults(it.address)));
    current.task_mut().note_signal(SIGSEGV, Origin::Fault);
    current.hold_before(Next::Run(SIGSEGV));
}
