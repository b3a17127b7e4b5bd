//! What a solution printed, as numbers with the words and marks around them.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::games::pile::stack::Weight;

/// Several times what the most talkative solution prints in the longest game.
const MAX_NUMBERS: usize = 1 << 20;

/// Words are only ever compared, so a hash stands for one, or for all those of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(u32);

impl Word {
    pub const NONE: Self = Self(0);

    pub fn of(text: &str) -> Self {
        Self::NONE.and(text.to_lowercase())
    }

    fn and(self, more: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (self, more).hash(&mut hasher);
        Self(hasher.finish() as u32)
    }
}

#[derive(Clone, Default)]
pub struct Number {
    /// Without its sign, which may be a dash. `None` for a fraction, or past 2^128.
    pub value: Option<u128>,
    span: Range<usize>,
    /// The latest word, on this line or an earlier one, and how many numbers have come since.
    pub heading: Word,
    pub since_heading: u32,
    /// All words of the latest line before its own that is not blank.
    pub line_before: Word,
    /// The rest is about its own line.
    pub word_before: Word,
    pub word_after: Word,
    pub first_word: Word,
    pub all_words: Word,
    pub mark_before: Mark,
    pub mark_after: Mark,
    pub numbers_before: u32,
    pub numbers_after: u32,
}

impl Number {
    pub fn is(&self, weight: Weight) -> bool {
        self.value == Some(weight.0)
    }

    /// The words on either side. One that ends the line before counts too.
    pub fn neighbours(&self) -> [Word; 2] {
        [if self.since_heading == 0 { self.heading } else { self.word_before }, self.word_after]
    }
}

/// What stands next to a number, blanks aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mark {
    #[default]
    LineEnd,
    Word,
    Number,
    Sign(char),
}

/// What lines that differ only in their numbers have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    words: Word,
    /// Which signs occur, however often: a pile has a comma for each card.
    signs: Word,
}

impl Shape {
    pub fn has_words(self) -> bool {
        self.words != Word::NONE
    }
}

pub struct Line<'a> {
    pub text: &'a str,
    pub shape: Shape,
    /// Each value, with the text since the number before it.
    pub numbers: Vec<(&'a str, Option<u128>)>,
}

pub struct Printout {
    text: String,
    pub numbers: Vec<Number>,
}

/// Without colours and other escape sequences.
pub fn plain_text(output: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(output)).to_string()
}

impl Printout {
    /// `thousands` is the mark with which the solution groups digits, if it does.
    pub fn new(output: &[u8], thousands: Option<char>) -> Self {
        let text = plain_text(output);
        let mut cutter = Cutter { thousands, numbers: Vec::new(), next: Number::default() };
        let mut offset = 0;
        for line in text.split(['\n', '\r']) {
            cutter.cut_line(line, offset);
            offset += line.len() + 1;
        }
        Self { text, numbers: cutter.numbers }
    }

    /// Those that have numbers.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let line = |numbers: &[Number]| {
            let Range { start, end } = numbers[0].span;
            let start = self.text[..start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
            let end = self.text[end..].find(['\n', '\r']).map_or(self.text.len(), |at| end + at);
            let (text, mut passed) = (&self.text[start..end], start);
            let signs = text.chars().filter(|it| !it.is_alphanumeric() && !it.is_whitespace());
            let signs = Word::NONE.and(BTreeSet::from_iter(signs));
            let shape = Shape { words: numbers[0].all_words, signs };
            let numbers = numbers.iter().map(|Number { span, value, .. }| {
                (&self.text[std::mem::replace(&mut passed, span.end)..span.start], *value)
            });
            Line { text, shape, numbers: numbers.collect() }
        };
        self.numbers.chunk_by(|_, next| next.numbers_before > 0).map(line).collect()
    }

    /// A number as it was printed.
    pub fn spelling(&self, place: usize) -> &str {
        let Range { start, end } = self.numbers[place].span;
        &self.text[start - usize::from(self.text[..start].ends_with('-'))..end]
    }

    /// The text up to the end of the line of a number.
    pub fn text_through(&self, place: usize) -> &str {
        let end = self.numbers[place].span.end;
        &self.text[..self.text[end..].find('\n').map_or(self.text.len(), |rest| end + rest)]
    }
}

struct Cutter {
    thousands: Option<char>,
    numbers: Vec<Number>,
    /// What is known of the next number from the text before it.
    next: Number,
}

impl Cutter {
    fn cut_line(&mut self, line: &str, offset: usize) {
        let Number { heading, since_heading, line_before, .. } = self.next;
        self.next = Number { heading, since_heading, line_before, ..Number::default() };
        let (first, mut all_words, mut rest) = (self.numbers.len(), Word::NONE, line.trim_start());
        while let Some(start) = rest.chars().next().filter(|_| self.numbers.len() < MAX_NUMBERS) {
            let (mark, length) = if start.is_ascii_digit() {
                (Mark::Number, number_length(rest, self.thousands))
            } else if start.is_alphabetic() {
                (Mark::Word, rest.find(|it: char| !it.is_alphabetic()).unwrap_or(rest.len()))
            } else {
                (Mark::Sign(start), start.len_utf8())
            };
            if let (Mark::Number, Some(last)) = (self.next.mark_before, self.numbers.last_mut()) {
                last.mark_after = mark;
            }
            match mark {
                Mark::Number => self.add_number(&rest[..length], offset + line.len() - rest.len()),
                Mark::Word => all_words = all_words.and(self.add_word(&rest[..length], first)),
                _ => {}
            }
            self.next.mark_before = mark;
            rest = rest[length..].trim_start();
        }
        for (numbers_after, number) in (0..).zip(self.numbers[first..].iter_mut().rev()) {
            number.numbers_after = numbers_after;
            number.first_word = self.next.first_word;
            number.all_words = all_words;
        }
        if !line.trim().is_empty() {
            self.next.line_before = all_words;
        }
    }

    fn add_number(&mut self, text: &str, start: usize) {
        let digits = text.replace(self.thousands.as_slice(), "");
        let (value, span) = (whole_value(&digits), start..start + text.len());
        self.numbers.push(Number { value, span, ..self.next });
        self.next.since_heading += 1;
        self.next.numbers_before += 1;
    }

    fn add_word(&mut self, text: &str, first_of_line: usize) -> Word {
        let word = Word::of(text);
        let waiting = self.numbers[first_of_line..].iter_mut().rev();
        waiting.take(self.next.since_heading as usize).for_each(|it| it.word_after = word);
        if self.next.first_word == Word::NONE {
            self.next.first_word = word;
        }
        (self.next.word_before, self.next.heading, self.next.since_heading) = (word, word, 0);
        word
    }
}

/// Of `55`, `5,525`, `55.00` or `5.525e+03` at the start of `text`.
fn number_length(text: &str, thousands: Option<char>) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut rest = &text[digits(text)..];
    let next_group = |rest| str::strip_prefix(rest, thousands?).filter(|group| digits(group) == 3);
    while let Some(group) = next_group(rest) {
        rest = &group[3..];
    }
    for lead_in in [".", "e+"] {
        if let Some(more) = rest.strip_prefix(lead_in).filter(|more| digits(more) > 0) {
            rest = &more[digits(more)..];
        }
    }
    text.len() - rest.len()
}

fn whole_value(text: &str) -> Option<u128> {
    let fraction = || text.parse().ok().filter(|value: &f64| value.fract() == 0.0 && *value < 1e30);
    text.parse().ok().or_else(|| fraction().map(|value| value as u128))
}
