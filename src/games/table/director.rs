//! Slow motion from the referee's side: it lets each step be taken when the frontend is ready.
//!
//! The turn goes from player to player as ever. The referee, which would be asleep meanwhile, opens
//! their gates. It checks each write at once, so that the card is seen to land.

use super::fault::Violation;
use super::frontend::Readiness;
use super::game::Game;
use super::operations::Process;
use super::probe::SlowMotion;
use super::referee::{Referee, Trip};
use super::route::RouteKind;
use super::seat::Seat;
use super::snapshot::Position;
use super::step::{Operation, Step};
use super::watchdog::Watchdog;
use crate::support::error::Error;

struct Director<'a, 't, 'j, G: Game> {
    referee: &'a mut Referee<'t, 'j, G>,
    me: &'a mut Process<'t, G::Board>,
    slow_motion: SlowMotion<'t>,
    kind: RouteKind,
    /// The frontend was holding the game when the referee last looked for faults.
    was_held: bool,
}

/// Sends the turn round, in slow motion if the table has gates.
pub fn travel<'t, G: Game>(
    referee: &mut Referee<'t, '_, G>,
    me: &mut Process<'t, G::Board>,
    kind: RouteKind,
    seats: &[Seat],
) -> Result<Trip, Error> {
    referee.begin_trip(kind, seats)?;
    if let Some(slow_motion) = me.table.slow_motion {
        return Director { referee, me, slow_motion, kind, was_held: false }.travel(seats);
    }
    referee.send_turn(me, kind, seats);
    referee.await_turn(me)?;
    referee.end_trip(me)
}

impl<G: Game> Director<'_, '_, '_, G> {
    fn travel(mut self, seats: &[Seat]) -> Result<Trip, Error> {
        let mut position =
            Position { stop: 0, seat: Seat::REFEREE, next: Operation::Post(seats[0]) };
        self.referee.players.position = Some(position);
        match self.kind {
            RouteKind::RollCall => self.start_players(seats)?,
            _ => self.referee.frontend.show_step(Step::Planned),
        }
        while self.hold()? {
            let Some(next) = self.take_step(position, seats)? else { break };
            position = next;
            self.referee.players.position = Some(position);
            if !self.referee.players.turn_is_out {
                break;
            }
            // Every process is at a gate, so even the notes of an unfinished step are final.
            self.referee.enter_stops_before(position.stop)?;
        }
        // With the first post still to come, the shared route is the previous one.
        let trip = match position.stop {
            0 => Trip::Fruitless,
            _ => self.referee.end_trip(self.me)?,
        };
        Ok(if trip == Trip::Fruitless && self.was_held { Trip::Excused } else { trip })
    }

    /// Lets each new player report its list and go on to its first wait.
    fn start_players(&mut self, seats: &[Seat]) -> Result<(), Error> {
        for &seat in seats {
            if self.release(seat)?.is_none() {
                break;
            }
            self.referee.frontend.show_list(seat, self.slow_motion.reported_list());
        }
        Ok(())
    }

    /// Waits until the next step may be taken. False after a fault. Nobody watches a roll call.
    fn hold(&mut self) -> Result<bool, Error> {
        while self.referee.faults.is_empty() {
            self.was_held =
                self.kind != RouteKind::RollCall && self.referee.catch_up()? == Readiness::Held;
            self.referee.look_around()?;
            if !self.was_held {
                break;
            }
        }
        Ok(self.referee.faults.is_empty())
    }

    /// Returns where the turn is afterwards, or `None` after a fault.
    fn take_step(&mut self, at: Position, seats: &[Seat]) -> Result<Option<Position>, Error> {
        let Position { stop, seat, next: operation } = at;
        let held_before = match (seat, operation) {
            (Seat::REFEREE, Operation::Post(_)) => {
                self.referee.send_turn(self.me, self.kind, seats);
                Some(Operation::Wait)
            }
            (Seat::REFEREE, _) => {
                self.referee.await_turn(self.me)?;
                Some(Operation::Write)
            }
            _ => self.release(seat)?,
        };
        let Some(next) = held_before.filter(|_| self.referee.faults.is_empty()) else {
            return Ok(None);
        };
        let (step, position) = match operation {
            Operation::Wait => (Step::Woke { seat }, Position { next, ..at }),
            Operation::Write => {
                self.referee.check_steps();
                let Some(action) = self.referee.ledger.action_at(stop - 1) else {
                    if self.referee.faults.is_empty() {
                        self.referee.faults.push(Violation::Corrupt.into());
                    }
                    return Ok(None);
                };
                let action = format!("{action:#}");
                self.referee.frontend.show_list(seat, self.slow_motion.reported_list());
                (Step::Wrote { seat, action }, Position { next, ..at })
            }
            Operation::Post(to) => {
                let posted = Position { stop: stop + 1, seat: to, next: Operation::Wait };
                (Step::Posted { seat, to }, posted)
            }
        };
        match self.kind {
            RouteKind::RollCall => self.referee.check_steps(),
            _ => self.referee.frontend.show_step(step),
        }
        Ok(Some(position))
    }

    /// Opens a player's gate, and returns what it is held before next, or `None` after a fault.
    /// Only this time counts towards `--timeout`.
    fn release(&mut self, seat: Seat) -> Result<Option<Operation>, Error> {
        self.slow_motion.open_gate(seat);
        let mut watchdog = Watchdog::default();
        while self.referee.faults.is_empty() {
            if let Some(operation) = self.slow_motion.await_arrival() {
                return Ok(Some(operation));
            }
            self.referee.watch(&mut watchdog, |_| Some(seat))?;
        }
        Ok(None)
    }
}
