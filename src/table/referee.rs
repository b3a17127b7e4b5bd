//! What the referee does around the protocol: it forks the players, watches them while the turn is
//! out, checks what they wrote, and sees them off.
//!
//! Whatever the players do wrong goes into `faults`. An `Err` is the end of the program.

use std::process::ExitStatus;
use std::time::Duration;

use super::fault::{Breach, Cause, Fault};
use super::frontend::{Frontend, Readiness};
use super::game::{Foul, Game};
use super::operations::Process;
use super::players::Players;
use super::probe::journal::{Action, EntryKind, Journal, Stop};
use super::protocol;
use super::route::RouteKind;
use super::seat::Seat;
use super::watchdog::Watchdog;
use crate::error::Error;
use crate::os::children::Life;
use crate::os::clock::{Moment, Ticker};
use crate::os::signals;

/// The referee for as long as one seating lasts.
pub struct Referee<'t, 'j, G: Game> {
    pub game: &'t mut G,
    pub frontend: &'t mut dyn Frontend<G::Event>,
    pub journal: &'t mut Journal<'j>,
    pub players: Players<'t, G::Board>,
    /// `None` waits for ever.
    pub timeout: Option<Duration>,
    pub ticker: Ticker,
    pub faults: Vec<Fault>,
}

impl<'t, G: Game> Referee<'t, '_, G> {
    /// Forks the players, and waits until each has built its hand.
    pub fn seat_players(&mut self, me: &mut Process<'t, G::Board>) -> Result<(), Error> {
        let seats: Vec<Seat> = self.game.seats().players().collect();
        for &seat in &seats {
            signals::check_quit()?;
            let reseats = self.players.counts.reseats;
            let forked = self.players.children.fork(&seat.to_string(), || {
                let mut me = me.forked(seat, reseats);
                me.probe.sabotage.reach("seating");
                let mut player = self.game.sit_down(seat, &me.table.shared.heartbeat);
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
        self.travel(me, RouteKind::RollCall, &seats).map(drop)
    }

    /// Sends the turn round and returns the number of good steps. Those before a fault are kept.
    pub fn travel(
        &mut self,
        me: &mut Process<'t, G::Board>,
        kind: RouteKind,
        seats: &[Seat],
    ) -> Result<usize, Error> {
        self.journal.enter(EntryKind::Routed { kind, seats })?;
        seats.clone_into(&mut self.players.route);
        me.tuning.iter_mut().for_each(|tuning| tuning.before_route(seats.len()));

        let (mut watchdog, mut watched) = (Watchdog::default(), Ok(()));
        self.players.turn_is_out = true;
        let trip = protocol::send_turn_round(me, kind, seats, || {
            watched = self.watch(&mut watchdog);
            watched.is_ok() && self.faults.is_empty()
        });
        watched?;
        self.faults.extend(trip.err().map(Fault::from));
        if trip == Ok(true) {
            self.players.turn_is_out = false;
            self.players.count_turn(Seat::REFEREE);
        }
        self.check_trip(me, kind)
    }

    /// Tells the players to leave, and waits for them. A stopped one cannot, and is not waited for.
    pub fn dismiss(&mut self, me: &mut Process<'t, G::Board>) -> Result<(), Error> {
        let seats = self.game.seats();
        self.journal.enter(EntryKind::Routed { kind: RouteKind::Leave, seats: &[] })?;
        if let Err(breach) = protocol::dismiss(me, seats) {
            self.faults.push(breach.into());
            return Ok(());
        }
        seats.players().try_for_each(|to| self.journal.enter(EntryKind::Posted { to }))?;
        let mut watchdog = Watchdog::default();
        for seat in seats.players() {
            while self.players.is(seat, Life::Running) {
                let ended = self.players.children.await_change();
                signals::check_quit()?;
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

    pub fn refresh_frontend(&mut self) -> Result<Readiness, Error> {
        self.frontend.refresh(&|| self.players.snapshot())
    }

    /// What the referee does each time that a signal cuts its wait for the turn short.
    fn watch(&mut self, watchdog: &mut Watchdog) -> Result<(), Error> {
        self.look_around()?;
        if self.faults.is_empty()
            && self.ticker.has_ticked()
            && self.refresh_frontend()? == Readiness::Ready
            && let Some(laggard) = self.players.laggard()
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

    fn check_trip(&mut self, me: &Process<'t, G::Board>, kind: RouteKind) -> Result<usize, Error> {
        let (taken, since) = (self.players.steps_taken(), self.journal.now());
        let (mut good, mut actions) = (0, Vec::new());
        let checked = (0..taken).try_for_each(|step| {
            me.probe.sabotage.reach("check");
            actions.extend(self.check_step(kind, step)?.filter(|_| self.journal.is_kept()));
            good += 1;
            Ok(())
        });
        self.enter_trip(&actions, since)?;
        match checked {
            Err(fault) => self.faults.push(fault),
            Ok(()) if self.players.turn_is_out => {}
            Ok(()) if taken < self.players.route.len() => {
                self.faults.push(Breach::WokenOutOfTurn.into());
            }
            Ok(()) => self.journal.enter(EntryKind::Checked { since, steps: taken })?,
        }
        Ok(good)
    }

    /// Was the step taken by the right player, and by the rules? A roll call has no action.
    fn check_step(&mut self, kind: RouteKind, step: usize) -> Result<Option<G::Action>, Fault> {
        self.players.check_signature(step)?;
        if kind == RouteKind::RollCall {
            return Ok(None);
        }
        let checked = self.game.check(&self.players.table.shared.board, step, self.frontend);
        let seat = self.players.route[step];
        checked.map(Some).map_err(|Foul(what)| self.players.fault(seat, Cause::Foul(what)))
    }

    fn enter_trip(&mut self, actions: &[G::Action], end: Moment) -> Result<(), Error> {
        if !self.journal.is_kept() {
            return Ok(());
        }
        let players = &self.players;
        let seats = players.route.iter().copied().chain([Seat::REFEREE]);
        let stops = seats.enumerate().map_while(|(step, seat)| {
            let action = actions.get(step).map(|action| action as &dyn Action);
            let (pid, semaphore) = (players.pid(seat)?, players.semaphore_value(seat));
            Some(Stop { seat, pid, semaphore, action })
        });
        self.journal.enter_trip(&players.table.shared.notes, stops, end)
    }
}
