//! The calls that read the clock or sleep, which we answer ourselves.

use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use syscalls::Sysno;

use crate::sync_check::control::clock::{Fraction, STEP_TIME};
use crate::sync_check::control::task::{Call, Next, State};
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;

const CLOCK_GRACE: u8 = 8;

/// `None` for a call that is not one of these.
pub fn answer(world: &mut World<'_>, id: TaskId, call: &mut Call) -> nix::Result<Option<State>> {
    let [first, second, third, ..] = call.arguments;
    let result = match call.number {
        Sysno::clock_gettime => {
            let now = read(world, id, call.int(0));
            world.write(id, second, Fraction::Nanos.encode(now)).map(|()| 0)?
        }
        Sysno::gettimeofday => {
            let now = read(world, id, libc::CLOCK_REALTIME);
            world.write(id, second, [0])?;
            world.write(id, first, Fraction::Micros.encode(now)).map(|()| 0)?
        }
        Sysno::time => {
            let now = read(world, id, libc::CLOCK_REALTIME).as_secs();
            world.write(id, first, [now]).map(|()| now.cast_signed())?
        }
        Sysno::times => {
            let ticks =
                |time: Duration| time.as_millis() as u64 * procfs::ticks_per_second() / 1000;
            let used = read(world, id, libc::CLOCK_PROCESS_CPUTIME_ID);
            world.write(id, first, [ticks(used), 0, 0, 0])?;
            ticks(world.clock.now).cast_signed()
        }
        Sysno::nanosleep => return sleep(world, id, call, libc::CLOCK_MONOTONIC, first),
        Sysno::clock_nanosleep => return sleep(world, id, call, call.int(0), third),
        _ => return Ok(None),
    };
    Ok(Some(State::Ready(Next::Return(result))))
}

/// A signal ends a sleep, which then says how much of it is left.
pub fn report_time_left(world: &World<'_>, id: TaskId, call: &Call) {
    let address = match call.number {
        Sysno::nanosleep => call.arguments[1],
        Sysno::clock_nanosleep if !is_absolute(call) => call.arguments[3],
        _ => return,
    };
    let left = world.clock.until(call.deadline.unwrap_or_default());
    _ = world.write(id, address, Fraction::Nanos.encode(left));
}

pub fn read_time(
    world: &World<'_>,
    id: TaskId,
    address: u64,
    unit: Fraction,
) -> nix::Result<Duration> {
    unit.decode(world.read(id, address)?).ok_or(Errno::EINVAL)
}

fn read(world: &mut World<'_>, id: TaskId, clock: i32) -> Duration {
    // Ever faster for a loop that does nothing but watch it, or a second would take a million steps.
    let time = STEP_TIME * world.looping(id).note_clock_read();
    world.clock.pass(time);
    world.task(id).clock_grace = CLOCK_GRACE;
    world.process_of(id).cpu_time += time;
    match clock {
        ..0 | libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID => {
            world.process_of(id).cpu_time
        }
        _ => world.clock.read(clock),
    }
}

fn sleep(
    world: &World<'_>,
    id: TaskId,
    call: &mut Call,
    clock: i32,
    address: u64,
) -> nix::Result<Option<State>> {
    let time = read_time(world, id, address, Fraction::Nanos)?;
    call.deadline.get_or_insert(world.clock.deadline(clock, time, is_absolute(call)));
    Ok(Some(State::Asleep))
}

fn is_absolute(call: &Call) -> bool {
    call.number == Sysno::clock_nanosleep && call.int(1) & libc::TIMER_ABSTIME != 0
}
