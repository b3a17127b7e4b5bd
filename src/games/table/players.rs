//! What the referee knows of its players: who lives, and how far the turn has come.

use std::process::ExitStatus;

use nix::unistd::Pid;

use super::fault::{Cause, Fault, Violation};
use super::layout::Table;
use super::seat::Seat;
use super::snapshot::{Position, Process, Snapshot, State};
use super::step::Operation;
use crate::support::os::children::{Child, Children, Life};
use crate::support::os::semaphore::Semaphore;

/// What is counted over all starts.
pub struct Counts {
    pub restarts: u64,
    /// How often each process has had the turn.
    pub turns: Vec<u64>,
}

/// One set of player processes. Dropping it kills those who have not left.
pub struct Players<'t, Board> {
    pub table: Table<'t, Board>,
    /// In the order of their seats.
    pub children: Children,
    /// The referee's own copy of the latest route; the shared one may be written over.
    pub route: Vec<Seat>,
    pub turn_is_out: bool,
    /// Kept by the director of slow motion.
    pub position: Option<Position>,
    pub counts: &'t mut Counts,
}

impl<'t, Board> Players<'t, Board> {
    /// With nobody forked yet.
    pub fn new(table: Table<'t, Board>, counts: &'t mut Counts) -> Self {
        let (children, route) = (Children::default(), Vec::new());
        Self { table, children, route, turn_is_out: false, position: None, counts }
    }

    /// How many steps of the route the players say that they have taken.
    pub fn steps_taken(&self) -> usize {
        self.table.shared.route.position().min(self.route.len())
    }

    /// Checks that `step` was taken by the player whose turn it was.
    pub fn check_signature(&mut self, step: usize) -> Result<(), Fault> {
        let signer = self.table.shared.route.signature_at(step);
        if signer == self.route[step] {
            self.count_turn(signer);
            Ok(())
        } else if self.child(signer).is_some() {
            Err(self.fault(signer, Cause::PlayedOutOfTurn))
        } else {
            Err(Violation::Corrupt.into())
        }
    }

    pub fn count_turn(&mut self, seat: Seat) {
        if let Some(index) = self.table.seats.index(seat) {
            self.counts.turns[index] += 1;
        }
    }

    /// Who is holding the table up. A player stopped just before its post has already advanced
    /// the route, so a stopped player comes before one who merely owes the play.
    pub fn laggard(&self) -> Option<Seat> {
        let owing = Some(self.turn_holder()).filter(|&seat| seat != Seat::REFEREE);
        let previous = self.route[..self.steps_taken()].last().copied();
        let mut suspects = owing.into_iter().chain(previous).chain(self.table.seats.players());
        suspects.find(|&seat| self.is(seat, Life::Stopped)).or(owing).or(previous)
    }

    /// Turns the children that have ended into seats.
    pub fn by_seat(&self, ended: Vec<(usize, ExitStatus)>) -> Vec<(Seat, ExitStatus)> {
        let seat = |index: usize| Seat(self.table.seats.first + index as u16);
        ended.into_iter().map(|(index, status)| (seat(index), status)).collect()
    }

    pub fn fault(&self, seat: Seat, cause: Cause) -> Fault {
        Fault { player: self.child(seat).map(|child| (seat, child.pid)), cause }
    }

    pub fn is(&self, seat: Seat, life: Life) -> bool {
        self.child(seat).is_some_and(|child| child.life == life)
    }

    pub fn pid(&self, seat: Seat) -> Option<Pid> {
        if seat == Seat::REFEREE { Some(Pid::this()) } else { Some(self.child(seat)?.pid) }
    }

    pub fn semaphore_value(&self, seat: Seat) -> i32 {
        self.table.semaphore(seat).map_or(0, Semaphore::value)
    }

    pub fn snapshot(&self) -> Snapshot {
        let (seats, turn_holder) = (self.table.seats, self.turn_holder());
        let is_on_its_way = self.position.is_some_and(|at| at.next == Operation::Wait);
        let process = |seat: Seat| {
            let pid = self.pid(seat);
            let state = match self.child(seat).map(|child| child.life) {
                _ if pid.is_none() => State::Restarting,
                Some(Life::Reaped) => State::Restarting,
                Some(Life::Stopped) => State::Stopped,
                _ if seat == turn_holder && is_on_its_way => State::Posted,
                _ if seat == turn_holder => State::HoldsTurn,
                _ => State::Waits,
            };
            let turns = seats.index(seat).map_or(0, |index| self.counts.turns[index]);
            Process { seat, pid, semaphore: self.semaphore_value(seat), state, turns }
        };
        Snapshot {
            processes: [Seat::REFEREE].into_iter().chain(seats.players()).map(process).collect(),
            turn_holder,
            stops: [&[Seat::REFEREE], &self.route[..], &[Seat::REFEREE]].concat(),
            position: self.position,
            restarts: self.counts.restarts,
            segment: self.table.name.to_owned(),
        }
    }

    fn turn_holder(&self) -> Seat {
        if let Some(position) = self.position {
            return position.seat;
        }
        let coming = self.route.get(self.steps_taken()).filter(|_| self.turn_is_out);
        coming.copied().unwrap_or(Seat::REFEREE)
    }

    fn child(&self, seat: Seat) -> Option<Child> {
        self.children.all().get(self.table.seats.index(seat)?).copied()
    }
}
