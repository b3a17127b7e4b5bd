//! What the screens on which the user is the scheduler have in common.

use std::fmt::Display;

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};

use super::theme::{AMBER, GREEN, RED, WIDE};

/// Of the marks in a listing.
pub const LEGEND: &str = " ▸ is about to run its line, z sleeps in it ";
pub const FIRST_CAPTION: &str = " You are the scheduler: nobody moves until you press Enter.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Paused,
    /// With who chooses, or what takes the time.
    Playing(&'static str),
    Bug,
    EndedWell,
    /// With no fault, but not well.
    Ended,
}

impl From<Status> for Span<'_> {
    fn from(status: Status) -> Self {
        match status {
            Status::Paused => " PAUSED: you choose ".bold().reversed(),
            Status::Playing(how) => how.fg(GREEN),
            Status::Bug => " BUG ".fg(RED).bold().reversed(),
            Status::EndedWell => " ENDED WELL ".fg(GREEN).bold().reversed(),
            Status::Ended => " ENDED ".fg(AMBER).bold().reversed(),
        }
    }
}

/// There is room for every panel at once.
pub fn is_large(screen: Rect) -> bool {
    screen.width >= WIDE && screen.height >= 36
}

/// The two lines under the title.
pub fn challenge(idea: &str, challenge: &str) -> Text<'static> {
    let challenge = format!(" {challenge}").fg(AMBER).bold();
    Text::from(vec![format!(" {idea}").into(), challenge.into()])
}

/// A process's number, beside the line that it has come to.
pub fn mark(
    number: impl Display,
    style: Style,
    is_asleep: bool,
    is_selected: bool,
) -> Span<'static> {
    let (sign, style) = if is_asleep { ('z', Style::new().fg(RED)) } else { ('▸', style) };
    let style = if is_selected { style.bold().reversed() } else { style.bold() };
    Span::styled(format!("{number}{sign}"), style)
}

/// The start of a process's row.
pub fn name(name: Span<'static>, is_selected: bool) -> Line<'static> {
    Line::from_iter(if is_selected {
        ["▸ ".into(), name.reversed()]
    } else {
        ["  ".into(), name]
    })
}
