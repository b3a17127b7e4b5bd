//! The waiting policy. It decides how fast a hand-off is, never who gets the turn: the protocol
//! can be read without it, and `--wait sleep` skips all of it.
//!
//! Waking a process on an idle CPU costs far more than a context switch. `auto` avoids that in one
//! of two ways:
//!
//! - A small table on a quiet machine is *spread* over the CPUs and stays awake. A process spins if
//!   it is due first on its CPU, and yields if another is.
//! - Any other table is *gathered* on one CPU and sleeps, since only one process runs at a time.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64};
use std::time::Duration;

use nix::sched::{sched_getcpu, sched_yield};
use zerocopy::FromBytes;

use super::affinity::{Affinity, Cpu};
use super::bell::Bell;
use super::clock::Moment;
use super::route::Route;
use super::seat::{Seat, Seats};

/// With more processes on a CPU, yielding past them all is slower than sleeping.
const MOST_AWAKE_PER_CPU: usize = 6;
/// The referee sleeps through a longer route, to be out of the players' way.
const SHORT_ROUTE: usize = 32;
const LOOKAHEAD: usize = 8;
const SPINS: u32 = 200;
/// Nobody stays awake for longer than this in one wait.
const PATIENCE: Duration = Duration::from_millis(1);

/// A slower yield gave the CPU to a stranger. Beside a busy loop, that loses a whole time slice.
const SLOW_YIELD: Duration = Duration::from_micros(30);
/// Lost time is a debt that takes three times as long to run off, so it grows only while more than
/// a third of the time is lost. One stall counts only so much: it may be the hypervisor's.
const DEBT_FACTOR: u32 = 3;
const LONGEST_STALL: Duration = Duration::from_millis(6);
/// With more debt than this the machine is busy, and the table sleeps for a good while.
const CREDIT: Duration = Duration::from_millis(40);
const BACK_OFF: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum WaitMode {
    Auto,
    Sleep,
}

/// How a wait ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wake {
    /// In `sem_trywait`.
    Awake = 1,
    /// In `sem_wait`.
    Slept = 2,
}

/// What the waiters share. Wrong values here cost time and nothing else.
#[derive(FromBytes)]
#[repr(C, align(128))]
pub struct Hints {
    /// The referee is waiting for input or holding the game, so staying awake is no use.
    resting: AtomicU8,
    /// The CPU of a gathered table.
    home: AtomicU16,
    in_debt_until: AtomicU64,
    /// Time before this has been counted as lost, or was spent on the referee's own work.
    counted_until: OwnLine,
}

/// Written at every route, so kept from the cache line that every waiter reads.
#[derive(FromBytes)]
#[repr(C, align(128))]
struct OwnLine(AtomicU64);

impl Hints {
    pub fn rest(&self) {
        self.resting.store(1, Relaxed);
    }

    fn is_resting(&self) -> bool {
        self.resting.load(Relaxed) != 0
    }

    fn machine_is_quiet(&self, now: Moment) -> bool {
        self.in_debt_until.load(Relaxed) <= now.plus(CREDIT).0
    }

    fn count_slow_yield(&self, from: Moment, now: Moment) {
        let lost = now.since(from.max(Moment(self.counted_until.0.swap(now.0, Relaxed))));
        if lost > SLOW_YIELD && !self.is_resting() && self.machine_is_quiet(now) {
            let owed = Moment(self.in_debt_until.load(Relaxed)).since(now);
            let owed = owed + lost.min(LONGEST_STALL) * DEBT_FACTOR;
            let owed = if owed > CREDIT { CREDIT + BACK_OFF } else { owed };
            self.in_debt_until.store(now.plus(owed).0, Relaxed);
        }
    }
}

#[derive(Clone)]
pub struct Waiter {
    mode: WaitMode,
    seats: Seats,
    me: Seat,
    affinity: Affinity,
    /// Each process's CPU while the table is spread.
    places: Vec<Cpu>,
    has_long_wait: bool,
    /// Now and then a gathered table's referee lets the kernel place it, and the players follow.
    is_roaming: bool,
    roams_at: Moment,
}

impl Waiter {
    pub fn for_referee(mode: WaitMode, seats: Seats) -> Self {
        let affinity = Affinity::of_this_process();
        Self {
            mode,
            seats,
            me: Seat::REFEREE,
            places: spread(seats.count.into(), affinity.allowed()),
            affinity,
            has_long_wait: false,
            is_roaming: true,
            roams_at: Moment(0),
        }
    }

    /// For a process just forked from the referee.
    pub fn for_player(&self, me: Seat) -> Self {
        Self { me, has_long_wait: false, is_roaming: false, ..self.clone() }
    }

