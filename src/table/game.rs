//! What the table asks of a game, and of whoever is shown it.

use std::fmt;

use zerocopy::FromBytes;

use super::fault::Fault;
use super::seat::{Seat, Seats};
use super::snapshot::Snapshot;
use super::watchdog::Pulse;
use crate::error::Error;

/// The referee's side of a game. It keeps a private record that only checked steps change.
pub trait Game {
    /// The game's part of the segment: atomics only.
    type Board: FromBytes + Sync;
    type Player: Player<Self::Board>;
    type Event;
    type Deed: Deed;

    fn seats(&self) -> Seats;

    /// Runs in a new player's process, on its copy of the record: builds the hand as last checked.
    fn sit_down(&self, seat: Seat, pulse: &Pulse) -> Self::Player;

    /// Writes the next orders on the board and pushes their seats on `route`. It trusts nothing
    /// that was on the board and leaves the record alone, so it can be repeated after a fault.
    fn plan(
        &mut self,
        board: &Self::Board,
        route: &mut Vec<Seat>,
        audience: &mut dyn Audience<Self::Event>,
    ) -> Result<Plan, Error>;

    /// After [`Plan::NeedsInput`]: blocks until there is input or a signal comes.
    fn await_input(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Holds one step of the route against the record. If it is right, records and shows it.
    fn check(
        &mut self,
        board: &Self::Board,
        step: usize,
        audience: &mut dyn Audience<Self::Event>,
    ) -> Result<Self::Deed, Foul>;
}

/// A player's side of a game, which lives in that player's process.
pub trait Player<Board> {
    fn act(&mut self, board: &Board, step: usize, pulse: &Pulse) -> Result<(), Garbled>;
}

pub enum Plan {
    Route,
    NeedsInput,
    Over,
}

/// What a player did in one step. Displays as a phrase: "writes KH on the board".
pub trait Deed: fmt::Display {
    /// A few words: "play KH".
    fn title(&self) -> String;
    fn is_play(&self) -> bool;
}

/// What a player did wrong, as a phrase: "wrote an illegal card".
pub struct Foul(pub String);

/// A player found something on the table that no honest process would have written.
pub struct Garbled;

/// Whoever is shown the game. No call blocks for longer than a tick of the clock.
pub trait Audience<Event> {
    fn show(&mut self, event: &Event);

    /// A line for stderr.
    fn remark(&mut self, line: &str);

    fn show_fault(&mut self, _fault: &Fault, line: &str) {
        self.remark(line);
    }

    fn pace(&self) -> Pace;

    /// Asked before each route. This is where the audience writes, draws and holds the game.
    fn catch_up(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error>;

    /// The game is waiting for something else, so all that was shown should now be seen.
    fn refresh(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error>;

    /// Writes what is left, however the game ended. This alone may block until it is read.
    fn close(&mut self) -> Result<(), Error>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// As many plays on a route as the game can plan.
    Flat,
    CardByCard,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// Paused, delaying or blocked on output.
    Held,
}
