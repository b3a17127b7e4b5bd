//! One system call, from the stop on its way in to the stop on its way out.

use std::fs;
use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::unistd::Pid;
use rand::Rng;
use syscalls::Sysno;

use super::calls::kinds::{
    self, ERESTART_RESTARTBLOCK, ERESTARTNOHAND, ERESTARTSYS, Effect, failure,
};
use super::calls::{
    futex, mappings, objects, ordering, pointers, signals, timeouts, timers, virtual_time,
};
use super::life;
use super::record::Caveat;
use super::sleepers::{is_at_rest, kernel_state};
use super::task::{Call, Next, State};
use super::world::{Stirred, World};
use crate::os::tracing::tracer::Stop;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Channel, Note};
use crate::sync_check::x86::registers::Registers;

/// How soon, and how late at most, a call that has not come back is looked at.
const FIRST_LOOK: Duration = Duration::from_micros(50);
const LAST_LOOK: Duration = Duration::from_millis(3);
/// A call that is neither back nor asleep after so many looks is taken for blocked.
const MOST_LOOKS: u32 = 1000;
const MOST_RANDOM_BYTES: u64 = 1 << 20;

/// The task stands on its way in. Afterwards it is out again, or blocked, or dead.
pub fn perform(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    let (tracee, registers) = (world.tasks[&id].tracee, world.tasks[&id].registers);
    world.space_mut(id).call_instruction = registers.call_instruction();
    let Some(number) = registers.call_number() else {
        // It might do anything unseen, and every program is ready for a kernel that lacks it.
        return come_back(world, id, registers.with_result(failure(libc::ENOSYS)));
    };
    // The signal may as well have come before the call, and a lost one shows only in that order.
    if world.tasks[&id].is_signalled && !kinds::is_private(number) && signals::has_signal(tracee)? {
        return begin_again(world, id, number);
    }
    if world.is_unwatched && kinds::forks(number) {
        return begin_again(world, id, number)
            .and_then(|()| mappings::set_watched(world, id, true));
    }
    let mut call = Call::new(number, registers.arguments(), world.task(id).kept_deadline.take());
    if !kinds::is_private(number) {
        world.note(id, Note::Calls(number.id() as u32));
    }
    match answer(world, id, &mut call) {
        Ok(None) => enter_kernel(world, id, call),
        Ok(Some(State::Ready(Next::Return(result)))) => {
            come_back(world, id, registers.with_result(result))
        }
        Ok(Some(state)) => {
            let task = world.task(id);
            (task.state, task.call) = (state, Some(call));
            Ok(())
        }
        Err(Errno::ESRCH) => Err(Errno::ESRCH),
        Err(cause) => come_back(world, id, registers.with_result(failure(cause as i32))),
    }
}

/// Takes a task that is on its way in straight out again, with these registers.
pub fn come_back(world: &mut World<'_>, id: TaskId, registers: Registers) -> nix::Result<()> {
    let task = world.task(id);
    let tracee = task.tracee;
    (task.state, task.call) = (State::Ready(Next::Run(0)), None);
    task.registers.without_call().give_to(tracee)?;
    tracee.resume(0)?;
    world.tracer.expect(tracee)?;
    registers.give_to(tracee)
}

/// Ends a sleep or a wait of ours as the kernel would for a signal.
pub fn break_off(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    let call = world.task(id).call.take().expect("it is in a call");
    let (tracee, registers) = (world.tasks[&id].tracee, world.tasks[&id].registers);
    world.task(id).kept_deadline = call.deadline;
    // Another thread may have taken the signal since.
    if !signals::has_signal(tracee)? {
        return begin_again(world, id, call.number);
    }
    virtual_time::report_time_left(world, id, &call);
    come_back(
        world,
        id,
        registers.with_result(if call.deadline.is_some() { ERESTARTNOHAND } else { ERESTARTSYS }),
    )
}

/// The task is running in the kernel. Follows it until it is out, blocked or dead.
pub fn follow(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    let (mut patience, mut looks) = (FIRST_LOOK, 0);
    loop {
        let tracee = world.tasks[&id].tracee;
        match world.tracer.wait_briefly(tracee, patience) {
            Some(Stop::Call) => return finish(world, id),
            Some(Stop::Ended(status)) => {
                life::death(world, id, status);
                return Ok(());
            }
            Some(stop @ (Stop::Fork | Stop::Vfork)) => {
                let call = world.tasks[&id].call.clone().expect("it is in a call");
                let child = life::birth(world, id, &call)?;
                if stop == Stop::Vfork {
                    world.task(id).state = State::InVfork(child);
                    return Ok(());
                }
                tracee.resume(0)?;
            }
            Some(Stop::Exec(tracee)) => {
                life::exec(world, id, tracee)?;
                world.task(id).call = None;
                tracee.resume(0)?;
            }
            Some(_) => tracee.resume(0)?,
            None => {
                (patience, looks) = (LAST_LOOK.min(2 * patience), looks + 1);
                match kernel_state(tracee) {
                    'S' if is_at_rest(&mut world.tracer, tracee) && !world.drain_output(id) => {
                        break;
                    }
                    'Z' if retires(world, id) => return Ok(()),
                    _ if looks == MOST_LOOKS => break,
                    _ => {}
                }
            }
        }
    }
    let task = world.task(id);
    if std::mem::replace(&mut task.state, State::InKernel) != State::InKernel {
        task.call.iter_mut().for_each(|call| call.has_blocked = true);
        world.note(id, Note::Blocks);
    }
    Ok(())
}

