//! Where the hands come from: a seeded shuffle, or a file.

use std::rc::Rc;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::card::Card;
use super::rules::{Hands, dealer_of};

#[derive(Clone)]
pub enum Deals {
    Shuffled { seed: u64 },
    Given { file: String, deals: Rc<Vec<Hands>> },
}

impl Deals {
    /// The hands of a major round. `None` if the file has run out.
    pub fn hands(&self, major: u64) -> Option<Hands> {
        match self {
            Self::Shuffled { seed } => Some(hand_out(shuffled_deck(*seed, major), major)),
            Self::Given { deals, .. } => {
                deals.get(usize::try_from(major).ok()?.checked_sub(1)?).copied()
            }
        }
    }

    pub fn seed(&self) -> Option<u64> {
        match self {
            Self::Shuffled { seed } => Some(*seed),
            Self::Given { .. } => None,
        }
    }
}

/// Rule 2: blocks of 13, the first to the player after the dealer.
fn hand_out(deck: [Card; 52], major: u64) -> Hands {
    let mut hands = Hands::default();
    for (place, block) in (1..).zip(deck.chunks(13)) {
        hands[dealer_of(major).after(place).index()] = block.iter().copied().collect();
    }
    hands
}

/// Fisher-Yates on ChaCha8, keyed by the seed, with one stream for each major round.
///
/// A seed must give the same match forever, and `rand`'s own shuffle and ranges change between
/// its versions. So nothing here may change, and only the generator's raw words are used.
fn shuffled_deck(seed: u64, major: u64) -> [Card; 52] {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    let mut rng = ChaCha8Rng::from_seed(key);
    rng.set_stream(major);
    let mut deck = Card::deck();
    for last in (1..52).rev() {
        deck.swap(last as usize, below(last + 1, &mut rng) as usize);
    }
    deck
}

/// Draws again on the few highest words, which would favour the low results.
fn below(bound: u32, rng: &mut impl Rng) -> u32 {
    loop {
        let word = rng.next_u32();
        if word < u32::MAX - u32::MAX % bound {
            return word % bound;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_go_round_from_the_player_after_the_dealer() {
        let deck = Card::deck();
        let block = |index: usize| deck[13 * index..][..13].iter().copied().collect();
        assert_eq!(hand_out(deck, 1), [block(3), block(0), block(1), block(2)]);
        assert_eq!(hand_out(deck, 3), [block(1), block(2), block(3), block(0)]);
    }

    #[test]
    fn every_card_is_as_likely_in_every_place() {
        let mut seen = [[0.0f64; 52]; 52];
        for major in 1..=5200 {
            for (place, card) in shuffled_deck(9, major).into_iter().enumerate() {
                seen[place][usize::from(card.code())] += 1.0;
            }
        }
        let chi_square: f64 = seen.iter().flatten().map(|n| (n - 100.0).powi(2) / 100.0).sum();
        // A fair shuffle gives 52 × 51 = 2652, give or take 73.
        assert!((2360.0..2945.0).contains(&chi_square), "{chi_square}");
    }

    #[test]
    fn neighbouring_seeds_share_no_deck() {
        let seeds = [0, 1, 2, 1 << 32, u64::MAX];
        let decks = seeds.iter().flat_map(|&seed| (1..=8).map(move |k| shuffled_deck(seed, k)));
        assert_eq!(decks.collect::<std::collections::BTreeSet<_>>().len(), 40);
    }
}
