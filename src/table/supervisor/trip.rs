//! One trip of the turn: the referee sends it along a route, waits, and checks each step.
//!
//! Whatever the players do wrong goes into `faults`. An `Err` is the end of the program.

use std::fmt;

use super::Supervisor;
use crate::error::Error;
use crate::table::fault::{Cause, Fault};
use crate::table::game::{Deed, Foul, Game, Readiness};
use crate::table::journal::Happening;
use crate::table::sabotage::{self, Point};
use crate::table::seat::Seat;
use crate::table::wait::Wake;
use crate::table::watchdog::Watchdog;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errand {
    RollCall,
    Play,
}

impl<G: Game> Supervisor<'_, G> {
    /// Returns the number of good steps. Even after a fault, those before it are kept.
    pub(super) fn travel(&mut self, errand: Errand) -> Result<usize, Error> {
        let sent = self.journal.now();
        self.faults.extend(self.table.send(&self.route).err());
        self.journal.enter(sent, Happening::Routed { route: &self.route })?;
        self.journal.enter(sent, Happening::Posted { to: self.route[0] })?;

        let wake = self.await_turn()?;

        let (taken, back) = (self.table.steps_taken(), self.journal.now());
        for step in 0..taken {
            match self.check(errand, step) {
                Ok(deed) if self.journal.is_kept() => {
                    let player = self.table.player_at(step);
                    let note = &self.table.shared().notes[step];
                    let next = self.route.get(step + 1).copied().unwrap_or(Seat::REFEREE);
                    let deed = deed.as_ref().map_or(&AnswersRollCall as &dyn Deed, |deed| deed);
                    self.journal.enter_step((player.seat, player.pid), note, deed, next, back)?;
                }
                Ok(_) => {}
                Err(fault) => {
                    self.faults.push(fault);
                    return Ok(step);
                }
            }
        }
        match wake {
            Some(wake) if taken == self.route.len() => {
                self.journal.enter(back, Happening::Woke { since: sent, wake })?;
                let checked = Happening::Checked { since: back, steps: taken };
                self.journal.enter(self.journal.now(), checked)?;
            }
            // The turn has come back before the end of the route.
            Some(_) => self.faults.push(Fault::GARBLED),
            None => {}
        }
        Ok(taken)
    }

    /// Waits until the turn is back, or with `None` until there is a fault.
    fn await_turn(&mut self) -> Result<Option<Wake>, Error> {
        let mut watchdog = Watchdog::default();
        while self.faults.is_empty() {
            if let Some(wake) = self.table.await_turn() {
                return Ok(Some(wake));
            }
            self.look_around()?;
            if self.faults.is_empty()
                && self.ticker.has_ticked()
                && self.audience.refresh(&|| self.table.snapshot())? == Readiness::Ready
            {
                let beats = self.table.shared().pulse.beats();
                let stalled = watchdog.tick(beats.saturating_add(self.table.steps_taken() as u64));
                if let Some(after) = self.options.timeout.filter(|&limit| stalled >= limit) {
                    self.faults.extend(self.table.laggard().map(|player| {
                        player.fault(Cause::TimedOut { after, stopped: player.is_stopped() })
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Was the step taken by the right player, and by the rules? A roll call has no deed.
    fn check(&mut self, errand: Errand, step: usize) -> Result<Option<G::Deed>, Fault> {
        sabotage::reach(Point::Check);
        self.table.check_signature(step)?;
        if errand == Errand::RollCall {
            return Ok(None);
        }
        match self.game.check(&self.table.shared().board, step, self.audience) {
            Ok(deed) => Ok(Some(deed)),
            Err(Foul(what)) => Err(self.table.player_at(step).fault(Cause::Foul(what))),
        }
    }
}

struct AnswersRollCall;

impl fmt::Display for AnswersRollCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("answers the roll call")
    }
}

impl Deed for AnswersRollCall {
    fn title(&self) -> String {
        "roll call".to_owned()
    }

    fn is_play(&self) -> bool {
        false
    }
}