    /// The referee is about to fork. The new players are to build their hands on all CPUs.
    pub fn before_seating(&mut self, hints: &Hints) {
        self.affinity.pin(None);
        self.is_roaming = true;
        hints.home.store(u16::MAX, Relaxed);
        hints.in_debt_until.store(0, Relaxed);
    }

    /// The referee is about to send the turn along a route of so many steps.
    pub fn before_route(&mut self, steps: usize, hints: &Hints) {
        if self.mode == WaitMode::Sleep {
            return;
        }
        let now = Moment::now();
        if hints.is_resting() {
            hints.resting.store(0, Relaxed);
        }
        hints.counted_until.0.store(now.0, Relaxed);
        self.has_long_wait = steps > SHORT_ROUTE;
        if self.is_roaming {
            hints.home.store(sched_getcpu().map_or(u16::MAX, |cpu| cpu as u16), Relaxed);
            // The more processes there are to move, the less often.
            self.roams_at = now.plus(Duration::from_millis(50 + 2 * u64::from(self.seats.count)));
        }
        self.is_roaming = now > self.roams_at;
    }

    /// Waits for `bell`. `None` if a signal comes first.
    pub fn wait(&mut self, bell: &Bell, route: &Route, hints: &Hints) -> Option<Wake> {
        if self.mode == WaitMode::Auto && self.wait_awake(bell, route, hints) {
            return Some(Wake::Awake);
        }
        bell.wait().then_some(Wake::Slept)
    }

    /// Moves to the right CPU and stays awake if that pays. True if the bell rang meanwhile.
    fn wait_awake(&mut self, bell: &Bell, route: &Route, hints: &Hints) -> bool {
        let is_small = self.seats.processes() <= MOST_AWAKE_PER_CPU * self.affinity.allowed().len();
        if let Some(now) = is_small.then(Moment::now).filter(|&now| hints.machine_is_quiet(now)) {
            self.affinity.pin(self.cpu_of(self.me));
            !self.has_long_wait && self.spin_and_yield(now, bell, route, hints)
        } else {
            self.affinity.pin((!self.is_roaming).then(|| Cpu(hints.home.load(Relaxed))));
            false
        }
    }

    fn spin_and_yield(&self, start: Moment, bell: &Bell, route: &Route, hints: &Hints) -> bool {
        let mut now = start;
        while now.since(start) < PATIENCE && !hints.is_resting() && hints.machine_is_quiet(now) {
            for _ in 0..SPINS {
                if bell.try_wait() {
                    return true;
                }
                match self.due_first_on_my_cpu(route) {
                    Some(seat) if seat != self.me => break,
                    // Having just played, we are the least likely to be first on the next route.
                    None if now == start => break,
                    _ => spin_loop(),
                }
            }
            _ = sched_yield();
            let before = std::mem::replace(&mut now, Moment::now());
            if now.since(before) > SLOW_YIELD {
                hints.count_slow_yield(before, now);
            }
            if bell.try_wait() {
                return true;
            }
        }
        false
    }

    fn due_first_on_my_cpu(&self, route: &Route) -> Option<Seat> {
        let (position, mine) = (route.position(), self.cpu_of(self.me));
        let due = (position..position + LOOKAHEAD).map_while(|step| route.seat_at(step));
        let mut due = due.skip_while(|&seat| self.cpu_of(seat) != mine && seat != Seat::REFEREE);
        due.next().filter(|&seat| self.cpu_of(seat) == mine)
    }

    fn cpu_of(&self, seat: Seat) -> Option<Cpu> {
        self.places.get(self.seats.index(seat)?).copied()
    }
}

/// Neighbours share a CPU, and the referee joins the last. Yielding goes round in a fixed order,
/// and this way that is most often the order of play. With a CPU each, nobody is placed.
fn spread(players: usize, cpus: &[Cpu]) -> Vec<Cpu> {
    if !(1..=players).contains(&cpus.len()) {
        return Vec::new();
    }
    (0..=players).map(|index| cpus[index.min(players - 1) * cpus.len() / players]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_spread_over_whatever_cpus_are_allowed() {
        let places = |allowed: &[u16]| -> Vec<u16> {
            let cpus: Vec<_> = allowed.iter().copied().map(Cpu).collect();
            spread(4, &cpus).into_iter().map(|cpu| cpu.0).collect()
        };
        assert_eq!(places(&[9]), [9; 5]);
        assert_eq!(places(&[3, 7]), [3, 3, 7, 7, 7]);
        assert_eq!(places(&[0, 2, 4, 6]), [0, 2, 4, 6, 6]);
        assert_eq!((places(&[0, 1, 2, 3, 4]), places(&[])), (vec![], vec![]));
    }
}
