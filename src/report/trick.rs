//! The trick game as summary and JSON, and the phrases that its text and live view share.

use std::io::{self, Write};

use serde::Serialize;

use super::style::Look;
use super::trick_text::Text;
use super::{Format, FormatName, GameEvent, JSON_VERSION, Progress, counted, json_line};
use crate::trick::card::Card;
use crate::trick::rules::{Event, Length, MajorRound, MinorRound, OpenerRule, Outcome};
use crate::trick::team::{Player, Tally, Team};

impl GameEvent for Event {
    fn is_card(&self) -> bool {
        matches!(self, Self::Card(_))
    }
}

/// What was settled before the match.
#[derive(Clone, Copy)]
pub struct Terms {
    /// `None` for given deals.
    pub seed: Option<u64>,
    pub length: Length,
    pub opener: OpenerRule,
}

pub fn format(name: FormatName, terms: Terms) -> Box<dyn Format<Event>> {
    match name {
        FormatName::Text => Box::new(Text { terms, look: Look::of_stdout() }),
        FormatName::Summary => Box::new(Summary { terms, latest: None }),
        FormatName::Json => Box::new(Json(terms)),
    }
}

impl Terms {
    pub fn source(self) -> String {
        self.seed.map_or("given deals".to_owned(), |seed| format!("seed {seed}"))
    }

    pub fn goal(self) -> String {
        match self.length {
            Length::To(points) => format!("first to {}", counted(points, "major point")),
            Length::Rounds(rounds) => counted(rounds, "major round"),
        }
    }

    pub fn summary(self, Outcome { majors, winner, score }: Outcome) -> String {
        let verdict = match winner {
            Some(team) => format!("Team {} wins the match", team.number()),
            None => "The match is drawn".to_owned(),
        };
        format!("{verdict}, {score} after {} ({}).", counted(majors, "major round"), self.source())
    }
}

pub fn winner_or_draw(winner: Option<Team>) -> String {
    winner.map_or("draw".to_owned(), |team| team.to_string())
}

pub fn major_round_line(round: MajorRound) -> String {
    let MajorRound { major, minor_score, winner, score } = round;
    let verdict = winner.map_or("is drawn".to_owned(), |team| format!("goes to {team}"));
    format!("Major round {major} {verdict}: minor points {minor_score}, major points {score}.")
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

struct Json(Terms);

#[derive(Serialize)]
struct MatchFields {
    version: u8,
    seed: Option<u64>,
    opener: OpenerRule,
}

#[derive(Serialize)]
struct MinorFields {
    major: u64,
    minor: u8,
    opener: Player,
    cards: [Card; 4],
    sums: Tally,
    winner: Option<Team>,
    score: Tally,
}

impl Format<Event> for Json {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        match *event {
            Event::Start => {
                let Terms { seed, opener, .. } = self.0;
                json_line("match", MatchFields { version: JSON_VERSION, seed, opener }, out)
            }
            Event::Deal(deal) => json_line("deal", deal, out),
            Event::Card(_) => Ok(()),
            Event::Minor(MinorRound { major, minor, plays, sums, winner, score }) => {
                let (opener, cards) = (plays[0].player, plays.map(|play| play.card));
                let fields = MinorFields { major, minor, opener, cards, sums, winner, score };
                json_line("minor", fields, out)
            }
            Event::Major(round) => json_line("major", round, out),
            Event::End(outcome) => json_line("result", outcome, out),
        }
    }
}
