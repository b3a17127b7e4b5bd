//! Finds the deals in PBN text, among its tags, sections and comments.

use super::hands::{Flaw, seat_and_rest};

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Something, and the byte offset at which it starts.
type At<T> = (usize, T);

pub struct Scanner<'a> {
    length: usize,
    rest: &'a str,
    /// Only blanks and comments have come on this line.
    line_is_blank: bool,
    /// The latest tag was not a Deal, so what follows may be its section.
    in_section: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { length: text.len(), rest: text, line_is_blank: true, in_section: false }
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
                let quoted = self.take_until(|next| next == '"' || LINE_ENDS.contains(&next));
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
        let value = if self.skip('"') { self.tag_value() } else { None };
        self.in_section = !name.eq_ignore_ascii_case("Deal");
        if self.in_section { Ok(None) } else { value.map(Some).ok_or((start, Flaw::BrokenTag)) }
    }

    /// Reads up to the closing quote. If a new tag starts a line first, the quote is missing, and
    /// the value must not swallow any deal: it is taken to end with its own line.
    fn tag_value(&mut self) -> Option<&'a str> {
        let (text, mut escaped, mut line_is_blank) = (self.rest, false, false);
        let value = self.take_until(|next| {
            let ends = (next == '"' && !escaped) || (next == '[' && line_is_blank);
            escaped = next == '\\' && !escaped;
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
            } else if self.skip('{') {
                let comment = self.take_until(|next| next == '}');
                self.line_is_blank |= comment.contains(LINE_ENDS);
                if !self.skip('}') {
                    return Err((start, Flaw::OpenComment));
                }
            } else {
                return Ok(());
            }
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
        self.length - self.rest.len()
    }
}
