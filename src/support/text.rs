//! Small pieces of wording and of JSON that every program needs.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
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

/// Whether a character acts on the display and is not shown: a control character, a line
/// separator, or a mark that changes the direction of writing.
pub fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

/// Untrusted text with its control characters escaped.
pub fn escaped(text: &str) -> String {
    let escape = |c: char| if is_control(c) { c.escape_debug().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// A file's name with its control characters escaped.
pub fn printable(path: &Path) -> String {
    escaped(&path.to_string_lossy())
}

/// One printable line that any POSIX shell reads back as these words, whatever bytes they hold.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quoted = words.into_iter().map(|word| match word.as_ref().to_str() {
        Some(text) if !text.contains(is_control) => text.maybe_quote().to_string(),
        _ => through_printf(word.as_ref().as_bytes()),
    });
    Vec::from_iter(quoted).join(" ")
}

/// A shell word for bytes that cannot be shown. The shorter `$'...'` does not work in dash.
fn through_printf(word: &[u8]) -> String {
    // `$(...)` drops the newlines at its end. The third character of the shell's `IFS` is one.
    let newlines = word.iter().rev().take_while(|&&byte| byte == b'\n').count();
    let mut format = String::new();
    for &byte in &word[..word.len() - newlines] {
        let is_special = b"%\\'!".contains(&byte) || (byte == b'-' && format.is_empty());
        if (b' '..=b'~').contains(&byte) && !is_special {
            format.push(byte.into());
        } else {
            format += &format!("\\{byte:03o}");
        }
    }
    format!("\"$(printf '{format}'){}\"", "${IFS#??}".repeat(newlines))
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

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_change_of_direction_is_escaped_and_other_scripts_are_not() {
        assert_eq!(escaped("a\u{202e}b\u{2066}\x1b"), r"a\u{202e}b\u{2066}\u{1b}");
        assert_eq!(excerpt("a\u{202e}"), r#""a\u{202e}""#);
        assert_eq!(escaped("שלום žluť ♥"), "שלום žluť ♥");
    }

    #[test]
    fn a_shell_reads_back_every_byte() {
        let all = Vec::from_iter(1..=255);
        let mut words = Vec::from_iter(all.chunks(1));
        words.extend([&all[..], b"", b"-n\t", b"a\n\nb\n\n", b"it's $HOME", b"%s\\n\xe9"]);
        words.extend(["\u{202e}", "a\u{2028}", "\u{a0}", "\u{200b}", "\u{85}"].map(str::as_bytes));
        let line = shell_line(words.iter().map(|word| OsStr::from_bytes(word)));
        assert!(!line.contains(is_control), "{line}");
        let expected = [words.join(&0), vec![0]].concat();
        for shell in ["sh", "bash"] {
            let printed =
                Command::new(shell).args(["-c", &format!("printf '%s\\0' {line}")]).output();
            assert_eq!(printed.unwrap().stdout, expected, "{shell}");
        }
    }
}
