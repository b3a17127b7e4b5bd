//! Data races, in words.

use std::collections::BTreeSet;

use super::content::Mention;
use super::narrator::Narrator;
use super::phrases::Name;
use super::steps::verb;
use super::values;
use super::wording::Wording;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Race};
use crate::support::text::counted;

pub fn races(narrator: &Narrator<'_>, races: &[Race]) -> Wording {
    let Race { earlier, later, at } = races[0];
    let pair = [earlier, later];
    let [first, second] = pair.map(|entry| narrator.who(narrator.actor(entry)));
    let accesses = pair.map(|entry| narrator.access(entry));
    let [does, then] = accesses.map(action);
    let narrower = if accesses[0].size <= accesses[1].size { accesses[0] } else { accesses[1] };
    let is_own = pair.iter().all(|&it| !narrator.site(narrator.actor(it)).is_in_library);
    let is_private = narrator.record.memory(at.memory).is_private();
    let variable =
        match if is_own { values::variable(narrator, narrower) } else { narrator.variable(at) } {
            Name::Position(_) if is_private => format!("a part of {}", narrator.memory(at.memory)),
            Name::Position(_) => "shared memory".to_owned(),
            name => name.to_string(),
        };
    let mut wording = Wording::new(format!(
        "{first} {does} {variable} and {second} {then} it, and nothing synchronises the two"
    ));
    let memory = narrator.memory(at.memory);
    wording.notes.push(match is_private {
        true => format!("the memory is in {memory}"),
        false => format!("the memory is at offset {} of {memory}", at.offset),
    });

    let mut named = BTreeSet::new();
    for (count, entry) in races.iter().flat_map(|race| [race.earlier, race.later]).enumerate() {
        if named.insert(narrator.site(narrator.actor(entry)).place()) || count < pair.len() {
            wording.places.push(side(narrator, entry, count >= pair.len()));
        }
    }
    wording
}

fn side(narrator: &Narrator<'_>, entry: usize, is_further: bool) -> Mention {
    let (actor, access) = (narrator.actor(entry), narrator.access(entry));
    let what = match values::variable(narrator, access) {
        _ if narrator.site(actor).callee.is_some() => {
            format!("it, in {}", narrator.callee(actor, ""))
        }
        Name::Position(position) => {
            format!("{} at {position}", counted(access.size.into(), "byte"))
        }
        name => name.to_string(),
    };
    let further = if is_further { "; this races too" } else { "" };
    let does = if access.direction == Direction::Read { "read" } else { "write" };
    narrator.mention(actor, does, format!("{} {what}{further}", action(access)))
}

fn action(access: Access) -> String {
    match access.kind {
        AccessKind::Setup => "initialises".to_owned(),
        AccessKind::Primitive => "uses".to_owned(),
        _ => format!("{}s", verb(access.direction)),
    }
}
