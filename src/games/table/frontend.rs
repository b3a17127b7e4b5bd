//! What the table asks of whoever is shown the game.

use super::fault::Fault;
use super::seat::Seat;
use super::snapshot::Snapshot;
use super::step::{Step, Walk};
use crate::support::error::Error;

/// No call but `close` blocks for longer than a tick of the clock.
pub trait Frontend<Event> {
    fn show(&mut self, event: &Event);

    /// A line for stderr.
    fn remark(&mut self, line: &str);

    fn show_fault(&mut self, _fault: &Fault, line: &str) {
        self.remark(line);
    }

    /// Only in slow motion. A write comes after the events that it caused.
    fn show_step(&mut self, _step: Step) {}

    /// Only in slow motion: a player's list, or the two ends of a long one, as it has walked it.
    fn show_list(&mut self, _seat: Seat, _walk: Walk) {}

    fn pace(&self) -> Pace;

    /// Asked before each route, and in slow motion before each step. Here the game can be held.
    fn catch_up(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error>;

    /// The game is waiting for something else, so all that was shown should now be seen.
    fn refresh(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error>;

    /// Writes what is left, however the game ended.
    fn close(&mut self) -> Result<(), Error>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// As many plays on a route as the game can plan.
    Flat,
    /// One play on each route.
    PlayByPlay,
    /// The routes of `Flat`, with each process held before each wait, write and post.
    SlowMotion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// Paused, delaying or blocked on output.
    Held,
}
