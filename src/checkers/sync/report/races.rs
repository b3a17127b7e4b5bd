//! Races, in words.

use std::collections::BTreeSet;

use super::narrator::Narrator;
use super::steps::verb;
use super::wording::{Witness, Wording};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::trace::Race;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction};
use crate::support::text::counted;

pub fn races(narrator: &Narrator<'_>, races: &[Race]) -> Wording {
    let Race { earlier, later, at } = races[0];
    let pair = [earlier, later];
    let [first, second] = pair.map(|entry| narrator.actor(entry).process);
    let [does, then] = pair.map(|entry| action(&narrator.access(entry)));
    let variable = narrator.quoted_field(at).unwrap_or("shared memory".to_owned());
    let mut wording = Wording::new(format!(
        "{first} {does} {variable} and {second} {then} it, with nothing to order the two"
    ));
    wording.notes.push(format!(
        "the memory is at offset {} of {}",
        at.offset,
        narrator.memory(at.memory)
    ));
    let mut named = BTreeSet::new();
    for (count, entry) in races.iter().flat_map(|race| [race.earlier, race.later]).enumerate() {
        if named.insert(narrator.site(narrator.actor(entry)).place()) || count < pair.len() {
            wording.witnesses.push(witness(**narrator, entry, count >= pair.len()));
        }
    }
    wording
}

fn witness(evidence: Evidence<'_>, entry: usize, is_further: bool) -> Witness {
    let (actor, access) = (evidence.actor(entry), evidence.access(entry));
    let within = evidence
        .site(actor)
        .callee
        .as_ref()
        .map(|_| format!(", in {}", evidence.callee(actor, "")));
    let what = match evidence.quoted_field(access.at) {
        _ if within.is_some() => "it".to_owned(),
        Some(field) => field,
        None => format!("{} at offset {}", counted(access.size.into(), "byte"), access.at.offset),
    };
    let further = if is_further { "; this races too" } else { "" };
    Witness {
        actor,
        does: if access.direction == Direction::Read { "read" } else { "write" }.to_owned(),
        label: format!("{} {what}{}{further}", action(&access), within.unwrap_or_default()),
    }
}

fn action(access: &Access) -> &'static str {
    match access.kind {
        AccessKind::Setup => "initialises",
        AccessKind::Primitive => "uses",
        _ => verb(access.direction),
    }
}
