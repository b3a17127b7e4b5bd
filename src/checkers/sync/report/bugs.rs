//! Words a fault: first its symptom, and then its clues.

use std::collections::BTreeSet;

use super::blocked;
use super::clues;
use super::ends;
use super::narrator::Narrator;
use super::races;
use super::warnings;
use super::wording::Wording;
use crate::checkers::sync::model::bug::{Bug, Symptom};
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::ids::Lock;
use crate::support::text::{escaped, listed};

pub fn word(narrator: &Narrator<'_>, fault: &Bug) -> Wording {
    let mut wording = match &fault.symptom {
        Symptom::Races(found) => races::races(narrator, found),
        Symptom::Blocked { is_orphan, waits } => {
            blocked::blocked(narrator, *is_orphan, waits, &fault.clues)
        }
        Symptom::Hang { loopers, waits } => blocked::hang(narrator, loopers, waits, &fault.clues),
        Symptom::Crash { actor, signal } => ends::crash(narrator, *actor, *signal),
        Symptom::Leak(leftovers) => ends::leak(narrator, leftovers),
        Symptom::DoubledOutput(doubling) => ends::doubled_output(doubling),
        Symptom::Output { other_seed, difference, .. } => {
            ends::differing_output([*other_seed, narrator.record.seed], difference)
        }
        &Symptom::Failure { end, is_in_every_run } => ends::failure(narrator, end, is_in_every_run),
        Symptom::Warning(_, clues) => warnings::warning(narrator, &clues[0]),
        Symptom::WrongResult(objection) => ends::wrong_result(narrator, objection),
        Symptom::Endless => warnings::endless(),
    };
    let reasons = Vec::from_iter(fault.clues.iter().map(|clue| clues::reason(narrator, clue)));
    wording.why.splice(..0, reasons.iter().map(|it| it.why.clone()));
    // What would mend a lesser clue only distracts from a mistake.
    let count = if fault.clues.first().is_some_and(Clue::is_root) { 1 } else { 2 };
    let help = reasons.into_iter().take(count).find_map(|it| it.help);
    wording.help = help.or(wording.help);
    wording.notes.extend(semaphores_in_the_source(narrator, fault));
    wording.notes.extend(ends::injection(narrator));
    wording
}

/// Reports call a named semaphore by its name, and the source by a pointer.
fn semaphores_in_the_source(narrator: &Narrator<'_>, fault: &Bug) -> Option<String> {
    let used = fault.cause().into_iter().filter_map(|it| narrator.record.trace[it].lock_event());
    let awaited = fault.symptom.waits().iter().filter_map(|it| it.waiter.awaited.lock());
    let pairs = used.map(|it| it.lock).chain(awaited).filter_map(|lock| {
        let Lock::Word(at) = lock else { return None };
        let (name, pointer) =
            (narrator.lock(lock), narrator.declaration(at)?.path.replace('*', ""));
        (!name.contains(&pointer) && name.starts_with('/'))
            .then(|| format!("{name} is `{}`", escaped(&pointer)))
    });
    let pairs = Vec::from_iter(BTreeSet::from_iter(pairs));
    (!pairs.is_empty()).then(|| format!("in the source, {}", listed(&pairs)))
}
