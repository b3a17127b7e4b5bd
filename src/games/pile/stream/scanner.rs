//! Splits the stream's text into tokens, comments and title lines.

use std::collections::VecDeque;

use super::characters::{QUOTES, is_binary, is_letter, is_line_end, is_separator};
use super::doubts::{Doubts, Place};
use super::number::{self, Flaw, MAX_TOKEN_BYTES};
use super::thousands::Thousands;
use super::titles::Titles;
use crate::support::text::excerpt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {} {flaw}", excerpt(token))]
pub struct Problem {
    pub line: u64,
    pub token: String,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Data,
    /// The word after a `#`, which may yet turn out to be `#N/A`.
    CommentStart,
    Comment,
    Title,
}

pub struct Scanner {
    pub numbers: VecDeque<u64>,
    /// Numbers that wait for the verdict on their commas.
    held_back: Vec<u64>,
    /// How many have been read in all.
    count: u64,
    thousands: Thousands,
    titles: Titles,
    doubts: Doubts,
    within: Within,
    /// The token so far, or the start of a title or comment.
    token: String,
    line: u64,
    after_carriage_return: bool,
}

impl Scanner {
    pub fn new() -> Self {
        Self {
            numbers: VecDeque::new(),
            held_back: Vec::new(),
            count: 0,
            thousands: Thousands::new(),
            titles: Titles::default(),
            doubts: Doubts::default(),
            within: Within::Data,
            token: String::new(),
            line: 1,
            after_carriage_return: false,
        }
    }

    pub fn has_note(&self) -> bool {
        self.titles.has_note() || self.doubts.has_note()
    }

    /// Tells of the skipped titles once no more can come, and then of a doubt.
    #[cold]
    pub fn take_note(&mut self, input_has_ended: bool) -> Option<String> {
        let titles = (self.count > 0 || input_has_ended).then(|| self.titles.take_note()).flatten();
        let taken = self.count - (self.numbers.len() + self.held_back.len()) as u64;
        titles.or_else(|| self.doubts.take_note(taken))
    }

    pub fn scan(&mut self, mut text: &str) -> Result<(), Problem> {
        loop {
            let is_between_tokens = self.within == Within::Data && self.token.is_empty();
            if is_between_tokens && self.thousands.is_idle() && !self.doubts.is_busy() {
                text = &text[self.scan_plain_numbers(text.as_bytes())..];
            }
            let mut characters = text.chars();
            let Some(character) = characters.next() else { return Ok(()) };
            self.scan_character(character)?;
            text = characters.as_str();
        }
    }

    /// A short cut for nearly all input: digits, then one separator. Returns the bytes used.
    fn scan_plain_numbers(&mut self, bytes: &[u8]) -> usize {
        let (mut start, commas_separate) = (0, self.thousands.commas_separate());
        let waiting = self.numbers.len();
        while let Ok((number, digits)) = atoi_simd::parse_prefix_pos::<u64, false>(&bytes[start..])
        {
            match bytes.get(start + digits) {
                Some(b'\n') => self.line += 1,
                Some(b'\r') if bytes.get(start + digits + 1) == Some(&b'\n') => {
                    self.line += 1;
                    start += 1;
                }
                Some(b' ') => {}
                Some(b',') if commas_separate => {}
                _ => break,
            }
            self.numbers.push_back(number);
            start += digits + 1;
        }
        if start > 0 {
            self.count += (self.numbers.len() - waiting) as u64;
            self.after_carriage_return = false;
            self.doubts.skip();
        }
        start
    }

    fn scan_character(&mut self, character: char) -> Result<(), Problem> {
        match self.within {
            Within::Data => self.scan_data(character)?,
            Within::Title => self.scan_title(character)?,
            Within::CommentStart => self.scan_comment_start(character)?,
            Within::Comment => {}
        }
        if is_line_end(character) {
            self.titles.leading_commas = 0;
            self.line += u64::from(!(character == '\n' && self.after_carriage_return));
            self.within = Within::Data;
        }
        self.after_carriage_return = character == '\r';
        Ok(())
    }

    fn scan_data(&mut self, character: char) -> Result<(), Problem> {
        if let Err(run) = self.thousands.see(&self.token, character) {
            self.judge_run(run, character)?;
        }
        if !self.thousands.is_in_doubt() {
            self.numbers.extend(self.held_back.drain(..));
        }
        if character == '#' {
            self.end_token(character)?;
            self.within = Within::CommentStart;
        } else if is_separator(character) {
            self.titles.leading_commas += usize::from(character == ',');
            return self.end_token(character);
        } else if self.token.is_empty() && self.starts_title(character) {
            self.within = Within::Title;
        }
        self.token.push(character);
        // Too long a token is refused at once, since it may never end.
        if self.token.len() > MAX_TOKEN_BYTES { self.end_token(character) } else { Ok(()) }
    }

    /// `run` could be one number, and `next` has ended it.
    fn judge_run(&self, run: String, next: char) -> Result<(), Problem> {
        // A run in quotes, or beside a semicolon or a tab, is one cell whatever the header says.
        let is_row = !QUOTES.contains(&next) && !";\t.".contains(next);
        let flaw = match run.contains(',') {
            true if is_row && self.titles.name_the_columns_of(&run) => return Ok(()),
            true => Flaw::Commas,
            false => Flaw::NoBreakSpaces,
        };
        Err(Problem { line: self.line, token: run, flaw })
    }

    fn starts_title(&self, character: char) -> bool {
        self.count == 0 && is_letter(character) && self.titles.have_room()
    }

    fn scan_title(&mut self, character: char) -> Result<(), Problem> {
        if is_line_end(character) {
            self.titles.add(self.line, &self.token);
            self.token.clear();
        } else if self.token.len() <= 4 * MAX_TOKEN_BYTES {
            self.token.push(character);
        }
        if is_binary(character) { Err(self.problem(Flaw::Binary)) } else { Ok(()) }
    }

    fn scan_comment_start(&mut self, character: char) -> Result<(), Problem> {
        if !is_separator(character) && self.token.len() <= MAX_TOKEN_BYTES {
            self.token.push(character);
        } else if number::is_error_value(&self.token) {
            return Err(self.problem(Flaw::ErrorValue));
        } else {
            self.token.clear();
            self.within = Within::Comment;
        }
        Ok(())
    }

    fn end_token(&mut self, separator: char) -> Result<(), Problem> {
        let parsed = (!self.token.is_empty()).then(|| number::parse(&self.token));
        let number = parsed.transpose().map_err(|flaw| self.problem(flaw))?;
        let place = Place { line: self.line, index: self.count };
        self.doubts.see(number.zip(Some(&self.token)), separator, place);
        let Some(number) = number else { return Ok(()) };
        if self.thousands.is_in_doubt() {
            self.held_back.push(number);
        } else {
            self.numbers.push_back(number);
        }
        self.count += 1;
        self.token.clear();
        Ok(())
    }

    fn problem(&self, flaw: Flaw) -> Problem {
        Problem { line: self.line, token: self.token.clone(), flaw }
    }
}
