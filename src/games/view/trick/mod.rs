//! The trick game as text, summary and JSON.

pub mod json;
pub mod phrases;
mod text;

use std::io::{self, Write};

use super::format::{Format, FormatName, GameEvent};
use crate::games::trick::rules::{Event, Length, MajorRound};
use crate::support::progress::Progress;
use crate::support::terminal::style::Look;
use json::Json;
use phrases::Terms;
use text::Text;

impl GameEvent for Event {
    fn is_card(&self) -> bool {
        matches!(self, Self::Card(_))
    }
}

pub fn format(name: FormatName, terms: Terms) -> Box<dyn Format<Event>> {
    match name {
        FormatName::Text => Box::new(Text { terms, look: Look::of_stdout() }),
        FormatName::Summary => Box::new(Summary { terms, latest: None }),
        FormatName::Json => Box::new(Json(terms)),
    }
}

struct Summary {
    terms: Terms,
    latest: Option<MajorRound>,
}

impl Format<Event> for Summary {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        match *event {
            Event::Major(round) => self.latest = Some(round),
            Event::End(outcome) => writeln!(out, "{}", self.terms.summary(outcome))?,
            _ => {}
        }
        Ok(())
    }

    fn progress(&self) -> Option<Progress> {
        let (rounds, points) =
            self.latest.map_or((0, 0), |last| (last.major, last.score.highest()));
        Some(match self.terms.length {
            Length::To(total) => Progress { done: points, total, unit: "major points" },
            Length::Rounds(total) => Progress { done: rounds, total, unit: "major rounds" },
        })
    }
}
