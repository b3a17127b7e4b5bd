//! What the referee does around the protocol: it forks the players, watches them while the turn is
//! out, checks what they wrote, and sees them off.
//!
//! Whatever the players do wrong goes into `faults`. An `Err` is the end of the program.

use std::process::ExitStatus;
use std::time::Duration;

use super::equipment::Watched;
use super::fault::{Cause, Fault, Violation};
use super::frontend::{Frontend, Readiness};
use super::game::Game;
use super::ledger::Ledger;
use super::operations::Process;
use super::players::Players;
use super::probe::journal::{EntryKind, Journal};
use super::protocol;
use super::route::RouteKind;
use super::seat::Seat;
use super::watchdog::Watchdog;
use crate::support::error::Error;
use crate::support::os::children::{Life, Undisturbed};
use crate::support::os::clock::Ticker;
use crate::support::os::signals;

/// The referee for as long as one set of player processes lasts.
pub struct Referee<'t, 'j, G: Game> {
    pub game: &'t mut G,
    pub frontend: &'t mut dyn Frontend<G::Event>,
    pub journal: &'t mut Journal<'j>,
    pub players: Players<'t, G::Board>,
    /// `None` waits forever.
    pub timeout: Option<Duration>,
    pub ticker: Ticker,
    pub faults: Vec<Fault>,
    pub ledger: Ledger<G>,
}

/// What came of sending the turn round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trip {
    /// At least one step was good. Those before a fault are kept.
    Fruitful,
    Fruitless,
    /// No step was good, but the fault came while the game was held, so none was owed.
    Excused,
}

