//! The trick game as JSON Lines.

use std::io;

use serde::Serialize;

use super::phrases::Terms;
use crate::games::trick::card::{CardSet, Suit};
use crate::games::trick::rules::{Deal, Event, MajorRound, MinorRound, OpenerRule, Outcome};
use crate::games::trick::team::Team;
use crate::games::view::format::Format;
use crate::support::text::{JSON_VERSION, json_line};

pub struct Json(pub Terms);

type Pair = [u64; 2];

/// The names and the order of these fields are the format.
#[derive(Serialize)]
#[serde(untagged)]
enum Fields {
    Match {
        version: u8,
        seed: Option<u64>,
        opener: &'static str,
    },
    Deal {
        major: u64,
        dealer: usize,
        hands: [Vec<String>; 4],
    },
    Minor {
        major: u64,
        minor: u8,
        opener: usize,
        cards: [String; 4],
        sums: Pair,
        winner: Option<u8>,
        score: Pair,
    },
    Major {
        major: u64,
        minor_score: Pair,
        winner: Option<u8>,
        score: Pair,
    },
    Result {
        majors: u64,
        winner: Option<u8>,
        score: Pair,
    },
}

/// The same word as on the command line.
pub const fn opener_name(rule: OpenerRule) -> &'static str {
    match rule {
        OpenerRule::HighestCard => "highest-card",
        OpenerRule::WinningTeam => "winning-team",
    }
}

fn by_suits(hand: CardSet) -> Vec<String> {
    let cards = Suit::HIGH_TO_LOW.into_iter().flat_map(|suit| hand.in_suit(suit));
    cards.map(|card| card.to_string()).collect()
}

impl Format<Event> for Json {
    fn write(&mut self, event: &Event, out: &mut Vec<u8>) -> io::Result<()> {
        let (name, fields) = match *event {
            Event::Card(_) => return Ok(()),
            Event::Start => {
                let (seed, opener) = (self.0.seed, opener_name(self.0.opener));
                ("match", Fields::Match { version: JSON_VERSION, seed, opener })
            }
            Event::Deal(Deal { major, dealer, hands }) => {
                ("deal", Fields::Deal { major, dealer: dealer.index(), hands: hands.map(by_suits) })
            }
            Event::Minor(MinorRound { major, minor, plays, sums, winner, score }) => {
                let (opener, cards) = (plays[0].player.index(), plays.map(|p| p.card.to_string()));
                let (sums, winner, score) = (sums.0, winner.map(Team::number), score.0);
                ("minor", Fields::Minor { major, minor, opener, cards, sums, winner, score })
            }
            Event::Major(MajorRound { major, minor_score, winner, score }) => {
                let (minor_score, winner) = (minor_score.0, winner.map(Team::number));
                ("major", Fields::Major { major, minor_score, winner, score: score.0 })
            }
            Event::End(Outcome { majors, winner, score }) => {
                let winner = winner.map(Team::number);
                ("result", Fields::Result { majors, winner, score: score.0 })
            }
        };
        json_line(name, fields, out)
    }
}
