//! The data races of a run, without those on words that the program declares to be atomic.

use rustc_hash::FxHashSet;

use super::happens_before::races;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Location;
use crate::checkers::sync::model::layouts::ShapeKind;
use crate::checkers::sync::model::program::words;
use crate::checkers::sync::model::trace::AccessKind;
use crate::checkers::sync::model::trace::Race;

pub fn find(evidence: Evidence<'_>) -> Vec<Race> {
    let found = races(&evidence.record.trace, &FxHashSet::default());
    let declared = found.iter().filter(|race| is_declared_atomic(evidence, race));
    let declared: FxHashSet<Location> = declared.map(|race| race.at).collect();
    let mut found =
        if declared.is_empty() { found } else { races(&evidence.record.trace, &declared) };
    let is_doubtful = |entry: usize| evidence.site(evidence.actor(entry)).is_doubtful;
    found.retain(|race| !is_doubtful(race.earlier) && !is_doubtful(race.later));
    found
}

/// A type that has an atomic there may be a coincidence, so both lines must confirm it: they name
/// the field, or have a macro that may hide its name.
fn is_declared_atomic(evidence: Evidence<'_>, race: &Race) -> bool {
    if evidence.record.memory(race.at.memory).is_private() {
        return evidence.field(race.at).is_some_and(|it| it.shape.kind == ShapeKind::Atomic);
    }
    let size = evidence.record.memory(race.at.memory).size;
    let is_macro =
        |word: &str| word.len() > 3 && word.chars().all(|it| it.is_uppercase() || it == '_');
    evidence.program.layouts.atomics_at(size, race.at.offset).any(|(field, is_exact)| {
        let name = words(&field.path).filter(|word| word.parse::<u64>().is_err()).last();
        [race.earlier, race.later].into_iter().all(|entry| {
            let site = evidence.site(evidence.actor(entry));
            evidence.access(entry).kind == AccessKind::Atomic
                || site.mentions(|word| Some(word) == name)
                || (is_exact && (!site.has_source() || site.mentions(is_macro)))
        })
    })
}
