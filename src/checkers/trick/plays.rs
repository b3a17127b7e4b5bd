//! Finds the plays among a line's words.
//!
//! Anything may stand between a rank and its suit, but "5 cards, no hearts" is no card. So a text
//! is read in one [`Layout`], the strictest that makes sense of its first major round.

use super::words::{Meaning, Word, card};
use crate::games::trick::card::Card;

/// How far apart a rank and a suit are: 0 with blanks or "of", 1 with punctuation, and one more for
/// each other word.
type Distance = usize;

const FARTHEST: Distance = 5;

/// How a solution writes a play.
#[derive(Clone, Copy)]
pub struct Layout {
    /// A rank and a suit that are further apart are no card.
    distance: Distance,
    /// It decides between the two cards that "3 hearts K" could be.
    is_rank_first: bool,
    /// A card may come before its player.
    is_card_first: bool,
}

/// A rank and a suit that may be a card, by their places among the words.
struct Pair {
    places: [usize; 2],
    card: Card,
    /// The lower, the likelier. A word belongs to its likeliest pair.
    doubt: (bool, Distance),
}

impl Layout {
    /// From the strictest to the loosest.
    pub fn all() -> impl Iterator<Item = Self> {
        [false, true].into_iter().flat_map(|is_card_first| {
            (0..=FARTHEST).flat_map(move |distance| {
                [true, false].map(|is_rank_first| Self { distance, is_rank_first, is_card_first })
            })
        })
    }

    /// Each play of a line: the player's place among the words, its number as printed, and its card.
    pub fn plays(self, words: &[Word<'_>]) -> Vec<(usize, u8, Card)> {
        let players = words.iter().enumerate().filter_map(|(place, word)| match word.meaning {
            Meaning::Player(number) => Some((place, number)),
            _ => None,
        });
        // A player has one part of the line before it and one after it.
        let parts = words.split(|word| matches!(word.meaning, Meaning::Player(_)));
        let mut parts = parts.map(|part| self.cards(part)).peekable();
        parts.next_if(|first| !self.is_card_first || first.is_empty());
        let play = |((place, number), cards): ((usize, u8), Vec<Card>)| {
            // The one card may be spelt twice.
            let card = *cards.first().filter(|&first| cards.iter().all(|card| card == first))?;
            Some((place, number, card))
        };
        players.zip(parts).filter_map(play).collect()
    }

    fn cards(self, words: &[Word<'_>]) -> Vec<Card> {
        let named = |wanted: fn(Meaning) -> Option<Card>| {
            words.iter().filter_map(move |it| wanted(it.meaning))
        };
        let mut cards =
            Vec::from_iter(named(
                |it| if let Meaning::Card(card) = it { Some(card) } else { None },
            ));
        let mut pairs = self.pairs(words);
        pairs.sort_by_key(|pair| pair.doubt);
        let mut is_used = vec![false; words.len()];
        for Pair { places: [first, second], card: paired, .. } in pairs {
            if is_used[first] || is_used[second] {
                continue;
            }
            (is_used[first], is_used[second]) = (true, true);
            cards.push(paired);
            // A suit before several ranks is a hand, as in "♣ K Q J".
            if let (Meaning::Suit(suit), Some(next)) = (words[first].meaning, words.get(second + 1))
            {
                cards
                    .extend(next.rank().filter(|_| next.is_joined()).and_then(|it| card(it, suit)));
            }
        }
        if cards.is_empty() {
            cards.extend(named(
                |it| if let Meaning::Doubtful(card) = it { Some(card) } else { None },
            ));
        }
        cards
    }

    fn pairs(self, words: &[Word<'_>]) -> Vec<Pair> {
        let places =
            Vec::from_iter((0..words.len()).filter(|&it| words[it].meaning != Meaning::Other));
        let pair = |first: usize, second: usize| {
            let (rank, suit, is_rank_first) = match (words[first].meaning, words[second].meaning) {
                (Meaning::Suit(suit), _) => (words[second].rank()?, suit, false),
                (_, Meaning::Suit(suit)) => (words[first].rank()?, suit, true),
                _ => return None,
            };
            let distance = distance(&words[first + 1..=second]);
            let is_usual = (distance, is_rank_first) == (self.distance, self.is_rank_first);
            let pair = Pair {
                places: [first, second],
                card: card(rank, suit)?,
                doubt: (!is_usual, distance),
            };
            (distance <= self.distance).then_some(pair)
        };
        places.windows(2).filter_map(|two| pair(two[0], two[1])).collect()
    }
}

/// The distance of the last of `words` from the word before the first.
fn distance(words: &[Word<'_>]) -> Distance {
    let others = words[..words.len() - 1].iter().filter(|word| !word.is(&["of"])).count();
    if others == 0 && words.iter().all(Word::is_joined) { 0 } else { 1 + others }
}
