//! Decides what an access to watched private memory is: a step, an entry in the trace, or nothing.

use super::{naming, protection, suspension};
use crate::checkers::sync::arch::{Instruction, Operand, RUNS_AHEAD};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::model::program::Role;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::model::trace::{AccessKind, Direction};
use crate::checkers::sync::tracer::effects::locks::object_of;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::tasks::task::Next;
use crate::checkers::sync::tracer::state::tasks::watch::COST_OF_A_STEP;

/// The task stands at an instruction that uses `address`, which is private and watched.
pub fn arrive(current: &mut Current<'_>, address: u64) -> nix::Result<()> {
    current.hold_before(Next::Run(0));
    let here = address..address + 1;
    if current.task().watch().suspension.is_some() {
        return protection::open_private(current, &here);
    } else if is_left_alone(current, address) && suspension::for_call(current)? {
        // The tracer may well do the whole call, and then no page need be opened.
        return if RUNS_AHEAD { Ok(()) } else { protection::open_private(current, &here) };
    }
    let instruction = current.memory().instruction()?;
    let mut operands = current.memory().watched_operands(&instruction);
    operands.retain(|it| current.records_private(it.address, it.direction));
    let step = operands.iter().find(|it| is_step(current, &instruction, it)).copied();
    if let Some(level) = spend(current, step.is_some()) {
        return suspension::for_loop(current, level);
    }
    for operand in &operands {
        naming::name_private(current, operand.address);
        follow_cancellation(current);
    }
    let writes = operands.iter().any(|it| it.direction != Direction::Read);
    let next = match step.and_then(|it| Some((it.address, current.location(it.address)?))) {
        Some((address, at)) => Next::Access { address, at, writes },
        None => Next::InnerAccess(address),
    };
    current.hold_before(next);
    Ok(())
}

/// Whether the library call that the task is in need not be watched any further.
fn is_left_alone(current: &mut Current<'_>, address: u64) -> bool {
    let (private, role) = (current.space().private(), current.site().role);
    let (has_threads, segment) = (private.has_threads(), private.segment(address));
    // A call passes through a slot among the globals, and may need nothing else there.
    let is_slot = segment == Some(Segment::Globals) && !private.is_of_concern(address);
    let (is_left_alone, may_miss) = match role {
        Role::Program | Role::Copying => (false, false),
        _ if !has_threads => (!is_slot, false),
        Role::Internal => (true, false),
        Role::Synchronising => (false, !current.site().calls("cxa_guard")),
        Role::Printing | Role::Other if !current.watched_mut().spend_on_library() => (true, true),
        Role::Printing => (false, false),
        Role::Other => (false, segment == Some(Segment::Heap)),
    };
    if may_miss {
        current.doubt(Incompleteness::UnwatchedMemory);
    }
    is_left_alone
}

/// A thread's use of its own stack is recorded, so its races are found, but it is too frequent to
/// be a step. An atomic operation there is one, since it has no race to show for a wrong order.
fn is_step(current: &mut Current<'_>, instruction: &Instruction, operand: &Operand) -> bool {
    let site = current.site();
    if !matches!(site.role, Role::Program | Role::Copying) {
        return false;
    } else if current.space().private().segment(operand.address) != Some(Segment::Stack(current.id))
    {
        return true;
    }
    let is_plain = site.kind == AccessKind::Plain && !instruction.is_atomic();
    let is_callers =
        !site.is_in_library || operand.address >= current.task().whereabouts().caller.0;
    match is_plain {
        true => {
            operand.direction == Direction::Read
                && !site.is_in_library
                && naming::is_atomic_local(current, operand.address)
        }
        false => is_callers,
    }
}

/// Gives which loop to let run, if watching the task has become too slow.
fn spend(current: &mut Current<'_>, is_step: bool) -> Option<usize> {
    let (looping, site) = (current.task().looping(), current.site());
    // How far these are watched depends on the trace level, which must not change the schedule.
    let is_optional =
        matches!(site.role, Role::Printing | Role::Other) && site.resumes_in.is_some();
    let cost = match is_step {
        _ if is_optional || looping.is_cycling() => return None,
        true if !looping.is_polling() => COST_OF_A_STEP,
        _ => 1,
    };
    current.task_mut().watch_mut().spend(cost)
}

/// A thread that is cancelled in a wait on a condition gets its mutex back, and runs its clean-up
/// handlers, though the call never returns.
fn follow_cancellation(current: &mut Current<'_>) {
    let calls = current.task().unfinished_calls().iter();
    let waits = calls.filter(|it| it.function.purpose == Purpose::Await);
    let mutexes =
        Vec::from_iter(waits.map(|it| object_of(current, current.lock_at(it.arguments[1]))));
    current.acquire(mutexes);
}
