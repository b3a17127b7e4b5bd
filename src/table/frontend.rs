//! What the table asks of whoever is shown the game.

use super::fault::Fault;
use super::snapshot::Snapshot;
use crate::error::Error;

/// No call but `close` blocks for longer than a tick of the clock.
pub trait Frontend<Event> {
    fn show(&mut self, event: &Event);

    /// A line for stderr.
    fn remark(&mut self, line: &str);

    fn show_fault(&mut self, _fault: &Fault, line: &str) {
        self.remark(line);
    }

    fn pace(&self) -> Pace;

    /// Asked before each route. This is where the frontend catches up, and holds the game.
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// Paused, delaying or blocked on output.
    Held,
}
