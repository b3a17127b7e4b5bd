//! The plays and the scores that a text tells.

use super::words::{Token, Vocabulary};
use crate::games::trick::card::Card;
use crate::games::trick::team::{Player, Tally, Team};

/// From 1.
pub type LineNumber = usize;

#[derive(Clone, Copy)]
pub struct Told {
    pub player: Player,
    pub card: Card,
    pub line: LineNumber,
    /// Among all plays of the transcript.
    pub place: usize,
}

impl Told {
    pub fn repeats(&self, other: &Self) -> bool {
        (self.player, self.card) == (other.player, other.card)
    }
}

#[derive(Clone, Copy)]
pub struct Score {
    pub tally: Tally,
    pub line: LineNumber,
    pub plays_before: usize,
}

pub struct Transcript {
    /// Without colours, and with `\n` for every line end.
    text: String,
    /// 0 or 1.
    pub first_player: u8,
    pub plays: Vec<Told>,
    pub scores: Vec<Score>,
}

/// The first lines in which player 0 and player 4 play. There cannot be both.
pub struct FivePlayers(pub [LineNumber; 2]);

impl Transcript {
    pub fn read(text: &str) -> Result<Self, FivePlayers> {
        // Line by line, so that a broken escape sequence swallows no more than its own.
        let text = text.replace("\r\n", "\n");
        let lines =
            text.split(['\n', '\r']).map(|it| format!("{}\n", anstream::adapter::strip_str(it)));
        let text = String::from_iter(lines);
        let (vocabulary, mut plays, mut scores) = (Vocabulary::of(&text), Vec::new(), Vec::new());
        for (line, tokens) in (1..).zip(text.lines().map(|line| vocabulary.tokens(line))) {
            let mut tallies = tallies(&tokens);
            for part in tokens.chunk_by(|_, next| !matches!(next, Token::Player(_))) {
                plays.extend(play(part).map(|(number, card)| (number, card, line)));
                if part.iter().any(|token| matches!(token, Token::Team(_))) {
                    let plays_before = plays.len();
                    let told = tallies.drain(..).filter(|_| plays_before > 0);
                    scores.extend(told.map(|tally| Score { tally, line, plays_before }));
                }
            }
        }
        let line_of = |number| plays.iter().find(|it| it.0 == number).map(|it| it.2);
        let first_player = match (line_of(0), line_of(4)) {
            (Some(zero), Some(four)) => return Err(FivePlayers([zero, four])),
            (_, four) => u8::from(four.is_some()),
        };
        let told = |(place, (number, card, line)): (usize, (u8, _, _))| Told {
            player: Player::ALL[usize::from(number - first_player)],
            card,
            line,
            place,
        };
        let plays = plays.into_iter().enumerate().map(told).collect();
        Ok(Self { text, first_player, plays, scores })
    }

    pub fn lines(&self) -> impl Iterator<Item = (LineNumber, &str)> {
        (1..).zip(self.text.lines())
    }
}

/// A player and exactly one card, which may be spelt twice.
fn play(tokens: &[Token]) -> Option<(u8, Card)> {
    let [Token::Player(number), rest @ ..] = tokens else { return None };
    let is_any_sure = rest.iter().any(|token| matches!(token, Token::Card(_)));
    let mut cards = rest.iter().filter_map(|&token| match token {
        Token::Card(card) => Some(card),
        Token::Doubtful(card) if !is_any_sure => Some(card),
        _ => None,
    });
    cards.next().filter(|&first| cards.all(|card| card == first)).map(|card| (*number, card))
}

/// The first numbers after the two teams. A line may give several pairs.
fn tallies(tokens: &[Token]) -> Vec<Tally> {
    let numbered = |part: &[Token]| {
        let [Token::Team(team), rest @ ..] = part else { return None };
        rest.iter().find_map(|&it| {
            if let Token::Number(number) = it { Some((*team, number)) } else { None }
        })
    };
    let parts = tokens.chunk_by(|_, next| !matches!(next, Token::Team(_)));
    let numbers = Vec::from_iter(parts.filter_map(numbered));
    let pair = |pair: &[(Team, u64)]| match *pair {
        [(Team::One, one), (Team::Two, two)] | [(Team::Two, two), (Team::One, one)] => {
            Some(Tally([one, two]))
        }
        _ => None,
    };
    // "Team 2 wins round 3. Team 1: 2, team 2: 1" has a number that belongs to no pair.
    Option::from_iter(numbers.chunks(2).map(pair)).unwrap_or_else(|| {
        numbers.windows(2).filter(|it| it[0].0 == Team::One).filter_map(pair).collect()
    })
}
