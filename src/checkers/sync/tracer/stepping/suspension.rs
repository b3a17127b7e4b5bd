//! Lets a call of a library, or a long loop, run at full speed with private memory open.
//!
//! A loop may use atomics meanwhile, and so is taken to synchronise with all that is atomic and
//! with every other such loop. That can hide a race, but never invents one.

use super::patching;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::record::Caveat;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::tasks::task::State;
use crate::checkers::sync::tracer::state::tasks::tracking::Suspension;

/// Stops watching the task until its call of a library returns. False if it may not return.
pub fn for_call(current: &mut Current<'_>) -> nix::Result<bool> {
    let depth = current.site().resumes_in;
    let Some(way_back) = depth.and_then(|it| current.stack().way_back_to(it)) else {
        return Ok(false);
    };
    until_return(current, way_back, current.task().whereabouts().caller).map(|()| true)
}

pub fn until_return(
    current: &mut Current<'_>,
    way_back: (u64, u64),
    caller: (u64, u64),
) -> nix::Result<()> {
    current
        .task_mut()
        .tracking_mut()
        .suspension
        .get_or_insert(Suspension::Call { way_back, caller });
    patching::set(current, way_back.0, None)
}

/// Stops watching the task until it leaves the loop that is `level` loops outside its innermost.
/// If it is in no such loop, that lasts until its next step.
pub fn for_loop(current: &mut Current<'_>, level: usize) -> nix::Result<()> {
    let exits = current.stack().loop_exits().into_iter().nth(level).unwrap_or_default();
    remove_idle_breakpoints(current)?;
    exits.iter().try_for_each(|&it| patching::set(current, it, None))?;
    current.task_mut().tracking_mut().suspension = Some(Suspension::Loop { exits });
    note_sampling(current);
    current.acquire([Object::Unwatched(current.process()), Object::Atomics]);
    Ok(())
}

/// The task stands at a breakpoint, which may be where its suspension ends.
pub fn at_breakpoint(current: &mut Current<'_>) -> nix::Result<()> {
    let (address, stack) = (current.registers().instruction(), current.registers().stack());
    match &current.task().tracking().suspension {
        Some(Suspension::Call { way_back, .. }) if *way_back == (address, stack) => {
            current.task_mut().tracking_mut().suspension = None;
            Ok(())
        }
        Some(Suspension::Loop { exits }) if exits.contains(&address) => end_loop(current),
        _ => Ok(()),
    }
}

/// The program's code at `caller` makes a call. If that is not the call that was let run, the
/// library has called back or thrown, and the program has run unwatched.
pub fn at_call(current: &mut Current<'_>, caller: (u64, u64)) {
    let suspension = &mut current.task_mut().tracking_mut().suspension;
    let is_left =
        |it: &mut Suspension| matches!(it, Suspension::Call { caller: it, .. } if *it != caller);
    if suspension.take_if(is_left).is_some() {
        let unwatched = Object::Unwatched(current.process());
        note_sampling(current);
        current.acquire([unwatched, Object::Atomics]);
        current.release([unwatched]);
    }
}

/// A signal's handler is about to run, or an exception is thrown.
pub fn interrupt(current: &mut Current<'_>) -> nix::Result<()> {
    end_loop(current)?;
    current.task_mut().tracking_mut().suspension = None;
    Ok(())
}

/// Watches the task again, if it was in a loop that was let run.
pub fn end_loop(current: &mut Current<'_>) -> nix::Result<()> {
    let suspension = &mut current.task_mut().tracking_mut().suspension;
    if suspension.take_if(|it| matches!(it, Suspension::Loop { .. })).is_none() {
        return Ok(());
    }
    current.release([Object::Unwatched(current.process())]);
    if current.task().state() != State::Spinning {
        current.tasks_mut().note_progress();
    }
    remove_idle_breakpoints(current)
}

/// Removes those at the exits of loops, and those to which no call is going to return.
fn remove_idle_breakpoints(current: &mut Current<'_>) -> nix::Result<()> {
    let mut idle = current.space().breakpoints().inside_functions();
    for task in current.tasks().all().filter(|it| it.space() == current.task().space()) {
        idle.retain(|&address| {
            !task.unfinished_calls().iter().any(|it| it.way_back.0 == address)
                && !matches!(task.tracking().suspension, Some(Suspension::Call { way_back, .. }) if way_back.0 == address)
        });
    }
    idle.into_iter().try_for_each(|it| patching::unset(current, it))
}

fn note_sampling(current: &mut Current<'_>) {
    current.journal_mut().add_caveat(Caveat::Sampled);
    current.doubt(Incompleteness::UnwatchedMemory);
}
