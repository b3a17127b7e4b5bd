//! A pile of cards, and its weight.

use std::fmt;

use crate::games::list::List;

/// A card's value, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Card(pub u32);

/// The sum of depth × value. The largest pile passes 2^64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight(pub u128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Top,
    Bottom,
}

impl End {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Top => "top",
            Self::Bottom => "bottom",
        }
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Weighs a pile by walking it from the top.
pub fn weigh(cards: impl Iterator<Item = Card>) -> Weight {
    Weight((1..).zip(cards).map(|(depth, card): (u128, Card)| depth * u128::from(card.0)).sum())
}

impl Weight {
    /// The weight of a pile of 1 to `count`: a sum of squares.
    pub fn of_new_pile(count: u32) -> Self {
        let count = u128::from(count);
        Self(count * (count + 1) * (2 * count + 1) / 6)
    }
}

/// Cards on top of each other.
pub trait Stack {
    /// Cards 1, on top, to `count`.
    fn numbered(count: u32) -> Self;

    /// Takes the card at one end.
    fn discard(&mut self, end: End) -> Option<Card>;

    /// Puts a card on top.
    fn accept(&mut self, card: Card);
}

/// What a card takes in a list: two links, its value, and the allocator's own word.
pub const BYTES_PER_CARD: usize = 4 * size_of::<usize>();

impl Stack for List<Card> {
    fn numbered(count: u32) -> Self {
        (1..=count).map(Card).collect()
    }

    fn discard(&mut self, end: End) -> Option<Card> {
        match end {
            End::Top => self.pop_front(),
            End::Bottom => self.pop_back(),
        }
    }

    fn accept(&mut self, card: Card) {
        self.push_front(card);
    }
}

/// A stack that keeps its weight up to date, so that a turn costs the same at any size.
pub struct Pile<S> {
    cards: S,
    size: u32,
    sum_of_values: u64,
    weight: Weight,
}

impl<S> Pile<S> {
    pub fn cards(&self) -> &S {
        &self.cards
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn weight(&self) -> Weight {
        self.weight
    }
}

impl<S: Stack> Stack for Pile<S> {
    fn numbered(count: u32) -> Self {
        Self {
            cards: S::numbered(count),
            size: count,
            sum_of_values: u64::from(count) * (u64::from(count) + 1) / 2,
            weight: Weight::of_new_pile(count),
        }
    }

    fn discard(&mut self, end: End) -> Option<Card> {
        let card = self.cards.discard(end)?;
        self.weight.0 -= u128::from(match end {
            // Every card rises by one, the top card to depth 0.
            End::Top => self.sum_of_values,
            End::Bottom => u64::from(self.size) * u64::from(card.0),
        });
        self.size -= 1;
        self.sum_of_values -= u64::from(card.0);
        Some(card)
    }

    fn accept(&mut self, card: Card) {
        self.cards.accept(card);
        self.size += 1;
        self.sum_of_values += u64::from(card.0);
        // Every card sinks by one, the new card from depth 0.
        self.weight.0 += u128::from(self.sum_of_values);
    }
}
