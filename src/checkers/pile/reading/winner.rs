//! Learns where a solution names the winner, and checks whom it names.

use std::collections::{BTreeSet, HashMap};

use super::closing::{Closing, Landmark, Rank, Spot};
use super::printout::{Printout, Word};
use super::weights::{Reader, TurnWords};
use crate::checkers::pile::bug::Bug;
use crate::checkers::pile::game::weights_of;
use crate::games::pile::rules::{Player, Reason};
use crate::games::pile::stack::Weight;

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

    pub fn check(&self, reader: &Reader, closing: &Closing) -> Result<(), Bug> {
        let known = self.spots_for(closing.game.outcome().reason);
        let all = closing.spots(&reader.turn_words);
        // A sentence that named one winner is looked for however often it comes.
        let is_known = |spot: &Spot| {
            known.contains(spot) || known.contains(&Spot { rank: Rank::Only, ..*spot })
        };
        let mut found: Vec<_> = all.iter().filter(|(spot, _)| is_known(spot)).collect();
        // Words about a tie may have pushed a bare number from its spot.
        if !closing.game.tied_losers().is_empty() && all.iter().any(|(spot, _)| spot.has_words()) {
            found.retain(|(spot, _)| spot.landmark != Landmark::AfterWeights);
        }
        let Some(doubt) = found.iter().map(|(spot, _)| spot.landmark.doubt()).min() else {
            return self.check_new_words(closing, all.iter().map(|(_, place)| *place).collect());
        };
        let surest = found.iter().filter(|(spot, _)| spot.landmark.doubt() == doubt);
        let winner = closing.game.outcome().winner;
        let (right, wrong): (Vec<usize>, Vec<usize>) = surest
            .map(|(_, place)| place)
            .partition(|&&place| closing.names(place, winner, self.first_player));
        let must_agree = doubt == 0 && known.iter().all(|spot| spot.rank == Rank::Only);
        match wrong.into_iter().min() {
            Some(place) if must_agree || right.is_empty() => Err(wrong_winner(closing, place)),
            _ => Ok(()),
        }
    }

    /// Words that were not learnt, as for a tie, must mention the winner, and no rival more often.
    fn check_new_words(&self, closing: &Closing, places: BTreeSet<usize>) -> Result<(), Bug> {
        let (game, first) = (&closing.game, self.first_player);
        let mentions = |player| -> Vec<usize> {
            places.iter().copied().filter(|&place| closing.names(place, player, first)).collect()
        };
        let of_winner = mentions(game.outcome().winner).len();
        if of_winner == 0 {
            return Err(Bug::WinnerUnnamed);
        }
        let (setup, rivals) = (game.setup(), game.tied_losers());
        // A small number may as well be a card, a turn, a weight, or a count of players.
        let is_unmistakable = |rival: &Player| {
            let number = rival.index() as u64 + u64::from(first);
            number > setup.turns.max(setup.cards.into()).max(rivals.len() as u64 + 1)
                && number != u64::from(setup.players)
                && !weights_of(&game.final_piles()).contains(&Weight(number.into()))
        };
        let mut of_rivals = rivals.iter().copied().filter(is_unmistakable).map(mentions);
        match of_rivals.find(|places| places.len() > of_winner) {
            Some(places) => Err(wrong_winner(closing, places[of_winner])),
            None => Ok(()),
        }
    }
}

fn wrong_winner(Closing { printout, .. }: &Closing, place: usize) -> Bug {
    let (got, printed) = (printout.spelling(place), printout.text_through(place));
    Bug::WrongWinner { got: got.to_owned(), printed: printed.to_owned() }
}

/// The spots that hold the winner in most of these games, and in how many.
fn best_spots(closings: &[&Closing], usual: &TurnWords, first_player: u16) -> (usize, Vec<Spot>) {
    let plain_english = Landmark::Neighbours([Word::of("player"), Word::of("wins")]);
    let (mut hits, mut plain) = (HashMap::<Spot, usize>::new(), Vec::new());
    for closing in closings {
        for (spot, place) in closing.spots(usual) {
            if closing.names(place, closing.game.outcome().winner, first_player) {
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
