//! Finds the weights in a row of numbers by counting.

use super::sample::Sample;
use crate::games::pile::rules::Setup;

/// How many numbers that fit the clues are no weights, and where.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spacing {
    before_first_turn: Count,
    between_weights: usize,
    between_turns: Count,
}

/// A count that may grow with the game, as that of a list of the players or of their cards does.
#[derive(Clone, Copy, Debug, Default)]
struct Count {
    fixed: usize,
    per_player: usize,
    per_card: usize,
}

impl Count {
    fn all() -> impl Iterator<Item = Self> {
        let growths = (0..=2).flat_map(|per_card| (0..=8).map(move |it| (per_card, it)));
        growths.flat_map(|(per_card, per_player)| {
            (0..40).map(move |fixed| Self { fixed, per_player, per_card })
        })
    }

    fn at(self, setup: Setup) -> usize {
        let for_each_player = self.per_player + self.per_card * setup.cards as usize;
        self.fixed + usize::from(setup.players) * for_each_player
    }
}

impl Spacing {
    /// The rank among the sifted numbers of the game's weight number `index`.
    pub fn rank(self, index: usize, setup: Setup) -> usize {
        let players = usize::from(setup.players);
        let turn = players + (players - 1) * self.between_weights + self.between_turns.at(setup);
        let within_turn = index % players * (1 + self.between_weights);
        self.before_first_turn.at(setup) + index / players * turn + within_turn
    }

    pub fn shifted(mut self, numbers: usize) -> Self {
        self.before_first_turn.fixed += numbers;
        self
    }

    /// Those by which the first turns of all samples look like a game.
    pub fn all_that_fit(sifted: &[Sifted]) -> impl Iterator<Item = Self> {
        let fit = move |turns| move |it: &Self| sifted.iter().all(|one| one.is_game(*it, turns));
        Count::all()
            .map(|before_first_turn| Self { before_first_turn, ..Self::default() })
            .filter(|&spacing| sifted.iter().all(|one| one.weight(spacing, 0).is_some()))
            .flat_map(|spacing| {
                (0..8).map(move |between_weights| Self { between_weights, ..spacing })
            })
            .filter(fit(1))
            .flat_map(|spacing| {
                Count::all().map(move |between_turns| Self { between_turns, ..spacing })
            })
            .filter(fit(4))
    }
}

/// The places of a sample's numbers that fit some clues.
pub struct Sifted<'a> {
    pub sample: &'a Sample<'a>,
    pub places: &'a [usize],
}

impl Sifted<'_> {
    fn weight(&self, spacing: Spacing, index: usize) -> Option<u128> {
        let place = *self.places.get(spacing.rank(index, self.sample.setup))?;
        let number = &self.sample.printout.numbers[place];
        number.value.filter(|_| self.sample.could_be_weight(number))
    }

    /// Whatever the dice, and however a pile is weighed, a turn changes two weights at most.
    fn is_game(&self, spacing: Spacing, turns: usize) -> bool {
        let players = usize::from(self.sample.setup.players);
        let mut before: Option<Vec<u128>> = None;
        (0..turns).all(|turn| {
            let weight = |player| self.weight(spacing, turn * players + player);
            let Some(now) = Option::<Vec<_>>::from_iter((0..players).map(weight)) else {
                return false;
            };
            let changed = match &before {
                Some(before) => before.iter().zip(&now).filter(|(old, new)| old != new).count(),
                None => {
                    let unlike = |start| now.iter().filter(|&weight| weight != start).count();
                    now.iter().map(unlike).min().unwrap_or_default()
                }
            };
            before = Some(now);
            changed <= 2
        })
    }
}
