//! Alarms and timers, which run on the program's clock and never in the kernel.

use std::os::fd::AsFd;
use std::time::Duration;

use nix::libc;
use nix::unistd::Pid;
use syscalls::Sysno;

use super::virtual_time::read_time;
use crate::os::tracing::ipc::set_timer_file;
use crate::sync_check::control::clock::{Effect, Fraction, TimerId};
use crate::sync_check::control::task::{Call, Next, State};
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;

const ALARM: Effect = Effect::Signal { signal: libc::SIGALRM, thread: None, value: 0 };
/// A `timerfd` does not say which clock it is on, but only the calendar has come this far.
const CALENDAR_TIMES: Duration = Duration::from_secs(1 << 30);
/// Of a `struct itimerspec`, in which the period comes first.
const VALUE_OFFSET: u64 = 16;

#[derive(Clone, Copy, Default)]
struct Setting {
    period: Duration,
    /// Zero disarms it.
    value: Duration,
}

/// `None` for a call that is not one of these.
pub fn answer(world: &mut World<'_>, id: TaskId, call: &Call) -> nix::Result<Option<State>> {
    let (owner, [first, second, third, fourth, ..]) = (world.tasks[&id].process, call.arguments);
    let (timer, unit, new, old) = match call.number {
        Sysno::alarm => {
            let left = get(world, id, TimerId::Alarm).value;
            let value = Duration::from_secs((first as u32).into());
            world.clock.add_timer(owner, TimerId::Alarm, libc::CLOCK_MONOTONIC, ALARM);
            set(world, id, TimerId::Alarm, Setting { value, ..Setting::default() }, false);
            return Ok(Some(State::Ready(Next::Return(left.as_secs_f64().ceil() as i64))));
        }
        Sysno::setitimer if call.int(0) == libc::ITIMER_REAL => {
            (TimerId::Alarm, Fraction::Micros, second, third)
        }
        Sysno::getitimer if call.int(0) == libc::ITIMER_REAL => {
            (TimerId::Alarm, Fraction::Micros, 0, second)
        }
        Sysno::timer_settime => (TimerId::Posix(call.int(0)), Fraction::Nanos, third, fourth),
        Sysno::timer_gettime => (TimerId::Posix(call.int(0)), Fraction::Nanos, 0, second),
        Sysno::timerfd_settime => (TimerId::File(call.int(0)), Fraction::Nanos, third, fourth),
        Sysno::timerfd_gettime => (TimerId::File(call.int(0)), Fraction::Nanos, 0, second),
        _ => return Ok(None),
    };
    if matches!(timer, TimerId::Posix(_)) && world.clock.timer(owner, timer).is_none() {
        return Ok(None);
    }
    let former = get(world, id, timer);
    if new != 0 {
        let period = read_time(world, id, new, unit)?;
        let value = read_time(world, id, new + VALUE_OFFSET, unit)?;
        match timer {
            TimerId::Alarm => world.clock.add_timer(owner, timer, libc::CLOCK_MONOTONIC, ALARM),
            TimerId::Posix(_) => {}
            TimerId::File(descriptor) => {
                let file = world.process_of(id).leader.borrow_file(descriptor)?;
                set_timer_file(file.as_fd(), false);
                let clock = if value > CALENDAR_TIMES {
                    libc::CLOCK_REALTIME
                } else {
                    libc::CLOCK_MONOTONIC
                };
                world.clock.add_timer(owner, timer, clock, Effect::Readable(file));
            }
        }
        let is_absolute = timer != TimerId::Alarm && call.int(1) & libc::TIMER_ABSTIME != 0;
        set(world, id, timer, Setting { period, value }, is_absolute);
    }
    let ([a, b], [c, d]) = (unit.encode(former.period), unit.encode(former.value));
    world.write(id, old, [a, b, c, d])?;
    Ok(Some(State::Ready(Next::Return(0))))
}

/// The kernel makes and deletes POSIX timers, so that their ids are real.
pub fn after(world: &mut World<'_>, id: TaskId, call: &Call) -> nix::Result<()> {
    let (owner, [_, event, id_address, ..]) = (world.tasks[&id].process, call.arguments);
    if call.number == Sysno::timer_delete {
        let gone = (owner, TimerId::Posix(call.int(0)));
        world.clock.timers.retain(|timer| (timer.owner, timer.id) != gone);
    }
    let counts_cpu =
        matches!(call.int(0), ..0 | libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID);
    world.counts_cpu_time |= match call.number {
        Sysno::timer_create => counts_cpu,
        // We have answered those for real time.
        Sysno::setitimer => true,
        Sysno::prlimit64 => call.int(1) == libc::RLIMIT_CPU as i32 && call.arguments[2] != 0,
        _ => false,
    };
    if call.number == Sysno::timer_create && !counts_cpu {
        let timer = TimerId::Posix(i32::from_ne_bytes(world.read_bytes(id, id_address)?));
        let effect = if event == 0 { ALARM } else { effect_of(world.read(id, event)?) };
        world.clock.add_timer(owner, timer, call.int(0), effect);
    }
    Ok(())
}

/// From the start of a `struct sigevent`.
fn effect_of([value, signal_and_way, thread]: [u64; 3]) -> Effect {
    let (signal, way) = (signal_and_way as i32, (signal_and_way >> 32) as i32);
    let thread = (way == libc::SIGEV_THREAD_ID).then_some(Pid::from_raw(thread as i32));
    if way == libc::SIGEV_NONE { Effect::None } else { Effect::Signal { signal, thread, value } }
}

fn get(world: &mut World<'_>, id: TaskId, timer: TimerId) -> Setting {
    let (owner, now) = (world.tasks[&id].process, world.clock.now);
    let armed = world.clock.timer(owner, timer).and_then(|timer| Some((timer.period, timer.due?)));
    armed.map_or(Setting::default(), |(period, due)| Setting {
        period,
        value: due.saturating_sub(now),
    })
}

fn set(world: &mut World<'_>, id: TaskId, timer: TimerId, setting: Setting, is_absolute: bool) {
    let owner = world.tasks[&id].process;
    let Some(clock) = world.clock.timer(owner, timer).map(|timer| timer.clock) else { return };
    let due =
        (!setting.value.is_zero()).then(|| world.clock.deadline(clock, setting.value, is_absolute));
    if let Some(timer) = world.clock.timer(owner, timer) {
        (timer.due, timer.period) = (due, setting.period);
    }
}
