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
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { length: text.len(), rest: text, line_is_blank: true }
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
            } else {
                let text = if self.skip('"') {
                    // Sections quote names, in which brackets and comments mean nothing.
                    let quoted = self.take_until(|next| next == '"' || LINE_ENDS.contains(&next));
                    self.skip('"');
                    quoted
                } else {
                    self.take_until(|next| matches!(next, '[' | '"' | ';' | '{' | '\n' | '\r'))
                };
                if starts_line && looks_like_deal(text) {
                    return Ok(Some((start, text)));
                }
            }
        }
    }

    /// Reads a tag after its `[`, and returns its value if it is a Deal tag.
    fn tag(&mut self, start: usize) -> Result<Option<&'a str>, At<Flaw>> {
        self.skip_blanks_and_comments()?;
        let name = self.take_until(|next| !next.is_alphanumeric() && next != '_');
        self.skip_blanks_and_comments()?;
        let value = if self.skip('"') { self.tag_value() } else { None };
        if name.eq_ignore_ascii_case("Deal") {
            value.map(Some).ok_or((start, Flaw::BrokenTag))
        } else {
            Ok(None)
        }
    }

    /// Reads up to the closing quote. If that is missing, the value must not swallow later tags,
    /// so it is given up at a line that starts with one.
    fn tag_value(&mut self) -> Option<&'a str> {
        let (mut escaped, mut line_is_blank) = (false, false);
        let value = self.take_until(|next| {
            let ends = (next == '"' && !escaped) || (next == '[' && line_is_blank);
            escaped = next == '\\' && !escaped;
            line_is_blank = LINE_ENDS.contains(&next) || (line_is_blank && next.is_whitespace());
            ends
        });
        self.line_is_blank = false;
        self.skip('"').then_some(value)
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

/// Loose on purpose: a mistyped deal should be an error, not a line that is passed over.
fn looks_like_deal(line: &str) -> bool {
    let hands = line.split_whitespace().filter(|word| word.matches('.').count() == 3);
    match seat_and_rest(line) {
        Some((_, rest)) => rest.split_whitespace().next().is_some_and(|first| {
            first == "-" || first.trim_end_matches('.').contains('.') || hands.count() >= 2
        }),
        None => hands.filter(|hand| hand.len() >= "AKQ.JT9.876.5432".len()).count() >= 3,
    }
}
