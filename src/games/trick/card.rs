//! The 52 cards, and sets of them.

use std::fmt;

const RANKS: &[u8; 13] = b"A23456789TJQK";

/// From low to high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suit {
    Clubs,
    Diamonds,
    Hearts,
    Spades,
}

impl Suit {
    pub const HIGH_TO_LOW: [Self; 4] = [Self::Spades, Self::Hearts, Self::Diamonds, Self::Clubs];

    pub const fn letter(self) -> char {
        ['C', 'D', 'H', 'S'][self as usize]
    }

    pub const fn symbol(self) -> char {
        ['♣', '♦', '♥', '♠'][self as usize]
    }

    pub const fn is_red(self) -> bool {
        matches!(self, Self::Hearts | Self::Diamonds)
    }
}

/// Cards order by value, and equal values by suit. Displays as `KH`, or with `{:#}` as `K♥`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Card(u8);

impl Card {
    /// The whole deck, from the lowest card to the highest.
    pub fn deck() -> [Self; 52] {
        std::array::from_fn(|code| Self(code as u8))
    }

    /// `rank` is one of `A23456789TJQK`, in either case.
    pub fn from_rank(rank: char, suit: Suit) -> Option<Self> {
        let index =
            RANKS.iter().position(|&known| char::from(known) == rank.to_ascii_uppercase())?;
        Some(Self(index as u8 * 4 + suit as u8))
    }

    pub const fn from_code(code: u8) -> Option<Self> {
        if code < 52 { Some(Self(code)) } else { None }
    }

    /// The byte that stands for this card in shared memory.
    pub const fn code(self) -> u8 {
        self.0
    }

    /// Ace 1 to king 13.
    pub const fn value(self) -> u8 {
        self.0 / 4 + 1
    }

    pub const fn rank(self) -> char {
        RANKS[self.0 as usize / 4] as char
    }

    pub const fn suit(self) -> Suit {
        Suit::HIGH_TO_LOW[3 - self.0 as usize % 4]
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suit = if f.alternate() { self.suit().symbol() } else { self.suit().letter() };
        write!(f, "{}{suit}", self.rank())
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Cards in no order, one bit each. The referee records hands so; the players hold lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CardSet(u64);

impl CardSet {
    pub const fn contains(self, card: Card) -> bool {
        self.0 & (1 << card.0) != 0
    }

    pub const fn insert(&mut self, card: Card) {
        self.0 |= 1 << card.0;
    }

    pub const fn remove(&mut self, card: Card) {
        self.0 &= !(1 << card.0);
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// From the highest card to the lowest.
    pub fn iter(mut self) -> impl Iterator<Item = Card> {
        std::iter::from_fn(move || {
            let card = Card(self.0.checked_ilog2()? as u8);
            self.remove(card);
            Some(card)
        })
    }

    pub fn in_suit(self, suit: Suit) -> impl Iterator<Item = Card> {
        self.iter().filter(move |card| card.suit() == suit)
    }
}

impl FromIterator<Card> for CardSet {
    fn from_iter<I: IntoIterator<Item = Card>>(cards: I) -> Self {
        Self(cards.into_iter().fold(0, |bits, card| bits | 1 << card.0))
    }
}
