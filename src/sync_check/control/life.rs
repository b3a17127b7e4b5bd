//! The births and deaths of threads and processes.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use nix::libc;
use rand::Rng;
use syscalls::Sysno;

use super::calls::futex;
use super::clock::TimerId;
use super::memory::Space;
use super::task::{Call, Next, Process, SpaceId, State, Task};
use super::world::{Stirred, Surprise, World};
use crate::os::tracing::tracee::Tracee;
use crate::os::tracing::tracer::Stop;
use crate::sync_check::code::stacks::Whereabouts;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Channel, Note, ProcessId};
use crate::sync_check::x86::registers::Registers;
use crate::sync_check::x86::startup::make_repeatable;

const CRASHES: [i32; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGFPE, libc::SIGILL];

/// The first process, which is stopped after its `exec`.
pub fn begin(world: &mut World<'_>, tracee: Tracee) -> nix::Result<()> {
    let process = add_process(world, tracee, None, SpaceId(0));
    let id =
        add_task(world, Task::new(tracee, process, Registers::of(tracee)?, Whereabouts::default()));
    enter_program(world, id)
}

/// The task's `fork` or `clone` has made a thread. Returns that thread's process.
pub fn birth(world: &mut World<'_>, id: TaskId, call: &Call) -> nix::Result<ProcessId> {
    let (parent, whereabouts) = (world.tasks[&id].tracee, world.tasks[&id].whereabouts);
    let tracee = parent.event_subject()?;
    let flags = match call.number {
        Sysno::clone => call.int(0),
        Sysno::clone3 => world.read(id, call.arguments[0]).map(|[flags]| flags as i32)?,
        Sysno::vfork => libc::CLONE_VM,
        _ => 0,
    };
    let (forker, mut space) = (world.tasks[&id].actor(), world.process_of(id).space);
    let mut process = forker.process;
    if flags & libc::CLONE_VM == 0 {
        world.spaces.push(world.spaces[space.0].clone());
        space = SpaceId(world.spaces.len() - 1);
    }
    if flags & libc::CLONE_THREAD == 0 {
        process = add_process(world, tracee, Some(forker.process), space);
        world.note(id, Note::Starts(process));
        world.release(id, [Channel::Life(process)]);
    }
    if let Some(stdout) =
        world.stacks.stdout(&world.space(id).code).filter(|_| flags & libc::CLONE_VM == 0)
    {
        world.buffers.fork(forker, parent, stdout, process);
    }
    // One that is killed at birth is found dead like any other.
    _ = world.tracer.expect(tracee);
    let child =
        add_task(world, Task::new(tracee, process, world.tasks[&id].registers, whereabouts));
    world.acquire(child, [Channel::Life(process)]);
    Ok(process)
}

/// The task has replaced its program, and is now its process's only thread, with the id `tracee`.
pub fn exec(world: &mut World<'_>, id: TaskId, tracee: Tracee) -> nix::Result<()> {
    let process = world.tasks[&id].process;
    world.tasks.retain(|&other, task| other == id || task.process != process);
    world.task(id).tracee = tracee;
    leave_program(world, id);
    world
        .clock
        .timers
        .retain(|timer| timer.owner != process || !matches!(timer.id, TimerId::Posix(_)));
    enter_program(world, id)
}

/// Waits for a task that has been killed, or is on its way out.
pub fn await_death(world: &mut World<'_>, id: TaskId) {
    let tracee = world.tasks[&id].tracee;
    loop {
        match world.tracer.wait(tracee) {
            Some(Stop::Ended(status)) => return death(world, id, status),
            Some(_) => _ = tracee.resume(0),
            // If it is stopped after all, it is in a state that we cannot go on from.
            None if Registers::of(tracee).is_ok() => tracee.signal(libc::SIGKILL),
            None => {}
        }
    }
}

pub fn death(world: &mut World<'_>, id: TaskId, status: ExitStatus) {
    let actor = world.tasks[&id].actor();
    if let Some(signal) = status.signal().filter(|signal| CRASHES.contains(signal)) {
        world.surprise.get_or_insert(Surprise::Crash(actor, signal));
    }
    world.drain_output(id);
    futex::bury(world, id);
    if world.tasks[&id].tracee == world.processes[actor.process.index()].leader {
        let process = world.process_of(id);
        process.status = Some(status);
        let mut released = std::mem::take(&mut process.undone);
        released.extend(process.parent.into_iter().flat_map(|parent| {
            [Channel::ChildrenOf(parent), Channel::Signal(parent, libc::SIGCHLD)]
        }));
        let note = status.code().map(|status| Note::Exits { status });
        world.note(id, note.unwrap_or(Note::Dies { signal: status.signal().unwrap_or(0) }));
        world.release(id, released);
        leave_program(world, id);
        world.clock.timers.retain(|timer| timer.owner != actor.process);
        world.tasks.retain(|_, task| task.process != actor.process);
    }
    world.tasks.remove(&id);
    world.progress += 1;
    world.stir(Stirred::Signals);
}

/// What an `exec` and an end have in common.
fn leave_program(world: &mut World<'_>, id: TaskId) {
    let process = world.tasks[&id].process;
    world.release(id, [Channel::Life(process), Channel::AnyClose, Channel::AnyFile]);
    world.buffers.forget(process);
    let parent = world.tasks.iter().find(|(_, task)| task.state == State::InVfork(process));
    if let Some((&parent, _)) = parent {
        world.task(parent).state = State::Ready(Next::FinishCall);
        world.acquire(parent, [Channel::Life(process)]);
    }
}

fn enter_program(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    world.process_of(id).space = SpaceId(world.spaces.len());
    world.spaces.push(Space::default());
    let tracee = world.tasks[&id].tracee;
    let registers = Registers::of(tracee)?;
    if !registers.is_64_bit() {
        world.surprise = Some(Surprise::Not64Bit);
        return Ok(());
    }
    make_repeatable(tracee, &registers, [(); 2].map(|()| world.random.next_u64()))
}

fn add_process(
    world: &mut World<'_>,
    leader: Tracee,
    parent: Option<ProcessId>,
    space: SpaceId,
) -> ProcessId {
    let (undone, robust_mutexes) = (Vec::new(), Vec::new());
    let cpu_time = Duration::ZERO;
    world.processes.push(Process {
        leader,
        parent,
        space,
        status: None,
        cpu_time,
        undone,
        robust_mutexes,
    });
    ProcessId(world.processes.len() as u16 - 1)
}

fn add_task(world: &mut World<'_>, task: Task) -> TaskId {
    let id = TaskId(world.births);
    world.births += 1;
    world.tasks.insert(id, task);
    id
}
