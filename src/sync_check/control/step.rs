//! One step of one task: what it was about to do, and then its own code up to its next step.

use nix::libc;

use super::calls::{kinds, signals};
use super::clock::STEP_TIME;
use super::fingerprint::fingerprint;
use super::spin::{self, Outcome, SLICE};
use super::task::{LONGEST_UNBROKEN_CALL, Next, State};
use super::world::{Stirred, World};
use super::{access, call, life};
use crate::os::tracing::tracer::Stop;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Channel, Manner, Note};
use crate::sync_check::x86::registers::Registers;

/// So that a loop of calls that are no steps still lets the others go.
const MOST_STOPS: usize = 256;

/// Does nothing unless the task is ready.
pub fn step(world: &mut World<'_>, id: TaskId) {
    if !world.tasks.get(&id).is_some_and(|task| matches!(task.state, State::Ready(_))) {
        return;
    }
    world.clock.pass(STEP_TIME);
    world.process_of(id).cpu_time += STEP_TIME;
    let task = world.task(id);
    task.clock_grace = task.clock_grace.saturating_sub(1);
    // Whatever fails here fails because the task has been killed.
    if advance(world, id).is_err() && world.tasks.contains_key(&id) {
        life::await_death(world, id);
    }
    // What one thread does may end another's loop.
    let Some(process) =
        world.tasks.get(&id).filter(|task| task.state != State::Spinning).map(|task| task.process)
    else {
        return;
    };
    for task in world
        .tasks
        .values_mut()
        .filter(|task| task.process == process && task.state == State::Spinning)
    {
        task.state = State::Ready(Next::Respin);
    }
}

fn advance(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    for stops in 1.. {
        let Some(State::Ready(next)) = world.tasks.get(&id).map(|task| task.state) else { break };
        let (tracee, registers) = (world.tasks[&id].tracee, world.tasks[&id].registers);
        let mut stop = None;
        match next {
            Next::Call | Next::Access(_)
                if stops > 1 && (stops >= MOST_STOPS || !is_same_step(world, id, next)) =>
            {
                note_look(world, id, next);
                break;
            }
            Next::Call => call::perform(world, id)?,
            Next::Return(result) => call::come_back(world, id, registers.with_result(result))?,
            Next::BreakOff => call::break_off(world, id)?,
            Next::FinishCall => tracee.resume(0).and_then(|()| call::follow(world, id))?,
            Next::Access(address) => {
                world.task(id).state = State::Ready(Next::Run(0));
                stop = access::perform(world, id, address)?;
            }
            Next::Respin => match spin::try_for_loop(&mut world.tracer, tracee)? {
                Some(Outcome::Stopped(reached)) => stop = Some(reached),
                Some(_) => world.task(id).state = State::Spinning,
                None => world.task(id).state = State::Ready(Next::Run(0)),
            },
            Next::Run(signal) => {
                tracee.resume(signal)?;
                match spin::await_stop(&mut world.tracer, tracee)? {
                    Outcome::Stopped(reached) => stop = Some(reached),
                    outcome => return hold(world, id, &outcome),
                }
            }
        }
        if let Some(stop) = stop {
            arrive(world, id, stop)?;
        }
        if world.surprise.is_some() {
            break;
        }
    }
    Ok(())
}

/// A call of a library is one step, so that its inner order does not use up the runs.
fn is_same_step(world: &World<'_>, id: TaskId, next: Next) -> bool {
    let task = &world.tasks[&id];
    let (so_far, instruction) = (&task.library_call, task.registers.instruction());
    let goes_on =
        world.site(id).is_in_library && (1..=LONGEST_UNBROKEN_CALL).contains(&so_far.len());
    match next {
        Next::Access(address) => {
            goes_on && so_far[0].0 != instruction && !so_far.contains(&(instruction, address))
        }
        _ => {
            (goes_on && world.site(id).manner == Manner::Primitive)
                || task.registers.call_number().is_some_and(kinds::is_private)
        }
    }
}

fn note_look(world: &mut World<'_>, id: TaskId, next: Next) {
    let task = &world.tasks[&id];
    let (tracee, (stack, caller)) = (task.tracee, task.whereabouts.caller);
    let subject = if let Next::Access(address) = next { address } else { stack };
    let look = (task.registers.instruction() ^ caller.rotate_left(32), subject);
    world.looping(id).note_look(look, || fingerprint(tracee));
}

/// The task has run for long with no step.
fn hold(world: &mut World<'_>, id: TaskId, outcome: &Outcome) -> nix::Result<()> {
    world.locate(id, Registers::of(world.tasks[&id].tracee)?);
    if matches!(outcome, Outcome::Spins) && !world.counts_cpu_time {
        world.task(id).state = State::Spinning;
        world.note(id, Note::Spins);
        return Ok(());
    }
    if matches!(outcome, Outcome::UsedItsSlice) {
        world.clock.pass(SLICE);
        world.process_of(id).cpu_time += SLICE;
    }
    world.task(id).state = State::Ready(Next::Run(0));
    world.looping(id).note_look((0, 0), || None);
    Ok(())
}

fn arrive(world: &mut World<'_>, id: TaskId, stop: Stop) -> nix::Result<()> {
    let (tracee, process) = (world.tasks[&id].tracee, world.tasks[&id].process);
    if let Stop::Ended(status) = stop {
        life::death(world, id, status);
        return Ok(());
    }
    world.locate(id, Registers::of(tracee)?);
    world.task(id).state = match stop {
        Stop::Call => State::Ready(Next::Call),
        Stop::Signal(signal) => {
            let address = if signal == libc::SIGSEGV { tracee.forbidden_address()? } else { None };
            match address.filter(|&address| world.space(id).mapping(address).is_some()) {
                Some(address) => State::Ready(Next::Access(address)),
                None => {
                    take_signal(world, id, signal);
                    State::Ready(Next::Run(signal))
                }
            }
        }
        Stop::JobControl => {
            let parent =
                world.process_of(id).parent.map(|parent| Channel::Signal(parent, libc::SIGCHLD));
            world.release(id, parent.into_iter().chain([Channel::Life(process)]));
            world.note(id, Note::Blocks);
            world.stir(Stirred::Signals);
            State::Stopped
        }
        _ => State::Ready(Next::Run(0)),
    };
    Ok(())
}

/// Only a handler can tell that a signal has come, so an ignored one orders nothing.
fn take_signal(world: &mut World<'_>, id: TaskId, signal: i32) {
    let (tracee, process) = (world.tasks[&id].tracee, world.tasks[&id].process);
    if signals::dispositions(tracee).handled.contains(signal) {
        let parent = world.process_of(id).parent;
        let dead_parent = parent.filter(|parent| world.processes[parent.index()].status.is_some());
        world.acquire(
            id,
            dead_parent.map(Channel::Life).into_iter().chain([Channel::Signal(process, signal)]),
        );
        world.note(id, Note::Handles { signal });
        world.task(id).kept_deadline = None;
        world.progress += 1;
    }
}
