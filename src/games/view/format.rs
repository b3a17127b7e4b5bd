//! What the output formats of both games share.

use std::io;

use crate::support::progress::Progress;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FormatName {
    Text,
    Summary,
    Json,
}

pub trait Format<Event> {
    /// Appends whole lines.
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()>;

    /// How far the game has come, for a format that prints nothing on the way.
    fn progress(&self) -> Option<Progress> {
        None
    }
}

/// An event that may be the play of a card, after which `--delay` holds the game.
pub trait GameEvent {
    fn is_card(&self) -> bool;
}
