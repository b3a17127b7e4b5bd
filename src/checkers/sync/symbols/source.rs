//! The program's source files.

use std::fs;
use std::path::{Path, PathBuf};

use crate::checkers::sync::model::place::{Line, Place};
use crate::checkers::sync::model::program::{SourceText, words};
use crate::checkers::sync::model::trace::AccessKind;

const LONGEST_SOURCE: u64 = 16 << 20;
const LOADS: [&str; 1] = ["atomic_load"];
const STORES: [&str; 4] =
    ["atomic_store", "atomic_flag_clear", "atomic_clear", "sync_lock_release"];

/// A function with more lines is no wrapper.
const LONGEST_WRAPPER: usize = 20;
/// What a wrapper may have before a bracket, beside its one call.
const TRIMMINGS: [&str; 8] =
    ["if", "while", "return", "sizeof", "assert", "perror", "exit", "_exit"];

#[derive(Default)]
pub struct Text {
    pub source: SourceText,
    pub kind: AccessKind,
}

/// `None` if the file is gone.
pub fn text_of(line: &Line) -> Option<Text> {
    let (index, text) = ((line.number as usize).checked_sub(1)?, whole_file(line)?);
    let file = code_of(&text);
    let (code, line) = (file.lines().nth(index)?.to_owned(), text.lines().nth(index)?.trim_end());
    Some(Text {
        kind: kind_of(&code, &file),
        source: SourceText { line: Some(line.to_owned()), code },
    })
}

/// Whether the function of `place` does nothing but call `callee`, and complain if that fails.
pub fn only_wraps(place: &Place, callee: &str) -> bool {
    let body = || {
        let (line, name) = (place.line.as_ref()?, place.bare_function()?);
        body_of(&code_of(&whole_file(line)?), name, line.number as usize)
    };
    body().is_some_and(|body| is_one_call(&body, callee))
}

/// That of the short function `name`, which has the line `number` in it.
fn body_of(file: &str, name: &str, number: usize) -> Option<String> {
    let lines = Vec::from_iter(file.lines());
    let mut before = (number.saturating_sub(LONGEST_WRAPPER)..number.min(lines.len())).rev();
    let head = before.find(|&index| words(lines[index]).any(|word| word == name))?;
    let text = lines[head..lines.len().min(head + LONGEST_WRAPPER)].join("\n");
    let (text, mut depth) = (&text[text.find('{')?..], 0);
    let end = text.find(|character: char| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    })?;
    Some(text[..end].to_owned())
}

fn is_one_call(body: &str, callee: &str) -> bool {
    let before_brackets = body.rsplit_once('(').map_or("", |it| it.0).split('(').map(str::trim_end);
    let calls =
        before_brackets.filter_map(|text| words(text).last().filter(|it| text.ends_with(it)));
    let calls = Vec::from_iter(calls);
    let complains = |name: &str| {
        let is_complaint = ["print", "puts", "err", "die", "fail", "fatal", "abort"]
            .iter()
            .any(|it| name.to_lowercase().contains(it));
        is_complaint && calls.contains(&"if")
    };
    let others = calls.iter().filter(|name| !TRIMMINGS.contains(name) && !complains(name));
    others.eq([&callee]) && !body.contains("++") && !body.contains("+=")
}

/// Takes out comments and what is in quotes, and keeps the lines.
fn code_of(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['/', '"']) {
        code += &rest[..start];
        rest = &rest[start..];
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'"', inside @ ..] if !code.ends_with('\'') => {
                let mut is_escaped = false;
                let ends = |&byte: &u8| {
                    let is_plain = !is_escaped;
                    is_escaped = is_plain && byte == b'\\';
                    byte == b'\n' || (byte == b'"' && is_plain)
                };
                inside.iter().position(ends).map_or(rest.len(), |end| end + 2)
            }
            _ => 1,
        };
        code.push(' ');
        code.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    code + rest
}

/// The reader of debug information replaces the bytes of a path that are not UTF-8. This finds
/// them again, by looking in each folder for the name that would be shown so.
pub fn true_path(shown: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in Path::new(shown).iter() {
        let is_damaged = part.to_string_lossy().contains(char::REPLACEMENT_CHARACTER);
        let names = is_damaged
            .then(|| Path::new(".").join(&path).read_dir())
            .into_iter()
            .flatten()
            .flatten()
            .flatten();
        let found = names.map(|it| it.file_name()).find(|it| *it.to_string_lossy() == *part);
        path.push(found.as_deref().unwrap_or(part));
    }
    path
}

pub fn whole_file(Line { file, .. }: &Line) -> Option<String> {
    let is_source = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LONGEST_SOURCE);
    let bytes = is_source.then(|| fs::read(file))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The headers of the C++ library, and the sources of Rust's and of crates.
pub fn is_foreign(line: &Line) -> bool {
    let path = line.file.to_string_lossy();
    ["/usr/include/", "/usr/lib/", "/rustc/", "/rust/deps/"].iter().any(|it| path.starts_with(it))
        || ["/include/c++/", "/registry/src/", "/rustlib/src/"].iter().any(|it| path.contains(it))
}

/// `atomic_load` and its kin are macros, which only the text of a C program shows.
fn kind_of(own: &str, file: &str) -> AccessKind {
    // The file's own macros count as what they stand for.
    let joined = file.replace("\\\n", " ");
    let macros = joined.lines().filter_map(|it| it.trim_start().strip_prefix("#define"));
    let used = macros
        .filter(|body| words(body).next().is_some_and(|name| words(own).any(|it| it == name)));
    let all: Vec<&str> =
        used.chain([own]).flat_map(words).map(|it| it.trim_start_matches('_')).collect();
    let says = |names: &[&str]| all.iter().any(|word| names.iter().any(|it| word.starts_with(it)));
    match (says(&STORES), says(&LOADS)) {
        (true, and_load) => AccessKind::BesideAtomicStore { and_load },
        (false, true) => AccessKind::BesideAtomicLoad,
        (false, false) => AccessKind::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_are_no_code() {
        let text = "a /* b\n c */ d // e\nf(\"g\\\" /*\", '\"', h / i)";
        let lines = Vec::from_iter(code_of(text).lines().map(|it| String::from_iter(words(it))));
        assert_eq!(lines, ["a", "d", "fhi"]);
    }
}
