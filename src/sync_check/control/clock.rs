//! The program's time, which passes only as we say.

use std::os::fd::OwnedFd;
use std::time::Duration;

use nix::libc;
use nix::unistd::Pid;

use crate::sync_check::order::trace::ProcessId;

/// The monotonic clock at the start, and the earliest date.
const UPTIME: Duration = Duration::from_secs(1000);
const DATE: Duration = Duration::from_secs(1_800_000_000);
pub const STEP_TIME: Duration = Duration::from_micros(1);

/// A time on the monotonic clock.
pub type Instant = Duration;

pub struct Clock {
    pub now: Instant,
    /// What the calendar is ahead of the monotonic clock.
    date: Duration,
    pub timers: Vec<Timer>,
}

pub struct Timer {
    pub owner: ProcessId,
    pub id: TimerId,
    pub clock: i32,
    pub effect: Effect,
    /// `None` while it is disarmed.
    pub due: Option<Instant>,
    /// Zero if it fires once.
    pub period: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimerId {
    /// That of `alarm` and `setitimer`.
    Alarm,
    Posix(i32),
    File(i32),
}

pub enum Effect {
    None,
    Signal { signal: i32, thread: Option<Pid>, value: u64 },
    Readable(OwnedFd),
}

impl Clock {
    pub fn new(random: u64) -> Self {
        let date = DATE + Duration::from_micros(random % (1 << 45));
        Self { now: UPTIME, date, timers: Vec::new() }
    }

    pub fn read(&self, clock: i32) -> Duration {
        self.now.saturating_add(self.lead_of(clock))
    }

    /// When `clock` will show `time`; or with `is_absolute` false, when `time` will have passed.
    pub fn deadline(&self, clock: i32, time: Duration, is_absolute: bool) -> Instant {
        if is_absolute {
            time.saturating_sub(self.lead_of(clock))
        } else {
            self.now.saturating_add(time)
        }
    }

    pub fn pass(&mut self, time: Duration) {
        self.now = self.now.saturating_add(time);
    }

    pub fn reach(&mut self, instant: Instant) {
        self.now = self.now.max(instant);
    }

    pub fn until(&self, instant: Instant) -> Duration {
        instant.saturating_sub(self.now)
    }

    pub fn timer(&mut self, owner: ProcessId, id: TimerId) -> Option<&mut Timer> {
        self.timers.iter_mut().find(|timer| (timer.owner, timer.id) == (owner, id))
    }

    /// It takes the place of any with the same id.
    pub fn add_timer(&mut self, owner: ProcessId, id: TimerId, clock: i32, effect: Effect) {
        self.timers.retain(|timer| (timer.owner, timer.id) != (owner, id));
        self.timers.push(Timer { owner, id, clock, effect, due: None, period: Duration::ZERO });
    }

    fn lead_of(&self, clock: i32) -> Duration {
        use libc::{CLOCK_REALTIME, CLOCK_REALTIME_ALARM, CLOCK_REALTIME_COARSE, CLOCK_TAI};
        let is_calendar = matches!(
            clock,
            CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_REALTIME_ALARM | CLOCK_TAI
        );
        if is_calendar { self.date } else { Duration::ZERO }
    }
}

/// How the kernel writes a time: whole seconds, then so many of these.
#[derive(Clone, Copy)]
pub enum Fraction {
    Micros = 1000,
    Nanos = 1,
}

impl Fraction {
    /// `None` for what the kernel would refuse.
    pub fn decode(self, [seconds, fraction]: [u64; 2]) -> Option<Duration> {
        let nanos = fraction.checked_mul(self as u64).filter(|&nanos| nanos < 1_000_000_000)?;
        (seconds.cast_signed() >= 0).then(|| Duration::new(seconds, nanos as u32))
    }

    pub fn encode(self, time: Duration) -> [u64; 2] {
        [time.as_secs(), u64::from(time.subsec_nanos()) / self as u64]
    }
}
