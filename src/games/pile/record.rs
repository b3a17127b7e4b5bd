//! The referee's record of a pile.
//!
//! It is not a list: every player is a fork of the referee, and 1,024 forks of ten million nodes
//! would spend their time copying page tables.

use std::collections::VecDeque;
use std::ops::Range;

use super::stack::{Card, End, Stack};

/// The cards that the pile has received, lying on what is left of those that it began with.
pub struct Record {
    received: VecDeque<Card>,
    original: Range<u32>,
}

impl Record {
    /// From the top down.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Card> {
        self.received.iter().copied().chain(self.original.clone().map(Card))
    }

    pub fn card_at(&self, end: End) -> Option<Card> {
        match end {
            End::Top => self.iter().next(),
            End::Bottom => self.iter().next_back(),
        }
    }
}

impl Stack for Record {
    fn numbered(count: u32) -> Self {
        Self { received: VecDeque::new(), original: 1..count + 1 }
    }

    fn discard(&mut self, end: End) -> Option<Card> {
        match end {
            End::Top => self.received.pop_front().or_else(|| self.original.next().map(Card)),
            End::Bottom => self.original.next_back().map(Card).or_else(|| self.received.pop_back()),
        }
    }

    fn accept(&mut self, card: Card) {
        self.received.push_front(card);
    }
}
