//! A solution's output as lines. Only one line is decoded at a time, so a large text needs no copy.

use std::borrow::Cow;

/// From 1.
pub type LineNumber = usize;

/// A longer line is read in pieces, because its words take far more memory than its bytes.
const LONGEST_PIECE: usize = 64 << 10;
/// The start from which a text's wording is learnt. It holds several major rounds.
const HEAD: usize = 256 << 10;

/// UTF-8, in which other bytes read as U+FFFD.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    pub fn head(self) -> Self {
        Self(&self.0[..self.0.len().min(HEAD)])
    }

    /// The lines without their colours. The pieces of a very long line have the same number.
    pub fn lines(self) -> impl Iterator<Item = (LineNumber, String)> + 'a {
        let is_line_end = |byte: &u8| *byte == b'\r';
        let lines = self.0.split(|&byte| byte == b'\n');
        let lines =
            lines.flat_map(move |line| line.strip_suffix(b"\r").unwrap_or(line).split(is_line_end));
        (1..).zip(lines).flat_map(|(number, line)| {
            pieces(line).map(move |piece| (number, plain(String::from_utf8_lossy(piece))))
        })
    }
}

/// Each line is stripped by itself, so that a broken escape sequence swallows no other.
fn plain(line: Cow<'_, str>) -> String {
    anstream::adapter::strip_str(&line).to_string()
}

/// Splits a long line before words that start with a P, so that no player loses its card.
fn pieces(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let starts_player =
            |pair: &[u8]| !pair[0].is_ascii_alphanumeric() && pair[1].eq_ignore_ascii_case(&b'p');
        let is_numbered =
            |at: usize| line[at..].iter().skip(1).take("player #".len()).any(u8::is_ascii_digit);
        let end = if line.len() <= LONGEST_PIECE {
            line.len()
        } else {
            let mut places = (1..LONGEST_PIECE).rev();
            places
                .find(|&at| starts_player(&line[at - 1..]) && is_numbered(at))
                .unwrap_or(LONGEST_PIECE)
        };
        line.split_off(..end).filter(|piece| !piece.is_empty())
    })
}
