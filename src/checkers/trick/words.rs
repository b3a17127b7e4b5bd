//! Splits a line into words, and says which are players, teams, ranks, suits and cards.

use super::text::Text;
use crate::games::trick::card::{Card, Suit};

const RANK_NAMES: [&str; 13] = [
    "ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen",
    "king",
];
/// It asks for a suit to be drawn as an emoji.
const EMOJI_MARK: char = '\u{fe0f}';

/// A card's value, from 1 for an ace to 13 for a king.
pub type Rank = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// As printed: 0 to 4.
    Player(u8),
    /// As printed: 0 to 2.
    Team(u8),
    Number(u64),
    /// A letter or a name. A number may be a rank too.
    Rank(Rank),
    Suit(Suit),
    Card(Card),
    /// "As" before a word: the ace of spades, unless there is another card.
    Doubtful(Card),
    Other,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    /// The blanks and punctuation before the word.
    pub gap: &'a str,
    spelling: &'a str,
    pub meaning: Meaning,
}

/// "A" and "as" are aces only in a text that spells a king "k" or "ks" in the same letter case.
pub struct Vocabulary {
    aces: Vec<&'static str>,
}

impl Word<'_> {
    /// Whether it is one of these words, in any letter case.
    pub fn is(&self, words: &[&str]) -> bool {
        words.iter().any(|word| word.eq_ignore_ascii_case(self.spelling))
    }

    /// Whether nothing but blanks, `-`, `_` or `#` parts it from the word before.
    pub fn is_joined(&self) -> bool {
        self.gap.chars().all(|it| it.is_whitespace() || "-_#".contains(it))
    }

    pub fn number(&self) -> Option<u64> {
        if let Meaning::Number(number) = self.meaning { Some(number) } else { None }
    }

    pub fn rank(&self) -> Option<Rank> {
        match self.meaning {
            Meaning::Rank(rank) => Some(rank),
            Meaning::Number(number @ 1..=13) => Some(number as Rank),
            _ => None,
        }
    }

    pub fn names_somebody(&self) -> bool {
        matches!(self.meaning, Meaning::Player(_) | Meaning::Team(_))
    }
}

impl Vocabulary {
    pub fn of(text: Text<'_>) -> Self {
        let twins = [("a", "k"), ("A", "K"), ("as", "ks"), ("As", "Ks"), ("AS", "KS")];
        let mut aces = Vec::new();
        for (_, line) in text.lines() {
            for word in line.split(|it| !is_in_word(it)) {
                let twin = twins.iter().find(|(ace, king)| *king == word && !aces.contains(ace));
                aces.extend(twin.map(|(ace, _)| *ace));
            }
        }
        Self { aces }
    }

    /// A player or a team is one word, together with its number.
    pub fn words<'a>(&self, line: &'a str) -> Vec<Word<'a>> {
        let (all, mut words, mut next) = (split(line), Vec::new(), 0);
        while let rest @ [word, after @ ..] = &all[next..] {
            let (meaning, length) =
                numbered(rest).unwrap_or_else(|| (self.meaning(word, after), 1));
            words.push(Word { meaning, ..*word });
            next += length + members(rest);
        }
        words
    }

    fn meaning(&self, word: &Word<'_>, after: &[Word<'_>]) -> Meaning {
        let next = after.first().filter(|next| next.is_joined());
        let is_ace = self.aces.contains(&word.spelling);
        match (word.meaning, next) {
            (Meaning::Card(card), Some(next))
                if word.is(&["as"]) && !matches!(next.meaning, Meaning::Card(_)) =>
            {
                if is_ace {
                    Meaning::Doubtful(card)
                } else {
                    Meaning::Other
                }
            }
            (_, Some(next)) if word.is(&["a"]) && !is_ace && !next.is(&["of"]) => Meaning::Other,
            (meaning, _) => meaning,
        }
    }
}

fn is_in_word(it: char) -> bool {
    // An accent may be a character of its own, and "dâ" is no ace of diamonds.
    it.is_alphanumeric() || matches!(it, '♠'..='♧' | '\u{300}'..='\u{36f}' | EMOJI_MARK)
}

