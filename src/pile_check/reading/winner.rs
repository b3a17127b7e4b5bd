//! Finds the winner in a solution's closing words.

use std::collections::HashMap;

use super::printout::{Printout, Word};
use super::weights::{LastTurn, Reader, TurnWords};
use crate::pile::rules::{Player, Reason};
use crate::pile_check::fault::Fault;
use crate::pile_check::game::Game;

/// The end of a printout whose turns were right.
pub struct Closing {
    pub game: Game,
    pub printout: Printout,
    pub last_turn: LastTurn,
}

/// What a winner's number stands by, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Landmark {
    /// Its two neighbours, on a line of these words.
    Sentence {
        line: Word,
        neighbours: [Word; 2],
    },
    Neighbours([Word; 2]),
    AfterWeights,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rank {
    Only,
    FromFirst(usize),
    FromLast(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Spot {
    /// The winner is named before the last weights.
    is_early: bool,
    landmark: Landmark,
    rank: Rank,
}

impl Landmark {
    fn doubt(self) -> u8 {
        match self {
            Self::Sentence { .. } => 0,
            Self::Neighbours(_) => 1,
            Self::AfterWeights => 2,
        }
    }
}

impl Closing {
    fn winner(&self, first_player: u16) -> Option<u128> {
        let winner: Player = self.game.outcome().winner;
        Some(winner.index() as u128 + u128::from(first_player))
    }

    fn places(&self, is_early: bool) -> std::ops::Range<usize> {
        let LastTurn { start, first_weight, .. } = self.last_turn;
        if is_early { start..first_weight } else { first_weight..self.printout.numbers.len() }
    }

    /// Words that every turn has are no landmark: they would find the last sender.
    fn landmarks(&self, place: usize, usual: &TurnWords) -> impl Iterator<Item = Landmark> {
        let number = &self.printout.numbers[place];
        let (line, neighbours) = (number.all_words, number.neighbours());
        let landmarks = [
            (!usual.lines.contains(&line)).then_some(Landmark::Sentence { line, neighbours }),
            (!usual.neighbours.contains(&neighbours)).then_some(Landmark::Neighbours(neighbours)),
            (place >= self.last_turn.end).then_some(Landmark::AfterWeights),
        ];
        landmarks.into_iter().flatten()
    }

    /// Every spot that has a number, and the number's place.
    fn spots(&self, usual: &TurnWords) -> Vec<(Spot, usize)> {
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

    fn value(&self, place: usize) -> Option<u128> {
        self.printout.numbers[place].value
    }
}

/// Where one solution names the winner, for each way in which a game ends.
pub struct WinnerReader {
    pub first_player: u16,
    lightest: Vec<Spot>,
    empty: Vec<Spot>,
}

impl WinnerReader {
    pub fn learn(reader: &Reader, closings: &[Closing]) -> Self {
        let learn = |&first_player: &u16| {
            let spots = |reason| {
                let closings = closings.iter().filter(|it| it.game.outcome().reason == reason);
                best_spots(&Vec::from_iter(closings), &reader.turn_words, first_player)
            };
            let (lightest, empty) = (spots(Reason::Lightest), spots(Reason::Empty));
            (lightest.0 + empty.0, Self { first_player, lightest: lightest.1, empty: empty.1 })
        };
        let learnt = reader.first_players.iter().rev().map(learn).max_by_key(|(hits, _)| *hits);
        learnt.expect("players are numbered from 0 or from 1").1
    }

    fn spots_for(&self, reason: Reason) -> &[Spot] {
        match reason {
            Reason::Lightest => &self.lightest,
            Reason::Empty => &self.empty,
        }
    }

    pub fn can_read(&self, reason: Reason) -> bool {
        !self.spots_for(reason).is_empty()
    }

    /// Whether a printout that is no game names a winner all the same.
    pub fn finds_winner_in(&self, printout: &Printout) -> bool {
        printout.numbers.iter().any(|number| {
            let neighbours = number.neighbours();
            let landmark = Landmark::Sentence { line: number.all_words, neighbours };
            self.lightest.iter().any(|spot| spot.landmark == landmark)
        })
    }

    pub fn check(&self, reader: &Reader, closing: &Closing) -> Result<(), Fault> {
        let is_winner = |&place: &usize| closing.value(place) == closing.winner(self.first_player);
        let known = self.spots_for(closing.game.outcome().reason);
        let all = closing.spots(&reader.turn_words);
        // A sentence that named one winner must not name a second.
        let is_known = |spot: &Spot| {
            known.contains(spot) || known.contains(&Spot { rank: Rank::Only, ..*spot })
        };
        let found: Vec<_> = all.iter().filter(|(spot, _)| is_known(spot)).collect();
        let Some(doubt) = found.iter().map(|(spot, _)| spot.landmark.doubt()).min() else {
            // These are new words, as for a tie. It must do that they mention the winner.
            let is_named = all.iter().any(|(_, place)| is_winner(place));
            return if is_named { Ok(()) } else { Err(Fault::WinnerUnnamed) };
        };
        let surest = found.iter().filter(|(spot, _)| spot.landmark.doubt() == doubt);
        let places: Vec<usize> = surest.map(|(_, place)| *place).collect();
        let must_agree = doubt == 0 && known.iter().all(|spot| spot.rank == Rank::Only);
        match places.iter().filter(|place| !is_winner(place)).min() {
            Some(&wrong) if must_agree || !places.iter().any(is_winner) => {
                let got = closing.printout.spelling(wrong).to_owned();
                Err(Fault::WrongWinner {
                    got,
                    printed: closing.printout.text_through(wrong).to_owned(),
                })
            }
            _ => Ok(()),
        }
    }
}

/// The spots that hold the winner in most of these games, and in how many.
fn best_spots(closings: &[&Closing], usual: &TurnWords, first_player: u16) -> (usize, Vec<Spot>) {
    let plain_english = Landmark::Neighbours([Word::of("player"), Word::of("wins")]);
    let (mut hits, mut plain) = (HashMap::<Spot, usize>::new(), Vec::new());
    for closing in closings {
        for (spot, place) in closing.spots(usual) {
            if closing.value(place) == closing.winner(first_player) {
                *hits.entry(spot).or_default() += 1;
            }
            plain.extend(
                (spot.landmark == plain_english && spot.rank == Rank::Only).then_some(spot),
            );
        }
    }
    // The winners differ, so a number that never changes has one hit.
    let most = hits.values().copied().max().filter(|&most| most > 1).unwrap_or_default();
    let mut spots: Vec<Spot> = hits.keys().copied().filter(|spot| hits[spot] == most).collect();
    // "Player 3 wins" names a winner, even if it is always the wrong one.
    if plain.len() == closings.len() && !plain.iter().any(|spot| spots.contains(spot)) {
        spots = plain;
    }
    // Words outdo counting, and a sentence of its own outdoes the head of a ranking.
    let merits: [fn(&Spot) -> bool; 2] =
        [|spot| spot.landmark != Landmark::AfterWeights, |spot| spot.rank == Rank::Only];
    for merit in merits {
        if spots.iter().any(merit) {
            spots.retain(merit);
        }
    }
    (most, spots)
}
