//! The spots in a solution's closing words at which a winner could be named.

use std::collections::HashMap;

use super::printout::{Printout, Word};
use super::weights::{LastTurn, TurnWords};
use crate::checkers::pile::game::Game;
use crate::games::pile::rules::Player;

/// The end of a printout whose turns were right.
pub struct Closing {
    pub game: Game,
    pub printout: Printout,
    pub last_turn: LastTurn,
}

/// What a winner's number stands by, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Landmark {
    /// Its two neighbours, on a line of these words.
    Sentence {
        line: Word,
        neighbours: [Word; 2],
    },
    Neighbours([Word; 2]),
    AfterWeights,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rank {
    Only,
    FromFirst(usize),
    FromLast(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    /// The winner is named before the last weights.
    pub is_early: bool,
    pub landmark: Landmark,
    pub rank: Rank,
}

impl Landmark {
    pub fn doubt(self) -> u8 {
        match self {
            Self::Sentence { .. } => 0,
            Self::Neighbours(_) => 1,
            Self::AfterWeights => 2,
        }
    }
}

impl Spot {
    pub fn has_words(self) -> bool {
        matches!(self.landmark, Landmark::Sentence { line, .. } if line != Word::NONE)
    }
}

impl Closing {
    pub fn names(&self, place: usize, player: Player, first_player: u16) -> bool {
        self.printout.numbers[place].value
            == Some(player.index() as u128 + u128::from(first_player))
    }

    fn places(&self, is_early: bool) -> std::ops::Range<usize> {
        let LastTurn { start, first_weight, .. } = self.last_turn;
        if is_early { start..first_weight } else { first_weight..self.printout.numbers.len() }
    }

    /// Words that every turn has are no landmark: they would find the last sender.
    fn landmarks(&self, place: usize, usual: &TurnWords) -> impl Iterator<Item = Landmark> {
        let number = &self.printout.numbers[place];
        let (line, neighbours) = (number.all_words, number.neighbours());
        let is_of_the_turn = usual.line_pairs.contains(&[number.line_before, line]);
        let landmarks = [
            (!usual.lines.contains(&line)).then_some(Landmark::Sentence { line, neighbours }),
            (!usual.neighbours.contains(&neighbours)).then_some(Landmark::Neighbours(neighbours)),
            (place >= self.last_turn.end && !is_of_the_turn).then_some(Landmark::AfterWeights),
        ];
        landmarks.into_iter().flatten()
    }

    /// Every spot that has a number, and the number's place.
    pub(super) fn spots(&self, usual: &TurnWords) -> Vec<(Spot, usize)> {
        let mut groups: HashMap<(bool, Landmark), Vec<usize>> = HashMap::new();
        for is_early in [false, true] {
            for place in self.places(is_early) {
                for landmark in self.landmarks(place, usual) {
                    groups.entry((is_early, landmark)).or_default().push(place);
                }
            }
        }
        let mut spots = Vec::new();
        for ((is_early, landmark), places) in groups {
            for (index, &place) in places.iter().enumerate() {
                let ranks = [Rank::FromFirst(index), Rank::FromLast(places.len() - 1 - index)];
                let only = (places.len() == 1).then_some(Rank::Only);
                let spot = |rank| (Spot { is_early, landmark, rank }, place);
                spots.extend(ranks.into_iter().chain(only).map(spot));
            }
        }
        spots
    }
}
