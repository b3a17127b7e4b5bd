//! Where a process waits, and for how long it stays awake.

use std::hint::spin_loop;
use std::time::Duration;

use super::hints::{Hints, SLOW_YIELD};
use crate::games::table::route::Route;
use crate::games::table::seat::{Seat, Seats};
use crate::support::os::affinity::{Affinity, Cpu, yield_cpu};
use crate::support::os::clock::Moment;
use crate::support::os::semaphore::Semaphore;

/// With more processes on a CPU, yielding past them all is slower than sleeping.
const MOST_AWAKE_PER_CPU: usize = 6;
/// The referee sleeps through a longer route, to be out of the players' way.
const SHORT_ROUTE: usize = 32;
const LOOKAHEAD: usize = 8;
const SPINS: u32 = 200;
/// Nobody stays awake for longer than this in one wait.
const PATIENCE: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitMode {
    Auto,
    Sleep,
}

#[derive(Clone)]
pub struct Tuning<'t> {
    route: &'t Route,
    hints: &'t Hints,
    seats: Seats,
    me: Seat,
    affinity: Affinity,
    quota: Option<usize>,
    /// Each process's CPU while the table is spread.
    places: Vec<Cpu>,
    has_long_wait: bool,
    revealed_steps: usize,
    /// Now and then a gathered table's referee lets the kernel place it, and the players follow.
    is_roaming: bool,
    roams_at: Moment,
}

impl<'t> Tuning<'t> {
    pub fn for_referee(seats: Seats, route: &'t Route, hints: &'t Hints) -> Self {
        let affinity = Affinity::of_this_process();
        hints.reset();
        Self {
            route,
            hints,
            seats,
            me: Seat::REFEREE,
            places: spread(seats.count.into(), affinity.allowed()),
            quota: affinity.quota(),
            affinity,
            has_long_wait: false,
            revealed_steps: 0,
            is_roaming: true,
            roams_at: Moment(0),
        }
    }

    /// For a process just forked from the referee.
    pub fn for_player(&self, me: Seat) -> Self {
        Self { me, has_long_wait: false, is_roaming: false, ..self.clone() }
    }

    /// The referee is about to send the turn along a route of so many steps.
    pub fn before_route(&mut self, steps: usize) {
        let now = Moment::now();
        self.hints.start_route(now);
        // Not at set-up, but after the forks: a checker does not watch a lone process.
        while self.revealed_steps <= steps {
            self.hints.reveal();
            self.route.reveal(self.revealed_steps);
            self.revealed_steps += 1;
        }
        self.has_long_wait = steps > SHORT_ROUTE;
        if self.is_roaming {
            self.hints.set_home(Cpu::current());
            // The more processes there are to move, the less often.
            self.roams_at = now.plus(Duration::from_millis(50 + 2 * u64::from(self.seats.count)));
        }
        self.is_roaming = now > self.roams_at;
    }

    /// Moves to the right CPU and stays awake if that pays. True if `sem_trywait` then succeeded.
    pub fn takes_without_sleeping(&mut self, semaphore: &Semaphore) -> bool {
        let is_small =
            may_stay_awake(self.seats.processes(), self.affinity.allowed().len(), self.quota);
        let now = is_small.then(Moment::now).filter(|&now| self.hints.machine_is_quiet(now));
        if let Some(now) = now {
            self.affinity.pin(self.cpu_of(self.me));
            !self.has_long_wait && self.spin_and_yield(now, semaphore)
        } else {
            self.affinity.pin((!self.is_roaming).then(|| self.hints.home()));
            false
        }
    }

    fn spin_and_yield(&self, start: Moment, semaphore: &Semaphore) -> bool {
        let (mut now, hints) = (start, self.hints);
        while now.since(start) < PATIENCE && !hints.is_resting() && hints.machine_is_quiet(now) {
            for _ in 0..SPINS {
                if semaphore.try_wait() {
                    return true;
                }
                match self.first_on_my_cpu() {
                    Some(seat) if seat != self.me => break,
                    // Having just played, we are the least likely to be first on the next route.
                    None if now == start => break,
                    _ => spin_loop(),
                }
            }
            yield_cpu();
            let before = std::mem::replace(&mut now, Moment::now());
            if now.since(before) > SLOW_YIELD {
                hints.count_slow_yield(before, now);
            }
            if semaphore.try_wait() {
                return true;
            }
        }
        false
    }

    fn first_on_my_cpu(&self) -> Option<Seat> {
        let (position, mine) = (self.route.position(), self.cpu_of(self.me));
        let coming = (position..position + LOOKAHEAD).map_while(|step| self.route.seat_at(step));
        let mut coming =
            coming.skip_while(|&seat| self.cpu_of(seat) != mine && seat != Seat::REFEREE);
        coming.next().filter(|&seat| self.cpu_of(seat) == mine)
    }

    fn cpu_of(&self, seat: Seat) -> Option<Cpu> {
        self.places.get(self.seats.index(seat)?).copied()
    }
}

/// Waiters who stay awake keep a CPU each busy, and beyond a quota the kernel would stall them all.
fn may_stay_awake(processes: usize, cpus: usize, quota: Option<usize>) -> bool {
    processes <= MOST_AWAKE_PER_CPU * cpus && quota.is_none_or(|quota| processes.min(cpus) <= quota)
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
    fn nobody_stays_awake_on_more_cpus_than_a_quota_pays_for() {
        assert!(may_stay_awake(5, 2, None) && !may_stay_awake(13, 2, None));
        assert!(!may_stay_awake(5, 2, Some(1)) && !may_stay_awake(5, 64, Some(4)));
        assert!(may_stay_awake(5, 64, Some(5)));
    }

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
