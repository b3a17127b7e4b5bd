//! Reads the deals of a Portable Bridge Notation file. Everything else in it is passed over.

mod hands;
mod scanner;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, WINDOWS_1252};

use super::rules::Hands;
use crate::error::Error;
use crate::text::printable;
use hands::Flaw;
use scanner::Scanner;

const MAX_BYTES: u64 = 256 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {flaw}")]
struct Problem {
    line: usize,
    flaw: Flaw,
}

/// All deals of the file, of which there is at least one.
pub fn load(path: &Path) -> Result<Vec<Hands>, Error> {
    let name = printable(path);
    let bytes = read_within_limit(path)
        .map_err(|cause| {
            Error::system(format_args!("read {name}"), cause, "give --deals a PBN file")
        })?
        .ok_or_else(|| Error::Failed(format!("{name} is larger than 256 MiB; split it")))?;
    let deals = parse(&bytes).map_err(|problem| Error::Failed(format!("{name}, {problem}")))?;
    if deals.is_empty() {
        return Err(Error::Failed(format!(
            "{name} holds no deal; give a PBN file with tags such as [Deal \"N:AK2.QJ3.T954.876 ...\"]"
        )));
    }
    Ok(deals)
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

fn parse(bytes: &[u8]) -> Result<Vec<Hands>, Problem> {
    let text = decode(bytes);
    let problem = |(offset, flaw): (usize, Flaw)| Problem { line: line_at(&text, offset), flaw };
    let (mut scanner, mut deals) = (Scanner::new(&text), Vec::new());
    while let Some((offset, notation)) = scanner.next_deal().map_err(problem)? {
        match (notation.trim(), deals.last()) {
            ("" | "?", _) => {}
            // PBN's mark for "as in the previous game".
            ("#", Some(&previous)) => deals.push(previous),
            (deal, _) => deals.push(hands::parse(deal).map_err(|flaw| problem((offset, flaw)))?),
        }
    }
    Ok(deals)
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if Encoding::for_bom(bytes).is_none() => text.into(),
        // This follows a byte-order mark if there is one, and else reads Latin-1.
        _ => WINDOWS_1252.decode(bytes).0,
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}

#[cfg(test)]
mod tests;
