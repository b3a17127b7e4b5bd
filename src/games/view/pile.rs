//! The pile game as text, summary and JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::format::{Format, FormatName, GameEvent};
use super::printer::Printer;
use crate::games::pile::rules::{Event, Outcome, Player, Reason, Setup, Turn};
use crate::games::pile::solo::Transcript;
use crate::games::pile::stack::Weight;
use crate::support::error::Error;
use crate::support::progress::Progress;
use crate::support::text::{JSON_VERSION, json_line};

impl GameEvent for Event {
    fn is_card(&self) -> bool {
        matches!(self, Self::Turn(_))
    }
}

impl Transcript for Printer<Event> {
    fn write(&mut self, event: &Event) {
        self.print(event);
    }

    fn note(&mut self, line: &str) {
        self.remark(line);
    }

    fn catch_up(&mut self, everything: bool) -> Result<bool, Error> {
        self.flush(everything)
    }
}

pub fn format(name: FormatName, setup: Setup) -> Box<dyn Format<Event>> {
    let weight = Weight::of_new_pile(setup.cards);
    match name {
        FormatName::Text => {
            let lines = setup.all_players().map(|player| WeightLine::new(player, weight));
            Box::new(Text { lines: lines.collect() })
        }
        FormatName::Summary => {
            Box::new(Summary(Progress { done: 0, total: setup.turns, unit: "turns" }))
        }
        FormatName::Json => Box::new(Json { setup, weights: vec![weight.0; setup.players.into()] }),
    }
}

pub fn summary(Outcome { winner, reason, .. }: Outcome) -> String {
    match reason {
        Reason::Empty => format!("Game is over; player {winner} has no cards left."),
        Reason::Lightest => format!("No more turns. Player {winner} wins."),
    }
}

/// A turn changes two weights at most, so the other players' lines are only copied.
struct Text {
    lines: Vec<WeightLine>,
}

struct WeightLine {
    bytes: Vec<u8>,
    weight_starts: usize,
}

impl WeightLine {
    fn new(player: Player, weight: Weight) -> Self {
        let bytes = format!("\tplayer {player}: weight: ").into_bytes();
        let mut line = Self { weight_starts: bytes.len(), bytes };
        line.set(weight);
        line
    }

    fn set(&mut self, weight: Weight) {
        self.bytes.truncate(self.weight_starts);
        match u64::try_from(weight.0) {
            Ok(small) => push_number(&mut self.bytes, small),
            Err(_) => push_number(&mut self.bytes, weight.0),
        }
        self.bytes.push(b'\n');
    }
}

/// Several times as fast as `write!`, and formatting is most of what `cards` does.
fn push_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

impl Text {
    fn write_turn(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        out.extend_from_slice(b"turn ");
        push_number(out, turn.number);
        out.extend_from_slice(b": player ");
        push_number(out, turn.from.0);
        out.extend_from_slice(b" sends a card to ");
        push_number(out, turn.to.0);
        out.extend_from_slice(b", from ");
        out.extend_from_slice(turn.end.name().as_bytes());
        out.push(b'\n');
        for (player, weight) in turn.weights {
            self.lines[player.index()].set(weight);
        }
        for line in &self.lines {
            out.extend_from_slice(&line.bytes);
        }
    }
}

impl Format<Event> for Text {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        match event {
            Event::Start => {}
            Event::Turn(turn) => self.write_turn(turn, out),
            Event::End(outcome) => writeln!(out, "{}", summary(*outcome))?,
        }
        Ok(())
    }
}

struct Summary(Progress);

impl Format<Event> for Summary {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        match event {
            Event::Start => {}
            Event::Turn(turn) => self.0.done = turn.number,
            Event::End(outcome) => {
                self.0.done = self.0.total;
                writeln!(out, "{}", summary(*outcome))?;
            }
        }
        Ok(())
    }

    fn progress(&self) -> Option<Progress> {
        Some(self.0)
    }
}

struct Json {
    setup: Setup,
    weights: Vec<u128>,
}

/// The names and the order of these fields are the format.
#[derive(Serialize)]
#[serde(untagged)]
enum Fields<'a> {
    Game { version: u8, players: u16, cards: u32, turns: u64 },
    Turn { turn: u64, from: u16, end: &'a str, to: u16, card: u32, weights: &'a [u128] },
    Result { turns: u64, winner: u16, reason: &'a str },
}

impl Format<Event> for Json {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        match *event {
            Event::Start => {
                let Setup { players, cards, turns } = self.setup;
                let fields = Fields::Game { version: JSON_VERSION, players, cards, turns };
                json_line("game", fields, out)
            }
            Event::Turn(Turn { number: turn, from, end, to, card, weights }) => {
                for (player, weight) in weights {
                    self.weights[player.index()] = weight.0;
                }
                let (from, end, to, card) = (from.0, end.name(), to.0, card.0);
                let fields = Fields::Turn { turn, from, end, to, card, weights: &self.weights };
                json_line("turn", fields, out)
            }
            Event::End(Outcome { turns, winner, reason }) => {
                let reason = if reason == Reason::Empty { "empty" } else { "lightest" };
                json_line("result", Fields::Result { turns, winner: winner.0, reason }, out)
            }
        }
    }
}
