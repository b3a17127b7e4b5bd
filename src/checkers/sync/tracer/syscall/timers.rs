//! Alarms and timers, which run on the program's clock. The kernel only makes and deletes POSIX
//! timers, so that their ids are real, and keeps those that count processor time.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use nix::libc::{self, CLOCK_BOOTTIME, CLOCK_MONOTONIC, CLOCK_REALTIME, ITIMER_REAL, SIGALRM};
use nix::unistd::Pid;

use super::call::prelude::*;
use super::files::descriptor_path;
use crate::checkers::sync::tracer::state::clock::is_cpu_clock;
use crate::checkers::sync::tracer::state::clock::timers::{Alarm, Setting, TimerId};
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::memory::private::PrivateMemory;
use crate::checkers::sync::tracer::stepping::threads;

/// Where the value is in a `struct itimerspec`, in which the period comes first.
const VALUE_OFFSET: u64 = 16;

enum TimerCall {
    Alarm {
        seconds: u32,
    },
    /// `new` and `old` are the addresses of settings, or null.
    Exchange {
        timer: Handle,
        new: u64,
        old: u64,
        is_absolute: bool,
    },
    Create {
        clock: i32,
        event: u64,
        id: u64,
    },
    CreateFile {
        clock: i32,
        flags: i32,
    },
    Overruns(TimerId),
    Delete(TimerId),
    CountCpuTime {
        is_step: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Handle {
    Alarm,
    Posix(i32),
    Descriptor(i32),
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let ([_, second, third, fourth, ..], first) = (arguments.0, arguments.int(0));
    let exchange = |timer: Handle, new: u64, old: u64| {
        let is_absolute = timer != Handle::Alarm && arguments.int(1) & libc::TIMER_ABSTIME != 0;
        TimerCall::Exchange { timer, new, old, is_absolute }
    };
    Some(Box::new(match number {
        Sysno::alarm => TimerCall::Alarm { seconds: first.cast_unsigned() },
        Sysno::setitimer if first == ITIMER_REAL => exchange(Handle::Alarm, second, third),
        Sysno::getitimer if first == ITIMER_REAL => exchange(Handle::Alarm, 0, second),
        Sysno::timer_settime => exchange(Handle::Posix(first), third, fourth),
        Sysno::timer_gettime => exchange(Handle::Posix(first), 0, second),
        Sysno::timerfd_settime => exchange(Handle::Descriptor(first), third, fourth),
        Sysno::timerfd_gettime => exchange(Handle::Descriptor(first), 0, second),
        Sysno::timer_create if !is_cpu_clock(first) => {
            TimerCall::Create { clock: first, event: second, id: third }
        }
        Sysno::timer_create | Sysno::setitimer => TimerCall::CountCpuTime { is_step: true },
        Sysno::prlimit64 if second == libc::RLIMIT_CPU as u64 && third != 0 => {
            TimerCall::CountCpuTime { is_step: false }
        }
        Sysno::timerfd_create
            if matches!(first, CLOCK_REALTIME | CLOCK_MONOTONIC | CLOCK_BOOTTIME) =>
        {
            TimerCall::CreateFile { clock: first, flags: arguments.int(1) }
        }
        Sysno::timer_getoverrun => TimerCall::Overruns(TimerId::Posix(first)),
        Sysno::timer_delete => TimerCall::Delete(TimerId::Posix(first)),
        _ => return None,
    }))
}

impl Syscall for TimerCall {
    fn is_step(&self, _: &Current<'_>) -> bool {
        !matches!(self, Self::CountCpuTime { is_step: false })
    }

    /// A timer fires only when nobody can go on, but when that is depends on when it was set.
    fn effects(&self, caller: &Current<'_>, _: Option<&Exit>) -> Vec<Effect> {
        match *self {
            Self::Exchange { timer: Handle::Descriptor(number), .. } => {
                let changed = OpenFile::of(caller, number).map(|it| it.effects_of_change(caller));
                changed.into_iter().flatten().chain([Read.of(Object::Clock)]).collect()
            }
            Self::Alarm { .. } | Self::Exchange { .. } => vec![Read.of(Object::Clock)],
            _ => Vec::new(),
        }
    }

    fn enter(&mut self, current: &mut Current<'_>, _: &mut Request) -> nix::Result<Route> {
        let owner = current.process();
        match *self {
            Self::Alarm { seconds } => {
                let setting =
                    Setting { value: Duration::from_secs(seconds.into()), period: Duration::ZERO };
                let former = exchange(current, Handle::Alarm, Some(setting), false);
                // The kernel rounds, but never to 0, which would mean that there was none.
                let left = former.unwrap_or_default().value.as_secs_f64();
                Ok(Route::Return(if left < 1.0 { left.ceil() } else { left.round() } as i64))
            }
            Self::Exchange { timer, new, old, is_absolute } => {
                let unit = if timer == Handle::Alarm { Fraction::Micros } else { Fraction::Nanos };
                let read = |address: u64| read_time(current, address, unit);
                let setting = match new {
                    0 => None,
                    _ => Some(Setting { period: read(new)?, value: read(new + VALUE_OFFSET)? }),
                };
                let Some(former) = exchange(current, timer, setting, is_absolute) else {
                    return Ok(Route::Kernel);
                };
                let ([a, b], [c, d]) = (unit.encode(former.period), unit.encode(former.value));
                current.memory().write(old, [a, b, c, d]).map(|()| Route::Return(0))
            }
            // We cannot make a real one fire, so the program is given a pipe of ours.
            Self::CreateFile { clock, flags } => {
                let path = current.clock_mut().timers_mut().add_file(owner, clock)? + "\0";
                let address = current.registers().lowest_used_stack() - path.len() as u64;
                current.memory().write_bytes(address, path.as_bytes())?;
                current.tasks_mut().note_progress();
                let flags = flags & (libc::TFD_CLOEXEC | libc::TFD_NONBLOCK);
                current
                    .inject(Sysno::openat, &[0, address, flags as u64])
                    .map(|it| Route::Return(it as i64))
            }
            Self::Overruns(timer) => Ok(current
                .clock_mut()
                .timers_mut()
                .get(owner, timer)
                .map_or(Route::Kernel, |it| Route::Return(it.overruns().into()))),
            _ => Ok(Route::Kernel),
        }
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        let owner = current.process();
        match *self {
            _ if exit.result < 0 => {}
            Self::Create { clock, event, id } => {
                let timer = TimerId::Posix(i32::from_ne_bytes(current.memory().read_bytes(id)?));
                let event = if event == 0 { PLAIN_ALARM } else { current.memory().read(event)? };
                let alarm = alarm_of(current, event);
                current.clock_mut().timers_mut().add(owner, timer, clock, alarm);
            }
            Self::Delete(timer) => current.clock_mut().timers_mut().remove(owner, |it| it == timer),
            Self::CountCpuTime { .. } => {
                current.clock_mut().note_cpu_timer();
                // A loop that waits for such a timer must really run, and so must have no steps.
                threads::update(current, PrivateMemory::forget_handler_variables);
                current.doubt(Incompleteness::UnknownCall("a limit on processor time"));
            }
            _ => {}
        }
        Ok(Progress::Made)
    }
}

/// Gives the former setting. `None` if the timer is none of ours.
fn exchange(
    current: &mut Current<'_>,
    timer: Handle,
    new: Option<Setting>,
    is_absolute: bool,
) -> Option<Setting> {
    let (owner, alarm) = (current.process(), alarm_of(current, PLAIN_ALARM));
    let id = match timer {
        Handle::Alarm => TimerId::Alarm,
        Handle::Posix(id) => TimerId::Posix(id),
        Handle::Descriptor(number) => {
            TimerId::File(descriptor_path(current.tracee(), number).metadata().ok()?.ino())
        }
    };
    let timers = current.clock_mut().timers_mut();
    if id == TimerId::Alarm && timers.get(owner, id).is_none() {
        timers.add(owner, id, CLOCK_MONOTONIC, alarm);
    }
    current.clock_mut().exchange_timer((owner, id), new, is_absolute)
}

/// The start of a `struct sigevent`.
type SigEvent = [u64; 3];
const PLAIN_ALARM: SigEvent = [0, SIGALRM as u64, 0];

fn alarm_of(current: &Current<'_>, [value, signal_and_way, thread]: SigEvent) -> Alarm {
    let (process, signal, way) =
        (current.leader(), signal_and_way as i32, (signal_and_way >> 32) as i32);
    let thread = (way == libc::SIGEV_THREAD_ID).then_some(Pid::from_raw(thread as i32));
    if way == libc::SIGEV_NONE {
        Alarm::None
    } else {
        Alarm::Signal { process, signal, thread, value }
    }
}
