//! What only the text of a C program shows: `atomic_load` and its kin are macros, and leave no
//! trace in the machine code or the debug information.

use super::place::Line;
use crate::sync_check::order::trace::Manner;

const LOADS: [&str; 1] = ["atomic_load"];
const STORES: [&str; 4] =
    ["atomic_store", "atomic_flag_clear", "atomic_clear", "sync_lock_release"];

/// The names in a line, short of its comment.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    let code = line.split("//").next().unwrap_or_default();
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

pub fn manner_of(line: &Line) -> Manner {
    let text = line.whole_file().unwrap_or_default();
    let own = text.lines().nth((line.number as usize).wrapping_sub(1)).unwrap_or_default();
    // The file's own macros count as what they stand for.
    let joined = text.replace("\\\n", " ");
    let macros = joined.lines().filter_map(|it| it.trim_start().strip_prefix("#define"));
    let used = macros
        .filter(|body| words(body).next().is_some_and(|name| words(own).any(|it| it == name)));
    let all: Vec<&str> =
        used.chain([own]).flat_map(words).map(|it| it.trim_start_matches('_')).collect();
    let says = |names: &[&str]| all.iter().any(|word| names.iter().any(|it| word.starts_with(it)));
    match (says(&STORES), says(&LOADS)) {
        (true, _) => Manner::Atomic,
        (false, true) => Manner::BesideAtomicLoad,
        (false, false) => Manner::Plain,
    }
}