impl<'t, G: Game> Referee<'t, '_, G> {
    pub fn fork_players(&mut self, me: &Process<'t, G::Board>) -> Result<(), Error> {
        for seat in self.game.seats().players() {
            signals::check_quit()?;
            let restarts = self.players.counts.restarts;
            let forked = self.players.children.fork(&seat.to_string(), || {
                let mut me = me.forked(seat, restarts);
                me.probe.sabotage.reach("seating");
                let player = self.game.sit_down(seat, &me.table.shared.heartbeat);
                let mut player = Watched::new(player, &me);
                let status =
                    protocol::take_turns(&mut me, &mut player).map_or_else(|it| it as i32, |()| 0);
                // The kernel frees a list of millions far faster than a walk along it would.
                std::mem::forget((me, player));
                status
            });
            let pid = forked.map_err(|cause| {
                let way_out = "use fewer players, or raise the limit on processes (ulimit -u)";
                Error::system(format_args!("fork {seat}"), cause, way_out)
            })?;
            self.journal.enter(EntryKind::Forked { seat, pid })?;
        }
        Ok(())
    }

    pub fn begin_trip(&mut self, kind: RouteKind, seats: &[Seat]) -> Result<(), Error> {
        seats.clone_into(&mut self.players.route);
        self.ledger.open(kind, self.journal.is_kept() || self.players.table.slow_motion.is_some());
        self.journal.enter(EntryKind::Routed { kind, seats })
    }

    pub fn send_turn(&mut self, me: &mut Process<'t, G::Board>, kind: RouteKind, seats: &[Seat]) {
        me.tuning.iter_mut().for_each(|tuning| tuning.before_route(seats.len()));
        self.players.turn_is_out = true;
        self.faults.extend(protocol::send_turn(me, kind, seats).err().map(Fault::from));
    }

    /// Returns when the turn is back, or after a fault.
    pub fn await_turn(&mut self, me: &mut Process<'t, G::Board>) -> Result<(), Error> {
        if !self.faults.is_empty() {
            return Ok(());
        }
        let (mut watchdog, mut watched) = (Watchdog::default(), Ok(()));
        let is_back = protocol::await_turn(me, || {
            watched = self.watch(&mut watchdog, Players::laggard);
            watched.is_ok() && self.faults.is_empty()
        });
        self.faults.extend(is_back.err().map(Fault::from));
        if is_back == Ok(true) {
            self.players.turn_is_out = false;
            self.players.count_turn(Seat::REFEREE);
        }
        watched
    }

    /// Checks the steps that have been taken since the last check against the record.
    pub fn check_steps(&mut self) {
        let checked = self.ledger.check(&mut self.players, self.game, self.frontend);
        self.faults.extend(checked.err());
    }

    pub fn end_trip(&mut self, me: &Process<'t, G::Board>) -> Result<Trip, Error> {
        let since = self.journal.now();
        me.probe.sabotage.reach("check");
        self.check_steps();
        self.ledger.enter(&self.players, self.journal, usize::MAX, since)?;
        let steps = self.ledger.good_steps();
        if !self.players.turn_is_out && !self.ledger.has_bad_step() {
            if steps < self.players.route.len() {
                self.faults.push(Violation::WokenOutOfTurn.into());
            } else {
                self.journal.enter(EntryKind::Checked { since, steps })?;
            }
        }
        Ok(if steps > 0 { Trip::Fruitful } else { Trip::Fruitless })
    }

    /// Brings the journal up to date in the middle of a trip, for the stops before `end`.
    pub fn enter_stops_before(&mut self, end: usize) -> Result<(), Error> {
        self.ledger.enter(&self.players, self.journal, end, self.journal.now())
    }

    /// Tells the players to leave, and waits for them. A stopped one cannot, and is not waited for.
    pub fn dismiss(&mut self, me: &mut Process<'t, G::Board>) -> Result<(), Error> {
        let seats = self.game.seats();
        self.journal.enter(EntryKind::Routed { kind: RouteKind::Leave, seats: &[] })?;
        if let Some(slow_motion) = me.table.slow_motion {
            seats.players().for_each(|seat| slow_motion.open_gate(seat));
        }
        // Seat by seat and with no signal, so that the order in which they leave makes no difference.
        let _undisturbed = Undisturbed::by_children();
        if let Err(violation) = protocol::dismiss(me, seats) {
            self.faults.push(violation.into());
            return Ok(());
        }
        seats.players().try_for_each(|to| self.journal.enter(EntryKind::Posted { to }))?;
        let mut watchdog = Watchdog::default();
        for (index, seat) in seats.players().enumerate() {
            while self.players.is(seat, Life::Running) {
                let ended = self.players.children.await_change(Some(index));
                signals::check_quit()?;
                self.journal.keep_up()?;
                for (seat, status) in self.players.by_seat(ended) {
                    self.see_off(seat, status)?;
                }
                if self.ticker.has_ticked() && self.times_out(&mut watchdog, seat.0.into(), seat) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn see_off(&mut self, seat: Seat, status: ExitStatus) -> Result<(), Error> {
        if status.success() {
            return self.journal.enter(EntryKind::SawOff { seat });
        }
        self.faults.push(self.players.fault(seat, status.into()));
        Ok(())
    }

    /// Notices deaths, then signals: Ctrl-C kills the players too, and that is no fault.
    pub fn look_around(&mut self) -> Result<(), Error> {
        let ended = self.players.children.poll();
        for (seat, status) in self.players.by_seat(ended) {
            self.faults.push(self.players.fault(seat, status.into()));
        }
        signals::check_quit()
    }

    pub fn catch_up(&mut self) -> Result<Readiness, Error> {
        self.journal.keep_up()?;
        self.frontend.catch_up(&|| self.players.snapshot())
    }

    pub fn refresh_frontend(&mut self) -> Result<Readiness, Error> {
        self.frontend.refresh(&|| self.players.snapshot())
    }

    /// What the referee does each time that a signal cuts its wait for the players short.
    pub fn watch(
        &mut self,
        watchdog: &mut Watchdog,
        laggard: impl Fn(&Players<'t, G::Board>) -> Option<Seat>,
    ) -> Result<(), Error> {
        self.look_around()?;
        if !self.faults.is_empty() || !self.ticker.has_ticked() {
            return Ok(());
        }
        // A trace must not fall behind while one player holds the route up.
        if self.journal.is_kept() && self.players.turn_is_out && watchdog.is_stalled() {
            self.check_steps();
            self.enter_stops_before(self.ledger.good_steps())?;
        }
        self.journal.keep_up()?;
        if self.refresh_frontend()? == Readiness::Ready
            && let Some(laggard) = laggard(&self.players)
        {
            let beats = self.players.table.shared.heartbeat.beats();
            let progress = beats.saturating_add(self.players.steps_taken() as u64);
            self.times_out(watchdog, progress, laggard);
        }
        Ok(())
    }

    /// Counts one tick of waiting for `laggard`. True, with a fault, if that was one too many.
    fn times_out(&mut self, watchdog: &mut Watchdog, progress: u64, laggard: Seat) -> bool {
        let stalled = watchdog.tick(progress);
        let Some(after) = self.timeout.filter(|&limit| stalled >= limit) else { return false };
        let stopped = self.players.is(laggard, Life::Stopped);
        self.faults.push(self.players.fault(laggard, Cause::TimedOut { after, stopped }));
        true
    }
}