/// The end of a first thread is not reported while others live.
fn retires(world: &mut World<'_>, id: TaskId) -> bool {
    let task = &world.tasks[&id];
    let has_siblings =
        world.tasks.values().filter(|other| other.process == task.process).count() > 1;
    let retires = has_siblings && task.call.as_ref().is_some_and(|call| call.number == Sysno::exit);
    if retires {
        world.task(id).state = State::Retired;
        futex::bury(world, id);
    }
    retires
}

fn begin_again(world: &mut World<'_>, id: TaskId, number: Sysno) -> nix::Result<()> {
    let registers = world.tasks[&id].registers;
    come_back(world, id, registers.before_call(registers.call_instruction(), number))
}

/// Does the calls that the kernel never sees. An error is the call's result.
fn answer(world: &mut World<'_>, id: TaskId, call: &mut Call) -> nix::Result<Option<State>> {
    if call.number == Sysno::getrandom {
        let mut bytes = vec![0; call.arguments[1].min(MOST_RANDOM_BYTES) as usize];
        world.random.fill_bytes(&mut bytes);
        world.tasks[&id].tracee.write(world.space(id).reachable(call.arguments[0]), &bytes)?;
        world.progress += 1;
        return Ok(Some(State::Ready(Next::Return(bytes.len() as i64))));
    }
    if call.number == Sysno::io_uring_setup {
        return Err(Errno::ENOSYS);
    }
    // Each changes nothing unless the call is its own.
    Ok(virtual_time::answer(world, id, call)?
        .or(timers::answer(world, id, call)?)
        .or(futex::answer(world, id, call)?))
}

fn enter_kernel(world: &mut World<'_>, id: TaskId, mut call: Call) -> nix::Result<()> {
    let (tracee, registers) = (world.tasks[&id].tracee, world.tasks[&id].registers);
    if kinds::reads_file(call.number) || kinds::writes_file(call.number) || kinds::locks_file(&call)
    {
        let link = fs::read_link(format!("/proc/{}/fd/{}", tracee.0, call.int(0)));
        call.file = link.ok().map(|name| name.to_string_lossy().into_owned());
    }
    let mut arguments = call.arguments;
    pointers::before(world, id, &mut call, &mut arguments);
    timeouts::before(world, id, &mut call, &mut arguments);
    signals::before(world, id, &call, &mut arguments);
    call.own_mask = signals::block_ignored(tracee, &call)?;
    ordering::before(world, id, &call);
    call.makes = objects::before(world, id, &call);
    if call.number == Sysno::clone {
        // Or the child could be neither held nor ended.
        arguments[0] &= !(libc::CLONE_UNTRACED as u64);
    }
    if arguments != call.arguments {
        registers.with_arguments(arguments).give_to(tracee)?;
    }
    if !kinds::is_private(call.number) {
        world.stir(Stirred::Waits);
    }
    world.task(id).call = Some(call);
    tracee.resume(0)?;
    follow(world, id)
}

fn finish(world: &mut World<'_>, id: TaskId) -> nix::Result<()> {
    let task = world.task(id);
    let (tracee, process) = (task.tracee, task.process);
    task.state = State::Ready(Next::Run(0));
    // After these two the registers are another context's.
    let Some(call) = task.call.take().filter(|call| call.number != Sysno::rt_sigreturn) else {
        world.stir(Stirred::Signals);
        return Ok(());
    };
    call.own_mask.map_or(Ok(()), |mask| tracee.block_signals(mask))?;
    let registers = Registers::of(tracee)?;
    let result = match registers.result() {
        ERESTART_RESTARTBLOCK => ERESTARTNOHAND,
        result if result == failure(libc::EINTR) && kinds::never_restarts(call.number) => {
            ERESTARTNOHAND
        }
        // We adopt the orphans, and a program knows an orphan by its parent's being process 1.
        result if call.number == Sysno::getppid && result == i64::from(Pid::this().as_raw()) => 1,
        result => result,
    };
    if (registers.arguments(), registers.result()) != (call.arguments, result) {
        registers.with_arguments(call.arguments).with_result(result).give_to(tracee)?;
    }
    if kinds::will_restart(result) {
        world.task(id).kept_deadline = call.deadline;
    } else if call.has_blocked {
        world.note(id, Note::Wakes);
    }
    if let Some(parent) =
        world.process_of(id).parent.filter(|_| call.number == Sysno::getppid && result == 1)
    {
        world.acquire(id, [Channel::Life(parent)]);
    }
    timeouts::after(world, id, &call);
    ordering::after(world, id, &call, result);
    futex::after(world, id, &call);
    pointers::after(world, id, &call, result);
    match kinds::effect(&call, result) {
        Effect::None => {}
        Effect::Locking => world.looping(id).note_primitive_moved(),
        Effect::Progress => world.progress += 1,
    }
    if result < 0 {
        return Ok(());
    }
    if call.number == Sysno::read && call.int(0) == 0 && call.file.as_deref() == Some("/dev/null") {
        world.caveats.insert(Caveat::EmptyInput);
    }
    if kinds::writes_file(call.number) {
        world.drain_output(id);
    }
    if call.number == Sysno::write && call.int(0) == libc::STDOUT_FILENO {
        world.buffers.write(process, tracee, call.arguments[1], call.arguments[2]);
    }
    world.reaches_outside |= matches!(
        call.number,
        Sysno::connect | Sysno::bind | Sysno::setsockopt | Sysno::inotify_add_watch
    );
    objects::after(world, id, &call, result);
    timers::after(world, id, &call)?;
    mappings::after(world, id, &call, result.cast_unsigned())
}
