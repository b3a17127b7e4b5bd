//! What may set the weights apart from the other numbers of a printout.

use super::printout::{Mark, Number, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clue {
    WordBefore(Word),
    WordAfter(Word),
    FirstWord(Word),
    Heading(Word),
    MarkBefore(Mark),
    MarkAfter(Mark),
    SinceHeading(u32),
    NumbersBefore(u32),
    NumbersAfter(u32),
    NumbersBeforeAtLeast(u32),
    /// One of the n numbers that follow a word.
    FirstNSinceHeading,
    /// One of the n numbers that end a line.
    LastNOfLine,
}

/// Before the weights in a row of a table: the turn, the dice, the move, the card.
const MOST_COLUMNS: u32 = 9;

impl Clue {
    /// All that hold for `number`.
    pub fn all_for(number: &Number, players: u16) -> impl Iterator<Item = Self> {
        let columns = (1..=MOST_COLUMNS).map(Self::NumbersBeforeAtLeast);
        let clues = [
            Self::WordBefore(number.word_before),
            Self::WordAfter(number.word_after),
            Self::FirstWord(number.first_word),
            Self::Heading(number.heading),
            Self::MarkBefore(number.mark_before),
            Self::MarkAfter(number.mark_after),
            Self::SinceHeading(number.since_heading),
            Self::NumbersBefore(number.numbers_before),
            Self::NumbersAfter(number.numbers_after),
            Self::FirstNSinceHeading,
            Self::LastNOfLine,
        ];
        clues.into_iter().chain(columns).filter(move |clue| clue.holds(number, players))
    }

    pub fn holds(self, number: &Number, players: u16) -> bool {
        match self {
            Self::WordBefore(word) => number.word_before == word,
            Self::WordAfter(word) => number.word_after == word,
            Self::FirstWord(word) => number.first_word == word,
            Self::Heading(word) => number.heading == word,
            Self::MarkBefore(mark) => number.mark_before == mark,
            Self::MarkAfter(mark) => number.mark_after == mark,
            Self::SinceHeading(count) => number.since_heading == count,
            Self::NumbersBefore(count) => number.numbers_before == count,
            Self::NumbersAfter(count) => number.numbers_after == count,
            Self::NumbersBeforeAtLeast(count) => number.numbers_before >= count,
            Self::FirstNSinceHeading => number.since_heading < players.into(),
            Self::LastNOfLine => number.numbers_after < players.into(),
        }
    }
}
