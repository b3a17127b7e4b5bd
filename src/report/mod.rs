//! Turns a game's events into text and JSON, and gets them out. It knows nothing of processes.

mod output;
pub mod pile;
mod printer;
mod progress;
pub mod style;
pub mod trick;
mod trick_text;

use std::io::{self, Write};

use serde::Serialize;

pub use output::{Output, say};
pub use printer::{Manner, Printer};
use progress::Progress;

/// The `version` of the JSON formats. Fields may be added without raising it.
const JSON_VERSION: u8 = 1;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FormatName {
    /// The whole game, for people
    Text,
    /// The result alone
    Summary,
    /// JSON Lines, one event a line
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

fn json_line(event: &str, fields: impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a, Fields> {
        event: &'a str,
        #[serde(flatten)]
        fields: Fields,
    }
    serde_json::to_writer(&mut *out, &Line { event, fields })?;
    writeln!(out)
}

/// "1 card", "2 cards".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
