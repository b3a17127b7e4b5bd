//! Small pieces of wording and of JSON that every program needs.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;

use os_display::Quotable;
use serde::Serialize;
use textwrap::WordSplitter;

/// The `version` of the JSON formats. Fields may be added without raising it.
pub const JSON_VERSION: u8 = 1;

/// The exit statuses with which a shell says that it could not start a command.
pub const CANNOT_START: [i32; 2] = [126, 127];

pub fn json_line(event: &str, fields: impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a, Fields> {
        event: &'a str,
        #[serde(flatten)]
        fields: Fields,
    }
    serde_json::to_writer(&mut *out, &Line { event, fields })?;
    writeln!(out)
}

/// "1 card", "2 cards".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lines of at most `width` columns, never broken within a word, which may be a file's name.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options.break_words(false)).into_iter().map(String::from).collect()
}

/// Untrusted text, made short and harmless for a message.
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("{start:?}{more}")
}

/// Untrusted text with its control characters escaped.
pub fn escaped(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// The same for a file's name.
pub fn printable(path: &Path) -> String {
    escaped(&path.to_string_lossy())
}

/// A command that a shell reads back as these words, whatever bytes they hold.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quoted = words.into_iter().map(|word| word.as_ref().maybe_quote().to_string());
    Vec::from_iter(quoted).join(" ")
}

/// "a", "a, b and c", or for many "a, b, c and 9 more".
pub fn listed(all: &[String]) -> String {
    const NAMED: usize = 6;
    // Among numbers, "and 1 more" would read as one of them.
    let named = if all.len() > NAMED + 1 { NAMED } else { all.len() };
    let mut names = all[..named].to_vec();
    names.extend((all.len() > named).then(|| format!("{} more", all.len() - named)));
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
