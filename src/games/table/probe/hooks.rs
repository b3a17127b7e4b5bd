//! The probe: told before and after each real operation of its process.

use super::notes::{Stopwatch, Wake};
use super::sabotage::Sabotage;
use super::slow_motion::Brake;
use crate::games::table::route::Route;
use crate::games::table::seat::Seat;
use crate::games::table::step::Operation;

pub struct Probe<'t> {
    pub seat: Seat,
    pub route: &'t Route,
    /// `None` unless a journal is kept, so that nobody reads the clock in vain.
    pub stopwatch: Option<Stopwatch<'t>>,
    pub sabotage: Sabotage<'t>,
    /// `None` unless this is a player in slow motion.
    pub brake: Option<Brake<'t>>,
}

impl Probe<'_> {
    pub fn before(&mut self, operation: Operation) {
        if let Some(brake) = self.brake {
            brake.hold_before(operation);
        }
        match operation {
            Operation::Wait => self.time(|stopwatch, _| stopwatch.begins_to_wait()),
            Operation::Write => self.sabotage.reach("before-write"),
            Operation::Post(next) => {
                self.time(|stopwatch, step| stopwatch.posts(step));
                self.reach_hand_off("before-post", next);
            }
        }
    }

    pub fn after_wait(&mut self, wake: Wake) {
        // A process that is woken to leave, or out of turn, has no step to note this under.
        let (seat, route) = (self.seat, self.route);
        let is_due = |step: usize| route.seat_at(step) == Some(seat);
        self.time(|stopwatch, step| stopwatch.woke(is_due(step).then_some(step), wake));
        if self.sabotage.is_armed() {
            self.maybe_keep_turn();
        }
    }

    pub fn after_write(&mut self) {
        self.time(|stopwatch, step| stopwatch.wrote(step));
        self.sabotage.reach("after-write");
    }

    pub fn after_post(&mut self, next: Seat) {
        self.reach_hand_off("after-post", next);
    }

    fn time(&mut self, note: impl FnOnce(&mut Stopwatch<'_>, usize)) {
        if let Some(stopwatch) = &mut self.stopwatch {
            note(stopwatch, self.route.position());
        }
    }

    /// A player with two steps in a row posts itself, which is no hand-off.
    fn reach_hand_off(&self, point: &str, next: Seat) {
        if next != self.seat {
            self.sabotage.reach(point);
        }
    }

    /// A cheat writes its own seat over the next one on the route.
    fn maybe_keep_turn(&self) {
        let Ok(step) = self.route.step_of(self.seat) else { return };
        if self.route.seat_at(step + 1) != Some(self.seat) && self.sabotage.cheats("keep-turn") {
            self.route.assign(step + 1, self.seat);
        }
    }
}
