//! A regular tick, and a time that all processes agree on.
//!
//! A tick is a signal. It interrupts `sem_wait`, `poll` and `write` alike, so no call blocks
//! for longer than [`TICK`], and a stopped process counts none.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use nix::sys::signal::{SigEvent, SigSet, SigevNotify, Signal};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::{ClockId, clock_gettime};

use super::signals;
use crate::support::error::Error;

pub const TICK: Duration = Duration::from_millis(50);

/// Not SIGALRM, with which a wrapper script may want to end us.
pub const TICK_SIGNAL: Signal = Signal::SIGVTALRM;

static TICKS: AtomicU64 = AtomicU64::new(0);

/// Ticks until [`stop`]. Children do not inherit the timer.
pub fn start() -> Result<(), Error> {
    // SAFETY: the action only touches an atomic.
    unsafe { signals::handle(TICK_SIGNAL, || _ = TICKS.fetch_add(1, Relaxed)) };
    send_every(TICK, TICK_SIGNAL).map(std::mem::forget)
}

/// Sends this process `signal` for as long as the timer lives.
pub fn send_every(period: Duration, signal: Signal) -> Result<Timer, Error> {
    let alarm = SigEvent::new(SigevNotify::SigevSignal { signal, si_value: 0 });
    Timer::new(ClockId::CLOCK_MONOTONIC, alarm)
        .and_then(|mut timer| {
            timer.set(Expiration::Interval(period.into()), TimerSetTimeFlags::empty())?;
            Ok(timer)
        })
        .map_err(|cause| {
            Error::system("start a timer", cause, "raise the limit on pending signals (ulimit -i)")
        })
}

/// What runs after `main`, such as a leak checker, does not expect its calls to be cut short.
pub fn stop() {
    _ = SigSet::from(TICK_SIGNAL).thread_block();
}

pub(super) fn ticks() -> u64 {
    TICKS.load(Relaxed)
}

/// Tells its owner, once, that the clock has ticked.
#[derive(Default)]
pub struct Ticker {
    seen: u64,
}

impl Ticker {
    pub fn has_ticked(&mut self) -> bool {
        let now = ticks();
        std::mem::replace(&mut self.seen, now) != now
    }
}

/// Sleeps for `duration`, or until a signal such as the next tick.
pub fn nap(duration: Duration) {
    let (clock, flags) = (ClockId::CLOCK_MONOTONIC, nix::time::ClockNanosleepFlags::empty());
    _ = nix::time::clock_nanosleep(clock, flags, &duration.min(TICK).into());
}

/// Nanoseconds of the monotonic clock. Unlike an `Instant`, it fits in shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub u64);

impl Moment {
    pub fn now() -> Self {
        let now = clock_gettime(ClockId::CLOCK_MONOTONIC).map_or(Duration::ZERO, Duration::from);
        Self(0).plus(now)
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0 + duration.as_nanos() as u64)
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}
