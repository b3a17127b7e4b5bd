//! What the table asks of a game.

use super::fault::Violation;
use super::frontend::Frontend;
use super::probe::Sabotage;
use super::probe::journal::Action;
use super::seat::{Seat, Seats};
use super::step::ListNode;
use super::watchdog::Heartbeat;
use crate::support::error::Error;
use crate::support::os::atomics::AtomicsOnly;

/// The referee's side of a game. It keeps a private record that only checked steps change.
pub trait Game {
    /// The game's part of the segment.
    type Board: AtomicsOnly;
    type Player: Player<Self::Board>;
    type Event;
    type Action: Action;

    fn seats(&self) -> Seats;

    /// Runs in a new player's process, on its copy of the record: builds the hand as last checked.
    fn sit_down(&self, seat: Seat, heartbeat: &Heartbeat) -> Self::Player;

    /// Writes the next instructions on the board and pushes their seats on `route`. It trusts nothing
    /// that was on the board and leaves the record alone, so it can be repeated after a fault.
    fn plan(
        &mut self,
        board: &Self::Board,
        route: &mut Vec<Seat>,
        frontend: &mut dyn Frontend<Self::Event>,
    ) -> Result<Plan, Error>;

    /// After [`Plan::NeedsInput`]: blocks until there is input or a signal comes.
    fn await_input(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Checks one step of the route against the record. If it is right, records and shows it.
    fn check(
        &mut self,
        board: &Self::Board,
        step: usize,
        frontend: &mut dyn Frontend<Self::Event>,
    ) -> Result<Self::Action, WrongPlay>;
}

/// A player's side of a game, which lives in that player's process.
pub trait Player<Board> {
    fn act(&mut self, turn: &Turn<'_, Board>) -> Result<(), Violation>;

    /// Walks the player's list, for the live view.
    fn list(&self) -> impl DoubleEndedIterator<Item = ListNode>;

    fn list_length(&self) -> usize;
}

/// What a player has while it holds the turn.
pub struct Turn<'a, Board> {
    pub board: &'a Board,
    /// Its place on the route.
    pub step: usize,
    pub heartbeat: &'a Heartbeat,
    pub sabotage: &'a Sabotage<'a>,
}

pub enum Plan {
    Route,
    NeedsInput,
    Over,
}

/// What a player did wrong, as a phrase that follows its name.
pub struct WrongPlay(pub String);