/// The words of a line, each with the meaning that it has by itself.
fn split(line: &str) -> Vec<Word<'_>> {
    let (mut words, mut rest) = (Vec::new(), line);
    while let Some(start) = rest.find(is_in_word) {
        let (gap, tail) = rest.split_at(start);
        let (spelling, tail) = tail.split_at(tail.find(|it| !is_in_word(it)).unwrap_or(tail.len()));
        let mut word = Word { gap, spelling, meaning: Meaning::Other };
        // The ends of "Player 2's" and "can't" are no suit and no rank.
        if words.is_empty() || !["'", "’"].contains(&gap) || !word.is(&["s", "t", "d"]) {
            let mut lower = spelling.to_ascii_lowercase();
            lower.retain(|it| it != EMOJI_MARK);
            word.meaning = meaning(&lower);
        }
        words.push(word);
        rest = tail;
    }
    words
}

fn meaning(word: &str) -> Meaning {
    let (name, digits) = word.split_at(word.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
    (number(word).map(Meaning::Number))
        .or_else(|| somebody(name, number(digits)?))
        .or_else(|| rank(word).map(Meaning::Rank))
        .or_else(|| suit(word).map(Meaning::Suit))
        .or_else(|| glued_card(word).map(Meaning::Card))
        .unwrap_or(Meaning::Other)
}

/// The `player 2`, `Player[2]`, `player no. 2` or `team 1` that `words` start with, and its length.
fn numbered(words: &[Word<'_>]) -> Option<(Meaning, usize)> {
    let has_filler = words.get(1)?.is(&["id", "no", "nr", "num", "number"]);
    let place = 1 + usize::from(has_filler);
    let digits = words.get(place).filter(|it| has_filler || !it.gap.contains([',', ';', '.']))?;
    let number = digits.number()?;
    Some((somebody(&words[0].spelling.to_ascii_lowercase(), number)?, place + 1))
}

fn somebody(name: &str, number: u64) -> Option<Meaning> {
    match (name, number) {
        ("player" | "playerid" | "p", 0..=4) => Some(Meaning::Player(number as u8)),
        ("team", 0..=2) => Some(Meaning::Team(number as u8)),
        _ => None,
    }
}

/// The two numbers in "team 1 (players 0 and 2)" are no score. Counts the words after "players".
fn members(words: &[Word<'_>]) -> usize {
    let is_seat = |word: &Word<'_>| word.number().is_some_and(|it| it <= 4);
    match words {
        [first, ..] if !first.is(&["players"]) => 0,
        [_, one, other, ..] if is_seat(one) && is_seat(other) => 2,
        [_, one, and, other, ..] if is_seat(one) && and.is(&["and"]) && is_seat(other) => 3,
        _ => 0,
    }
}

fn number(word: &str) -> Option<u64> {
    let is_number = !word.is_empty() && word.bytes().all(|it| it.is_ascii_digit());
    is_number.then(|| word.parse().unwrap_or(u64::MAX))
}

fn rank(word: &str) -> Option<Rank> {
    match word {
        "a" => Some(1),
        "t" => Some(10),
        "j" => Some(11),
        "q" => Some(12),
        "k" => Some(13),
        _ => (1..).zip(RANK_NAMES).find(|(_, name)| *name == word).map(|(rank, _)| rank),
    }
    .or_else(|| word.parse().ok().filter(|rank| (1..=13).contains(rank)))
}

fn suit(word: &str) -> Option<Suit> {
    match word {
        "s" | "♠" | "♤" | "spade" | "spades" => Some(Suit::Spades),
        "h" | "♥" | "♡" | "heart" | "hearts" => Some(Suit::Hearts),
        "d" | "♦" | "♢" | "diamond" | "diamonds" => Some(Suit::Diamonds),
        "c" | "♣" | "♧" | "club" | "clubs" => Some(Suit::Clubs),
        _ => None,
    }
}

pub fn card(rank: Rank, suit: Suit) -> Option<Card> {
    Card::from_code((rank - 1) * 4 + suit as u8)
}

/// `kh`, `10♥`, `h13` or `kingofhearts`.
fn glued_card(word: &str) -> Option<Card> {
    let of = |rank_name: &str, suit_name: &str| {
        suit(suit_name).and_then(|it| card(rank(rank_name)?, it))
    };
    let mut halves = word.char_indices().skip(1).take(8).map(|(at, _)| word.split_at(at));
    halves.find_map(|(left, right)| {
        of(left, right.strip_prefix("of").unwrap_or(right)).or_else(|| of(right, left))
    })
}
