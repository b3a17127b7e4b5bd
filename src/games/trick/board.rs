//! The trick game's part of the segment.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use super::card::{Card, CardSet};
use super::rules::Play;
use super::team::Player;
use crate::support::os::atomics::atomics_only;

const NO_CARD: u8 = u8::MAX;

atomics_only! {
    pub struct Board {
        /// The major round that is to be dealt, or 0 when cards are to be played.
        deal: AtomicU64,
        /// How many cards were down before this route's first step.
        already_down: AtomicU8,
        /// The current minor round, in order of play.
        cards: [AtomicU8; 4],
        /// The dealer leaves each hand here, and its player picks it up at its first turn.
        hands: [[AtomicU8; 13]; 4],
    }
}

/// What the referee asks of a player in one step.
pub enum Instruction {
    Deal {
        major: u64,
    },
    /// Play the card in this place of the minor round.
    Play {
        place: usize,
    },
}

impl Board {
    pub fn ask_for_deal(&self, major: u64) {
        self.deal.store(major, Relaxed);
        self.hands.iter().flatten().for_each(|slot| slot.store(NO_CARD, Relaxed));
    }

    pub fn ask_for_cards(&self, down: &[Play]) {
        self.deal.store(0, Relaxed);
        self.already_down.store(down.len() as u8, Relaxed);
        for (place, slot) in self.cards.iter().enumerate() {
            slot.store(down.get(place).map_or(NO_CARD, |play| play.card.code()), Relaxed);
        }
    }

    pub fn instruction(&self, step: usize) -> Instruction {
        match self.deal.load(Relaxed) {
            0 => Instruction::Play { place: usize::from(self.already_down.load(Relaxed)) + step },
            major => Instruction::Deal { major },
        }
    }

    pub fn write_hand(&self, player: Player, hand: CardSet) {
        for (slot, card) in self.hands[player.index()].iter().zip(hand.iter()) {
            slot.store(card.code(), Relaxed);
        }
    }

    /// Bytes that are no card are left out.
    pub fn hand(&self, player: Player) -> impl Iterator<Item = Card> {
        self.hands[player.index()].iter().filter_map(|slot| Card::from_code(slot.load(Relaxed)))
    }

    /// `None` if there is no such place.
    pub fn write_card(&self, place: usize, card: Card) -> Option<()> {
        self.cards.get(place).map(|slot| slot.store(card.code(), Relaxed))
    }

    pub fn card(&self, place: usize) -> Option<Card> {
        Card::from_code(self.cards.get(place)?.load(Relaxed))
    }
}
