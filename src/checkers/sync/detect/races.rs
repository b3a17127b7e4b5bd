//! Gathers a run's races into one bug for each mistake.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::happens_before::races;
use super::keys::{self, BugKey, functions};
use super::lock_history::LockHistories;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Location;
use crate::checkers::sync::model::layouts::ShapeKind;
use crate::checkers::sync::model::program::words;
use crate::checkers::sync::model::trace::AccessKind;
use crate::checkers::sync::model::trace::Race;

/// With more racing variables between two functions, the mistake is that nothing guards them.
const MOST_VARIABLES: usize = 3;

/// Races that have a key in common.
pub struct Group {
    pub races: Vec<Race>,
    pub keys: BTreeSet<BugKey>,
}

pub fn find(evidence: Evidence<'_>) -> Vec<Race> {
    let found = races(&evidence.record.trace, &HashSet::new());
    let declared = found.iter().filter(|race| is_declared_atomic(evidence, race));
    let declared: HashSet<Location> = declared.map(|race| race.at).collect();
    let mut found =
        if declared.is_empty() { found } else { races(&evidence.record.trace, &declared) };
    let is_doubtful = |entry: usize| evidence.site(evidence.actor(entry)).is_doubtful;
    found.retain(|race| !is_doubtful(race.earlier) && !is_doubtful(race.later));
    found
}

/// A type that has an atomic there may be a coincidence, so both lines must bear it out: they name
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

/// `is_known` tells the keys of the races that have been reported.
pub fn groups(
    evidence: Evidence<'_>,
    found: &[Race],
    is_known: impl Fn(&BugKey) -> bool,
) -> Vec<Group> {
    let histories = LazyCell::new(|| LockHistories::of(evidence));
    let single =
        |&race: &Race| Group { races: vec![race], keys: keys::of_race(evidence, &histories, race) };
    let mut groups = merge(found.iter().map(single));
    let mut counts = BTreeMap::<BugKey, usize>::new();
    for group in &groups {
        *counts.entry(functions(evidence, group.races[0])).or_default() += 1;
    }
    for group in &mut groups {
        let key = functions(evidence, group.races[0]);
        if counts[&key] > MOST_VARIABLES || is_known(&key) {
            group.keys.insert(key);
        }
    }
    merge(groups.into_iter())
}

/// In the order of their first races.
fn merge(parts: impl Iterator<Item = Group>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for part in parts {
        let related: Vec<Group> =
            groups.extract_if(.., |it| part.keys.iter().any(|key| it.keys.contains(key))).collect();
        groups.extend(related.into_iter().chain([part]).reduce(|mut whole, part| {
            whole.races.extend(part.races);
            whole.keys.extend(part.keys);
            whole
        }));
    }
    groups.iter_mut().for_each(|group| group.races.sort_by_key(|race| race.later));
    groups.sort_by_key(|group| group.races[0].later);
    groups
}
