//! The referee's side of the protocol: seat the players, send the turn round, get it back.

use nix::unistd::Pid;
use zerocopy::FromBytes;

use super::child::{self, Child};
use super::fault::{Cause, Fault};
use super::game::Player;
use super::journal::Stopwatch;
use super::player::take_turns;
use super::sabotage::{self, Point};
use super::seat::{Seat, Seats};
use super::segment::Segment;
use super::shared::Shared;
use super::wait::{WaitMode, Waiter, Wake};
use super::watchdog::Pulse;
use crate::error::Error;

/// The segment and the players at it. Dropping it ends them all.
pub struct Table<Board> {
    /// In the order of their seats.
    pub(super) players: Vec<Child>,
    pub(super) segment: Segment<Shared<Board>>,
    /// The referee's own copy of the latest route; the shared one may be written over.
    pub(super) route: Vec<Seat>,
    pub(super) turn_is_out: bool,
    /// How often each process has had the turn.
    pub(super) turns: Vec<u64>,
    pub(super) reseats: u64,
    waiter: Waiter,
}

impl<Board: FromBytes + Sync> Table<Board> {
    pub fn open(seats: Seats, mode: WaitMode) -> Result<Self, Error> {
        let segment: Segment<Shared<Board>> = Segment::create(seats)?;
        let mut waiter = Waiter::for_referee(mode, seats);
        waiter.before_seating(&segment.data().hints);
        Ok(Self {
            players: Vec::with_capacity(seats.count.into()),
            segment,
            route: Vec::new(),
            turn_is_out: false,
            turns: vec![0; seats.processes()],
            reseats: 0,
            waiter,
        })
    }

    pub fn shared(&self) -> &Shared<Board> {
        self.segment.data()
    }

    /// Forks the player for `seat`. `sit_down` runs in the new process.
    pub fn seat<P: Player<Board>>(
        &mut self,
        seat: Seat,
        timed: bool,
        sit_down: impl FnOnce(&Pulse) -> P,
    ) -> Result<Pid, Error> {
        let child = Child::fork(seat, || {
            sabotage::arm(seat, self.reseats, self.shared());
            sabotage::reach(Point::Seating);
            let waiter = self.waiter.for_player(seat);
            let player = sit_down(&self.shared().pulse);
            take_turns(&self.segment, seat, player, waiter, Stopwatch::start(timed))
        })?;
        let pid = child.pid;
        self.players.push(child);
        Ok(pid)
    }

    /// Sends the turn along `route`, which is not empty.
    pub fn send(&mut self, route: &[Seat]) -> Result<(), Fault> {
        route.clone_into(&mut self.route);
        self.shared().route.lay(route);
        self.waiter.before_route(route.len(), &self.segment.data().hints);
        self.turn_is_out = true;
        let rung = self.segment.bell(route[0]).and_then(|bell| bell.ring().ok());
        rung.ok_or(Fault::GARBLED)
    }

    /// Waits for the turn to come back. `None` if a signal comes first.
    pub fn await_turn(&mut self) -> Option<Wake> {
        let Shared { route, hints, .. } = self.segment.data();
        let wake = self.waiter.wait(self.segment.bell(Seat::REFEREE)?, route, hints)?;
        self.turn_is_out = false;
        self.count_turn(Seat::REFEREE);
        Some(wake)
    }

    /// How many steps of the route the players say that they have taken.
    pub fn steps_taken(&self) -> usize {
        self.shared().route.position().min(self.route.len())
    }

    /// Checks that `step` was taken by the player whose turn it was.
    pub fn check_signature(&mut self, step: usize) -> Result<(), Fault> {
        let signer = self.shared().route.signature_at(step);
        if signer == self.route[step] {
            self.count_turn(signer);
            return Ok(());
        }
        Err(match self.player(signer) {
            Some(player) => player.fault(Cause::OutOfTurn),
            None => Fault::GARBLED,
        })
    }

    pub fn turn_holder(&self) -> Seat {
        let due = self.route.get(self.steps_taken()).filter(|_| self.turn_is_out);
        due.copied().unwrap_or(Seat::REFEREE)
    }

    pub fn player(&self, seat: Seat) -> Option<&Child> {
        self.players.get(self.segment.seats().index(seat)?)
    }

    pub fn player_at(&self, step: usize) -> &Child {
        self.player(self.route[step]).expect("a route names seated players")
    }

    /// Who is holding the table up. A player stopped just before its post has already advanced
    /// the route, so a stopped player comes before one who merely owes the play.
    pub fn laggard(&self) -> Option<&Child> {
        let owing = self.player(self.turn_holder());
        let previous = self.route[..self.steps_taken()].last().and_then(|&seat| self.player(seat));
        let mut suspects = owing.into_iter().chain(previous).chain(&self.players);
        suspects.find(|player| player.is_stopped()).or(owing).or(previous)
    }

    /// The players who have died since the last call.
    pub fn deaths(&mut self) -> Vec<Fault> {
        child::poll(&mut self.players)
    }

    /// Ends all players and silences the bells, so that new players can sit down.
    pub fn clear(&mut self) -> Result<(), Error> {
        child::end_all(&mut self.players);
        self.turn_is_out = false;
        self.route.clear();
        self.reseats += 1;
        self.waiter.before_seating(&self.segment.data().hints);
        self.shared().pulse.reset();
        self.segment.reset_bells()
    }

    fn count_turn(&mut self, seat: Seat) {
        if let Some(index) = self.segment.seats().index(seat) {
            self.turns[index] += 1;
        }
    }
}

impl<Board> Drop for Table<Board> {
    fn drop(&mut self) {
        child::end_all(&mut self.players);
    }
}
