//! Finds the deals in PBN text, among its tags, sections and comments.

use super::hands::{self, Flaw, seat_and_rest};

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Something, and the byte offset at which it starts.
type At<T> = (usize, T);

pub struct Scanner<'a> {
    text: &'a str,
    rest: &'a str,
    /// Only blanks and comments have come on this line.
    line_is_blank: bool,
    /// The latest tag was not a Deal, so what follows may be its section.
    in_section: bool,
    /// Where each comment or string that holds a deal opens.
    pub hiding_places: Vec<usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text, line_is_blank: true, in_section: false, hiding_places: Vec::new() }
    }

    /// The value of the next Deal tag, or the next line that is a deal by itself.
    pub fn next_deal(&mut self) -> Result<Option<At<&'a str>>, At<Flaw>> {
        loop {
            self.skip_blanks_and_comments()?;
            let (start, starts_line) = (self.offset(), std::mem::take(&mut self.line_is_blank));
            if self.rest.is_empty() {
                return Ok(None);
            } else if self.skip('[') {
                if let Some(deal) = self.tag(start)? {
                    return Ok(Some((start, deal)));
                }
            } else if self.skip('"') {
                // Sections quote names, in which brackets and comments mean nothing.
                let mut closes = closing_quote();
                let quoted = self.take_until(|next| closes(next) || LINE_ENDS.contains(&next));
                self.look_for_hidden_tag(start);
                self.skip('"');
                if starts_line && !self.in_section && self.looks_like_deal(quoted) {
                    return Ok(Some((start, quoted)));
                }
            } else {
                let text = self.take_until(|next| "[\";{\n\r".contains(next));
                if starts_line && self.looks_like_deal(text) {
                    return Ok(Some((start, text)));
                }
            }
        }
    }

    /// Loose outside sections: a mistyped deal should be an error, not a line that is passed over.
    fn looks_like_deal(&self, line: &str) -> bool {
        let hands = line.split_whitespace().filter(|word| word.matches('.').count() == 3);
        match seat_and_rest(line) {
            Some((_, rest)) if !self.in_section && !rest.starts_with(char::is_whitespace) => true,
            Some(_) => hands.count() >= 2,
            None if self.in_section => false,
            None => hands.filter(|hand| hand.len() >= "AKQ.JT9.876.5432".len()).count() >= 3,
        }
    }

    /// Reads a tag after its `[`, and returns its value if it is a Deal tag.
    fn tag(&mut self, start: usize) -> Result<Option<&'a str>, At<Flaw>> {
        self.skip_blanks_and_comments()?;
        let name = self.take_until(|next| !next.is_alphanumeric() && next != '_');
        self.skip_blanks_and_comments()?;
        let quote = self.offset();
        let value = if self.skip('"') { self.tag_value() } else { None };
        self.look_for_hidden_tag(quote);
        self.in_section = !name.eq_ignore_ascii_case("Deal");
        if self.in_section { Ok(None) } else { value.map(Some).ok_or((start, Flaw::BrokenTag)) }
    }

    /// Reads up to the closing quote. If a new tag starts a line first, the quote is missing, and
    /// the value must not swallow any deal: it is taken to end with its own line.
    fn tag_value(&mut self) -> Option<&'a str> {
        let (text, mut closes, mut line_is_blank) = (self.rest, closing_quote(), false);
        let value = self.take_until(|next| {
            let ends = closes(next) || (next == '[' && line_is_blank);
            line_is_blank = LINE_ENDS.contains(&next) || (line_is_blank && next.is_whitespace());
            ends
        });
        self.line_is_blank = false;
        if self.skip('"') {
            return Some(value);
        }
        self.rest = text;
        self.take_until(|next| LINE_ENDS.contains(&next));
        None
    }

    fn skip_blanks_and_comments(&mut self) -> Result<(), At<Flaw>> {
        loop {
            // U+FEFF is the byte-order mark of a second file, after `cat`.
            let blanks = self.take_until(|next| !next.is_whitespace() && next != '\u{FEFF}');
            self.line_is_blank |= blanks.contains(LINE_ENDS);
            let start = self.offset();
            if self.skip(';') || (self.line_is_blank && self.skip('%')) {
                self.take_until(|next| LINE_ENDS.contains(&next));
                self.look_for_hidden_tag(start);
            } else if self.skip('{') {
                let comment = self.take_until(|next| next == '}');
                self.line_is_blank |= comment.contains(LINE_ENDS);
                if !self.skip('}') {
                    return Err((start, Flaw::OpenComment));
                }
                if comment.split(LINE_ENDS).any(|line| hands::parse(line).is_ok()) {
                    self.hiding_places.push(start);
                } else {
                    self.look_for_hidden_tag(start);
                }
            } else {
                return Ok(());
            }
        }
    }

    /// Notes a Deal tag that begins in what has been passed over since `start`.
    fn look_for_hidden_tag(&mut self, start: usize) {
        let mut brackets = self.text[start..self.offset()].match_indices('[');
        if brackets.any(|(offset, _)| is_deal_tag(&self.text[start + offset + 1..])) {
            self.hiding_places.push(start);
        }
    }

    fn take_until(&mut self, ends: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        taken
    }

    fn skip(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }
}

/// Is given a string's characters in turn, and knows the quote that ends it: `\"` does not.
fn closing_quote() -> impl FnMut(char) -> bool {
    let mut escaped = false;
    move |next| {
        let closes = next == '"' && !escaped;
        escaped = next == '\\' && !escaped;
        closes
    }
}

/// `text` follows a `[`.
fn is_deal_tag(text: &str) -> bool {
    let Some((name, rest)) = text.trim_start().split_at_checked("Deal".len()) else { return false };
    let value = rest.trim_start().strip_prefix('"');
    name.eq_ignore_ascii_case("Deal") && value.is_some_and(|value| !value.starts_with(']'))
}
