//! Splits the stream's text into tokens, comments and title lines.

use std::collections::VecDeque;

use super::number::{self, Flaw, MAX_TOKEN_BYTES, is_binary};
use super::thousands::Thousands;
use crate::text::excerpt;

const MAX_TITLE_LINES: u32 = 20;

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
    Comment,
    Title,
}

pub struct Scanner {
    pub numbers: VecDeque<u64>,
    /// The line and the start of the first title, until it has been told.
    first_title: Option<(u64, String)>,
    /// Numbers that wait for the verdict on their commas.
    in_doubt: Vec<u64>,
    thousands: Thousands,
    within: Within,
    /// The token so far, or the start of a title.
    token: String,
    line: u64,
    after_carriage_return: bool,
    titles: u32,
    seen_number: bool,
}

impl Scanner {
    pub fn new() -> Self {
        Self {
            numbers: VecDeque::new(),
            first_title: None,
            in_doubt: Vec::new(),
            thousands: Thousands::new(),
            within: Within::Data,
            token: String::new(),
            line: 1,
            after_carriage_return: false,
            titles: 0,
            seen_number: false,
        }
    }

    /// Tells of the skipped titles, once no more can come.
    pub fn take_note(&mut self, input_has_ended: bool) -> Option<String> {
        let (line, title) = self.first_title.take_if(|_| self.seen_number || input_has_ended)?;
        Some(match self.titles {
            1 => format!("skipped a title, line {line}: {title}"),
            count => format!("skipped {count} lines of text, from line {line}: {title}"),
        })
    }

    pub fn scan(&mut self, mut text: &str) -> Result<(), Problem> {
        loop {
            if self.within == Within::Data && self.token.is_empty() && self.thousands.is_idle() {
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
        while let Ok((number, digits)) = atoi_simd::parse_prefix_pos::<u64, false>(&bytes[start..])
        {
            match bytes.get(start + digits) {
                Some(b'\n') => self.line += 1,
                Some(b' ') => {}
                Some(b',') if commas_separate => {}
                _ => break,
            }
            self.numbers.push_back(number);
            start += digits + 1;
        }
        if start > 0 {
            (self.seen_number, self.after_carriage_return) = (true, false);
        }
        start
    }

    fn scan_character(&mut self, character: char) -> Result<(), Problem> {
        match self.within {
            Within::Data => self.scan_data(character)?,
            Within::Title => self.scan_title(character)?,
            Within::Comment => {}
        }
        if is_line_end(character) {
            self.line += u64::from(!(character == '\n' && self.after_carriage_return));
            self.within = Within::Data;
        }
        self.after_carriage_return = character == '\r';
        Ok(())
    }

    fn scan_data(&mut self, character: char) -> Result<(), Problem> {
        let verdict = self.thousands.see(&self.token, character);
        verdict.map_err(|token| {
            let flaw = if token.contains(',') { Flaw::Commas } else { Flaw::NoBreakSpaces };
            Problem { line: self.line, token, flaw }
        })?;
        if !self.thousands.is_in_doubt() {
            self.numbers.extend(self.in_doubt.drain(..));
        }
        if character == '#' {
            self.within = Within::Comment;
            return self.end_token();
        }
        if is_separator(character) {
            return self.end_token();
        }
        if self.token.is_empty() && self.starts_title(character) {
            self.within = Within::Title;
            self.titles += 1;
        }
        self.token.push(character);
        // Too long a token is refused at once, since it may never end.
        if self.token.len() > MAX_TOKEN_BYTES { self.end_token() } else { Ok(()) }
    }

    fn starts_title(&self, character: char) -> bool {
        // An accented letter from an 8-bit encoding arrives as the replacement character.
        let is_letter = character.is_alphabetic() || character == char::REPLACEMENT_CHARACTER;
        is_letter && !self.seen_number && self.titles < MAX_TITLE_LINES
    }

    fn scan_title(&mut self, character: char) -> Result<(), Problem> {
        if is_line_end(character) {
            if self.titles == 1 {
                self.first_title = Some((self.line, excerpt(&self.token)));
            }
            self.token.clear();
        } else if self.token.len() <= 4 * MAX_TOKEN_BYTES {
            self.token.push(character);
        }
        if is_binary(character) { Err(self.problem(Flaw::Binary)) } else { Ok(()) }
    }

    fn end_token(&mut self) -> Result<(), Problem> {
        if self.token.is_empty() {
            return Ok(());
        }
        let number = number::parse(&self.token).map_err(|flaw| self.problem(flaw))?;
        if self.thousands.is_in_doubt() {
            self.in_doubt.push(number);
        } else {
            self.numbers.push_back(number);
        }
        self.token.clear();
        self.seen_number = true;
        Ok(())
    }

    fn problem(&self, flaw: Flaw) -> Problem {
        Problem { line: self.line, token: self.token.clone(), flaw }
    }
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_separator(character: char) -> bool {
    // U+FEFF is the byte-order mark of a second file, after `cat`.
    character.is_whitespace() || ",;[]\"'“”‘’\u{FEFF}".contains(character)
}
