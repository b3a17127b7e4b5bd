//! Decides what an access to watched private memory is: a step, an entry in the trace, or nothing.

use super::{naming, protection, suspension};
use crate::checkers::sync::arch::{Instruction, Operand, RUNS_AHEAD};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::model::program::Role;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::model::trace::{AccessKind, Direction};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::effects::locks::object_of;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::files::buffers::BUFFER_BASE;
use crate::checkers::sync::tracer::state::tasks::task::Next;
use crate::checkers::sync::tracer::state::tasks::tracking::{
    COST_OF_A_CALL, COST_OF_A_STEP, COST_OF_A_VECTOR_STEP,
};

/// The task stands at an instruction that uses `address`, which is private and watched.
pub fn arrive(current: &mut Current<'_>, address: u64) -> nix::Result<()> {
    current.hold_before(Next::Run(0));
    let here = address..address + 1;
    if current.task().tracking().suspension.is_some() {
        return protection::open_private(current, &here);
    }
    let is_left_alone = is_left_alone(current, address);
    if (is_left_alone || is_slot(current, address))
        && let Some(level) = spend(current, COST_OF_A_CALL)
    {
        return suspension::for_loop(current, level);
    } else if is_left_alone && suspension::for_call(current)? {
        // The tracer may well do the whole call, and then no page need be opened.
        return if RUNS_AHEAD { Ok(()) } else { protection::open_private(current, &here) };
    }
    let instruction = current.memory().instruction()?;
    let mut operands = current.memory().watched_operands(&instruction);
    if operands.iter().any(|it| writes_to_a_stream(current, it)) {
        current.doubt(Incompleteness::UnseenOutput);
    }
    operands.retain(|it| current.records_private(it.address, it.direction));
    let step = operands.iter().find(|it| is_step(current, &instruction, it)).copied();
    if let Some(level) = spend(current, cost_of_access(current, &instruction, step.is_some())) {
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
    let (is_left_alone, may_miss) = match role {
        Role::Program | Role::Copying => (false, false),
        _ if !has_threads => {
            let is_handlers = !is_slot(current, address);
            (is_handlers, is_handlers)
        }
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

/// Whether a search has met output into a `FILE` or a string stream that threads could share. Such
/// a call is no step. What goes to stdout conflicts with nothing, by the terms of a proof.
fn writes_to_a_stream(current: &Current<'_>, operand: &Operand) -> bool {
    let is_in_stdout = |file: u64| {
        let buffer = current.memory().read(file + BUFFER_BASE);
        buffer.is_ok_and(|[start, end]| (start..end).contains(&operand.address))
    };
    current.search().is_some()
        && current.site().role == Role::Printing
        && operand.direction != Direction::Read
        && current.space().private().is_of_concern(operand.address)
        && !current.is_in_library_frame(operand.address)
        && !current.symbols().stdout(current.space().code()).is_some_and(is_in_stdout)
}

/// A call of a library passes through a slot among the globals, and may need nothing else there.
fn is_slot(current: &Current<'_>, address: u64) -> bool {
    let private = current.space().private();
    private.segment(address) == Some(Segment::Globals)
        && !private.is_of_concern(address)
        && current.site().role != Role::Program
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

/// Roughly the time that it takes to let the access through.
fn cost_of_access(current: &Current<'_>, instruction: &Instruction, is_step: bool) -> u32 {
    let site = current.site();
    match site.role {
        // How far these are watched depends on the trace level, which must not change the schedule.
        Role::Printing | Role::Other if site.resumes_in.is_some() => 0,
        // A loop that seems to wait for another thread is left to the scheduler for longer.
        _ if !is_step || current.task().looping().is_polling() => 1,
        _ if instruction.uses_vectors() => COST_OF_A_VECTOR_STEP,
        _ => COST_OF_A_STEP,
    }
}

/// Gives which loop to let run, if watching the task has become too slow.
fn spend(current: &mut Current<'_>, cost: u32) -> Option<usize> {
    let is_waiting = current.task().looping().is_cycling();
    if is_waiting || cost == 0 { None } else { current.task_mut().tracking_mut().spend(cost) }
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
