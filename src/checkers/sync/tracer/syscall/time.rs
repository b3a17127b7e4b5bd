//! The calls that read the clock or sleep, which we answer ourselves.

use std::time::Duration;

use nix::libc::{CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, TIMER_ABSTIME};
use nix::sys::time::TimeSpec;
use nix::time::{ClockNanosleepFlags, clock_getres, clock_nanosleep};

use super::call::prelude::*;
use crate::checkers::sync::tracer::state::clock::{STEP_TIME, is_cpu_clock};
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// The fields other than `clock` and `is_absolute` are addresses.
enum TimeCall {
    Read { clock: i32, time: u64 },
    ReadDay { time: u64, zone: u64 },
    ReadSeconds { time: u64 },
    ReadUsage { usage: u64 },
    Sleep { clock: i32, is_absolute: bool, time: u64, left: u64 },
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let ([first, second, third, fourth, ..], clock) = (arguments.0, arguments.int(0));
    let is_absolute = arguments.int(1) & TIMER_ABSTIME != 0;
    Some(Box::new(match number {
        Sysno::clock_gettime => TimeCall::Read { clock, time: second },
        Sysno::gettimeofday => TimeCall::ReadDay { time: first, zone: second },
        Sysno::time => TimeCall::ReadSeconds { time: first },
        Sysno::times => TimeCall::ReadUsage { usage: first },
        Sysno::nanosleep => TimeCall::Sleep {
            clock: CLOCK_MONOTONIC,
            is_absolute: false,
            time: first,
            left: second,
        },
        Sysno::clock_nanosleep => TimeCall::Sleep { clock, is_absolute, time: third, left: fourth },
        _ => return None,
    }))
}

impl Syscall for TimeCall {
    /// A sleep moves the clocks, and the order of two sleeps makes no difference to that.
    fn effects(&self, _: &Current<'_>, _: Option<&Exit>) -> Vec<Effect> {
        vec![
            if matches!(self, Self::Sleep { is_absolute: false, .. }) { Add } else { Read }
                .of(Object::Clock),
        ]
    }

    fn may_change_descriptors(&self) -> bool {
        false
    }

    fn makes_progress(&self) -> bool {
        false
    }

    fn enter(&mut self, current: &mut Current<'_>, _: &mut Request) -> nix::Result<Route> {
        let result = match *self {
            // The kernel says what is wrong.
            Self::Read { clock, time }
                if time == 0
                    || (!(CLOCK_REALTIME..=CLOCK_MONOTONIC).contains(&clock)
                        && !is_of_a_living_task(current, clock)
                        && clock_getres(clock.into()).is_err()) =>
            {
                return Ok(Route::Kernel);
            }
            Self::Read { clock, time } => {
                let now = read(current, clock);
                current.memory().write(time, Fraction::Nanos.encode(now)).map(|()| 0)?
            }
            Self::ReadDay { time, zone } => {
                let now = read(current, CLOCK_REALTIME);
                current.memory().write(zone, [0])?;
                current.memory().write(time, Fraction::Micros.encode(now)).map(|()| 0)?
            }
            Self::ReadSeconds { time } => {
                let now = read(current, CLOCK_REALTIME).as_secs();
                current.memory().write(time, [now]).map(|()| now)?
            }
            Self::ReadUsage { usage } => {
                let ticks =
                    |time: Duration| time.as_millis() as u64 * procfs::ticks_per_second() / 1000;
                let used = read(current, CLOCK_PROCESS_CPUTIME_ID);
                let of_children = current.tasks().time_of_children(current.process());
                current.memory().write(usage, [ticks(used), 0, ticks(of_children), 0])?;
                ticks(current.clock().now())
            }
            Self::Sleep { clock, is_absolute, time, .. } => {
                if clock != CLOCK_MONOTONIC
                    && clock > 0
                    && let Err(refusal) = clock_nanosleep(
                        clock.into(),
                        ClockNanosleepFlags::TIMER_ABSTIME,
                        &TimeSpec::new(0, 0),
                    )
                {
                    return Ok(Route::Return(failure(refusal as i32)));
                }
                let end = current.clock().deadline(
                    clock,
                    read_time(current, time, Fraction::Nanos)?,
                    is_absolute,
                );
                current.task_mut().limit_wait(end);
                current.tell(Fact::Sleeps(current.time_left()));
                return Ok(Route::Sleep);
            }
        };
        Ok(Route::Return(result.cast_signed()))
    }

    fn interrupt(&self, current: &Current<'_>) {
        if let Self::Sleep { is_absolute: false, left, .. } = *self {
            _ = current.memory().write(left, Fraction::Nanos.encode(current.time_left()));
        }
    }
}

fn read(current: &mut Current<'_>, clock: i32) -> Duration {
    // Ever faster for a loop that does nothing but watch it, or a second would take a million steps.
    let time = STEP_TIME * current.looping().note_clock_read();
    let cpu_time = current.work_for(time);
    let skew = if current.is_concurrent() { current.clock_mut().skew() } else { Duration::ZERO };
    let reader = current.id;
    if is_cpu_clock(clock) { cpu_time + skew } else { current.clock_mut().read(clock, reader) }
}

/// The id of a clock of processor time holds a pid, or 0 for the caller's.
fn is_of_a_living_task(current: &Current<'_>, clock: i32) -> bool {
    let pid = !(clock >> 3);
    clock < 0
        && (pid == 0 || current.tasks().all().any(|it| it.thread().tracee().0.as_raw() == pid))
}
