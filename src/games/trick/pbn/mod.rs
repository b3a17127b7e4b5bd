//! Reads the deals of a Portable Bridge Notation file. Everything else in it is passed over.

mod hands;
mod scanner;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::WINDOWS_1252;

use super::rules::Hands;
use crate::support::error::Error;
use crate::support::os::output::say;
use crate::support::text::printable;
use hands::{Flaw, MORE_MEMORY};
use scanner::Scanner;

const MAX_BYTES: u64 = 256 << 20;
const MAX_LISTED_LINES: usize = 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {flaw}")]
struct Problem {
    line: usize,
    flaw: Flaw,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Contents {
    deals: Vec<Hands>,
    /// The lines at which the first few comments and strings that hold a deal open.
    hiding_lines: Vec<usize>,
    hiding_places: usize,
}

/// All deals of the file, of which there is at least one.
pub fn load(path: &Path) -> Result<Vec<Hands>, Error> {
    let name = printable(path);
    let cannot_read = |cause: io::Error| {
        let way_out = match cause.kind() {
            ErrorKind::OutOfMemory => MORE_MEMORY,
            ErrorKind::PermissionDenied => "make it readable",
            _ => "give --deals a PBN file",
        };
        Error::system(format_args!("read {name}"), cause, way_out)
    };
    let bytes = read_within_limit(path)
        .map_err(cannot_read)?
        .ok_or_else(|| Error::Failed(format!("{name} is larger than 256 MiB; split it")))?;
    let text = decode(&bytes).map_err(cannot_read)?;
    let contents = parse(&text).map_err(|problem| Error::Failed(format!("{name}, {problem}")))?;
    contents.note().inspect(|note| say(&format!("{name}, {note}")));
    if contents.deals.is_empty() {
        return Err(Error::Failed(format!(
            "{name} holds no deal; give a PBN file with tags such as [Deal \"N:AK2.QJ3.T954.876 ...\"]"
        )));
    }
    Ok(contents.deals)
}

impl Contents {
    fn note(&self) -> Option<String> {
        let lines = Vec::from_iter(self.hiding_lines.iter().map(usize::to_string)).join(", ");
        let places = match (self.hiding_places, self.hiding_places - self.hiding_lines.len()) {
            (0, _) => return None,
            (1, _) => format!("line {lines}"),
            (_, 0) => format!("lines {lines}"),
            (_, more) => format!("lines {lines} and {more} more"),
        };
        Some(format!(
            "{places}: a comment or string that opens here holds a deal, which is not played; \
             to play it, close that before the deal"
        ))
    }
}

fn read_within_limit(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Ok(None);
    }
    // A pipe or a device has no length to go by.
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= MAX_BYTES).then_some(bytes))
}

fn parse(text: &str) -> Result<Contents, Problem> {
    let problem = |(offset, flaw): (usize, Flaw)| Problem { line: line_at(text, offset), flaw };
    let (mut scanner, mut deals) = (Scanner::new(text), Vec::new());
    // The hands of the Deal before, if there was one and they were known.
    let mut previous: Option<Option<Hands>> = None;
    while let Some((offset, notation)) = scanner.next_deal().map_err(problem)? {
        let hands = match (notation.trim(), previous) {
            (deal, _) if hands::is_unknown(deal) => None,
            ("#", Some(previous)) => previous,
            (deal, _) => Some(hands::parse(deal).map_err(|flaw| problem((offset, flaw)))?),
        };
        deals.try_reserve(1).map_err(|_| problem((offset, Flaw::NoMemory)))?;
        deals.extend(hands);
        previous = Some(hands);
    }
    let listed = scanner.hiding_places.iter().take(MAX_LISTED_LINES);
    let hiding_lines = listed.map(|&offset| line_at(text, offset)).collect();
    Ok(Contents { deals, hiding_lines, hiding_places: scanner.hiding_places.len() })
}

fn decode(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(text.into());
    }
    // This follows a byte-order mark if there is one, and else reads Latin-1.
    let (mut decoder, mut text) = (WINDOWS_1252.new_decoder(), String::new());
    text.try_reserve_exact(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(usize::MAX))?;
    _ = decoder.decode_to_string(bytes, &mut text, true);
    Ok(text.into())
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}

#[cfg(test)]
mod tests;
