//! Cuts a line into players, teams, cards and numbers.

use crate::games::trick::card::{Card, Suit};
use crate::games::trick::team::Team;

const RANK_NAMES: [&str; 13] = [
    "ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen",
    "king",
];
const SUIT_NAMES: [(Suit, [&str; 5]); 4] = [
    (Suit::Spades, ["s", "♠", "♤", "spade", "spades"]),
    (Suit::Hearts, ["h", "♥", "♡", "heart", "hearts"]),
    (Suit::Diamonds, ["d", "♦", "♢", "diamond", "diamonds"]),
    (Suit::Clubs, ["c", "♣", "♧", "club", "clubs"]),
];
/// It asks for a suit to be drawn as an emoji.
const EMOJI_MARK: char = '\u{fe0f}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// As printed: 0 to 4.
    Player(u8),
    Team(Team),
    Card(Card),
    /// "As" before a word: the ace of spades, unless there is another card.
    Doubtful(Card),
    Number(u64),
}

/// "A" and "as" are aces only in a text that spells a king "k" or "ks" in the same letter case.
pub struct Vocabulary {
    aces: Vec<&'static str>,
}

struct Word<'a> {
    spelling: &'a str,
    lower: String,
    /// Nothing but blanks, `-`, `_` or `#` parts it from the word before.
    is_joined: bool,
}

fn is_in_word(it: char) -> bool {
    // An accent may be a character of its own, and "dâ" is no ace of diamonds.
    it.is_alphanumeric() || matches!(it, '♠'..='♧' | '\u{300}'..='\u{36f}' | EMOJI_MARK)
}

impl Vocabulary {
    pub fn of(text: &str) -> Self {
        let twins = [("a", "k"), ("A", "K"), ("as", "ks"), ("As", "Ks"), ("AS", "KS")];
        let has = |king| text.split(|it| !is_in_word(it)).any(|word| word == king);
        Self { aces: twins.into_iter().filter(|it| has(it.1)).map(|it| it.0).collect() }
    }

    pub fn tokens(&self, line: &str) -> Vec<Token> {
        let (words, mut tokens, mut next) = (words(line), Vec::new(), 0);
        while next < words.len() {
            let joined = words[next + 1..].iter().take(2).take_while(|it| it.is_joined).count();
            let (token, length) = self.token(&words[next..=next + joined]);
            tokens.extend(token);
            next += length + members(&words[next..]);
        }
        tokens
    }

    /// What up to three joined words start with, and how many of them that uses up.
    fn token(&self, words: &[Word]) -> (Option<Token>, usize) {
        let [first, second, third] = [0, 1, 2].map(|it| words.get(it).map_or("", |it| &it.lower));
        let is_ace = self.aces.contains(&words[0].spelling);
        if let Some(token) = first.find(|it: char| it.is_ascii_digit()).and_then(|at| {
            let (name, number) = first.split_at(at);
            party(name, number)
        }) {
            return (Some(token), 1);
        }
        if let Some(token) = party(first, second) {
            return (Some(token), 2);
        }
        if let Some(card) = card(first, third).filter(|_| second == "of") {
            return (Some(Token::Card(card)), 3);
        }
        if first == "as" && !second.is_empty() && glued_card(second).is_none() {
            return (glued_card(first).filter(|_| is_ace).map(Token::Doubtful), 1);
        }
        // The second word is looked at again, so "3 hearts K" is two cards and not a guess.
        let rank_first = card(first, second).filter(|_| first != "a" || is_ace);
        let suit_first = card(second, first).filter(|_| {
            third != "of"
                && (second != "a" || third.is_empty() || self.aces.contains(&words[1].spelling))
        });
        // One suit before several ranks is a hand.
        let is_hand = suit_first.is_some() && card(third, first).is_some();
        let card = glued_card(first).or(rank_first).or(suit_first.filter(|_| !is_hand));
        (card.map(Token::Card).or_else(|| number(first).map(Token::Number)), 1)
    }
}

fn words(line: &str) -> Vec<Word<'_>> {
    let (mut words, mut rest) = (Vec::new(), line);
    while let Some(start) = rest.find(is_in_word) {
        let (gap, tail) = rest.split_at(start);
        let (spelling, tail) = tail.split_at(tail.find(|it| !is_in_word(it)).unwrap_or(tail.len()));
        let is_joined = gap.chars().all(|it| it.is_whitespace() || "-_#".contains(it));
        let lower = spelling.to_lowercase().replace(EMOJI_MARK, "");
        // The "s" of "Player 2's" is no suit.
        let is_possessive = ["'", "’"].contains(&gap) && lower == "s";
        words.extend((!is_possessive).then_some(Word { spelling, lower, is_joined }));
        rest = tail;
    }
    words
}

/// The two numbers in "team 1 (players 0 and 2)" are no score. Counts the words after "players".
fn members(words: &[Word]) -> usize {
    let is_seat = |word: &Word| number(&word.lower).is_some_and(|it| it <= 4);
    match words {
        [first, ..] if first.lower != "players" => 0,
        [_, one, other, ..] if is_seat(one) && is_seat(other) => 2,
        [_, one, and, other, ..] if is_seat(one) && and.lower == "and" && is_seat(other) => 3,
        _ => 0,
    }
}

fn number(word: &str) -> Option<u64> {
    let is_number = !word.is_empty() && word.bytes().all(|it| it.is_ascii_digit());
    is_number.then(|| word.parse().unwrap_or(u64::MAX))
}

fn party(name: &str, digits: &str) -> Option<Token> {
    match (name, number(digits)?) {
        ("player" | "p", number @ 0..=4) => Some(Token::Player(number as u8)),
        ("team", 1) => Some(Token::Team(Team::One)),
        ("team", 2) => Some(Token::Team(Team::Two)),
        _ => None,
    }
}

fn card(rank: &str, suit: &str) -> Option<Card> {
    let (suit, _) = SUIT_NAMES.into_iter().find(|(_, names)| names.contains(&suit))?;
    let named = (1..).zip(RANK_NAMES).find(|(_, name)| *name == rank).map(|(value, _)| value);
    match named.or_else(|| number(rank)) {
        Some(value) => {
            Card::deck().into_iter().find(|it| (it.value().into(), it.suit()) == (value, suit))
        }
        None => Card::from_rank(rank.parse().ok()?, suit),
    }
}

/// `kh`, `10♥` or `h13`.
fn glued_card(word: &str) -> Option<Card> {
    let mut halves = word.char_indices().take(9).map(|(at, _)| word.split_at(at));
    halves.find_map(|(left, right)| card(left, right).or_else(|| card(right, left)))
}
