//! What the waiters share. Wrong values here cost time and nothing else.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64};
use std::time::Duration;

use crate::support::os::affinity::Cpu;
use crate::support::os::atomics::{atomics_only, reveal_as_atomic};
use crate::support::os::clock::Moment;

/// A slower yield gave the CPU to a stranger. Beside a busy loop, that loses a whole time slice.
pub const SLOW_YIELD: Duration = Duration::from_micros(30);
/// Lost time is a debt that takes three times as long to run off, so it grows only while more than
/// a third of the time is lost. One stall counts only so much: it may be the hypervisor's.
const DEBT_FACTOR: u32 = 3;
const LONGEST_STALL: Duration = Duration::from_millis(6);
/// With more debt than this the machine is busy, and the table sleeps for a good while.
const CREDIT: Duration = Duration::from_millis(40);
const BACK_OFF: Duration = Duration::from_millis(250);

atomics_only! {
    #[repr(align(128))]
    pub struct Hints {
        /// The referee is waiting for input or holding the game, so staying awake is no use.
        resting: AtomicU8,
        /// The CPU of a gathered table.
        home: AtomicU16,
        in_debt_until: AtomicU64,
        /// Time before this has been counted as lost, or was spent on the referee's own work.
        counted_until: OwnLine,
    }
}

atomics_only! {
    /// Written at every route, so kept from the cache line that every waiter reads.
    #[repr(align(128))]
    struct OwnLine {
        time: AtomicU64,
    }
}

impl Hints {
    pub fn rest(&self) {
        self.resting.store(1, Relaxed);
    }

    pub(super) fn is_resting(&self) -> bool {
        self.resting.load(Relaxed) != 0
    }

    pub(super) fn reset(&self) {
        self.set_home(None);
        self.in_debt_until.store(0, Relaxed);
    }

    pub(super) fn reveal(&self) {
        reveal_as_atomic!(self.resting, self.home, self.in_debt_until, self.counted_until.time);
    }

    pub(super) fn start_route(&self, now: Moment) {
        if self.is_resting() {
            self.resting.store(0, Relaxed);
        }
        self.counted_until.time.store(now.0, Relaxed);
    }

    pub(super) fn home(&self) -> Cpu {
        Cpu(self.home.load(Relaxed))
    }

    pub(super) fn set_home(&self, cpu: Option<Cpu>) {
        self.home.store(cpu.map_or(u16::MAX, |cpu| cpu.0), Relaxed);
    }

    pub(super) fn machine_is_quiet(&self, now: Moment) -> bool {
        self.in_debt_until.load(Relaxed) <= now.plus(CREDIT).0
    }

    pub(super) fn count_slow_yield(&self, from: Moment, now: Moment) {
        let lost = now.since(from.max(Moment(self.counted_until.time.swap(now.0, Relaxed))));
        if lost > SLOW_YIELD && !self.is_resting() && self.machine_is_quiet(now) {
            let owed = Moment(self.in_debt_until.load(Relaxed)).since(now);
            let owed = owed + lost.min(LONGEST_STALL) * DEBT_FACTOR;
            let owed = if owed > CREDIT { CREDIT + BACK_OFF } else { owed };
            self.in_debt_until.store(now.plus(owed).0, Relaxed);
        }
    }
}
