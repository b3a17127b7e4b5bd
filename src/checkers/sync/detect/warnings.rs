//! What is legal, and nearly always a mistake.

use std::collections::{BTreeMap, BTreeSet};

use super::lock_history::LockHistories;
use super::oddities::{is_on_ipc_or_exec, oddities};
use super::waits;
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::{Actor, ProcessId};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::trace::Note;

/// A wait lasts "nearly all the time" if it begins within the first of so many parts of a run.
const PARTS: usize = 4;

/// What earlier runs have shown.
#[derive(Default)]
pub struct Warnings {
    /// Who has set a handler for which signal, and where.
    handlers: BTreeMap<(ProcessId, i32), Actor>,
}

impl Warnings {
    /// One of `Kind::Starved` holds only if most of the runs that are cut have one.
    pub fn of_run(&mut self, evidence: Evidence<'_>) -> Vec<Symptom> {
        let (histories, mut own_handlers) = (LockHistories::of(evidence), BTreeSet::new());
        for (_, actor, fact) in evidence.facts() {
            if let Fact::SetsHandler(signal) = *fact {
                own_handlers.insert((actor.process, signal));
                self.handlers.insert((actor.process, signal), actor);
            }
        }
        let is_injected = evidence.record.is_injected();
        let oddities = oddities(evidence, &histories);
        let warning = |clue: &Clue| {
            let holds = match *clue {
                Clue::OpenLock { passing: Some(post), .. } if !is_injected => histories
                    .get(evidence.record.trace[post].lock_event()?.lock)?
                    .is_taken_and_given_by_each(),
                Clue::GaveUp { end } if !is_injected => return gave_up(evidence, &oddities, end),
                Clue::Killed { sending, death, .. } if !is_injected => {
                    let Some(&Fact::Sends { signal, target }) =
                        evidence.record.trace[sending].fact()
                    else {
                        return None;
                    };
                    let is_late = !own_handlers.contains(&(target, signal));
                    let handler = Some(*self.handlers.get(&(target, signal)).filter(|_| is_late)?);
                    return Some(Symptom::Warning(
                        Kind::Failure,
                        vec![Clue::Killed { sending, death, handler }],
                    ));
                }
                Clue::OpenLock { .. } | Clue::GaveUp { .. } | Clue::Killed { .. } => false,
                _ => true,
            };
            Some(Symptom::Warning(clue.warning().filter(|_| holds)?, vec![clue.clone()]))
        };
        let starved = (matches!(evidence.record.ending, Ending::StoppedEarly) && !is_injected)
            .then(|| starved(evidence, &histories));
        oddities.iter().filter_map(warning).chain(starved.flatten()).collect()
    }
}

/// A child has exited with a complaint, after a call that has failed forever.
fn gave_up(evidence: Evidence<'_>, oddities: &[Clue], end: usize) -> Option<Symptom> {
    let process = evidence.actor(end).process;
    let has_exited = matches!(evidence.record.trace[end].note(), Some(Note::Exits { .. }));
    let failed = oddities.iter().rfind(|it| match **it {
        Clue::Failed { failure, .. } => {
            evidence.actor(failure).process == process && is_on_ipc_or_exec(evidence, failure)
        }
        _ => false,
    })?;
    evidence.last_words(process).filter(|_| has_exited && process != ProcessId::FIRST)?;
    Some(Symptom::Warning(Kind::Failure, vec![Clue::GaveUp { end }, failed.clone()]))
}

fn starved(evidence: Evidence<'_>, histories: &LockHistories) -> Option<Symptom> {
    let (start, end) = (evidence.record.moves.first()?.first_entry, evidence.record.trace.len());
    histories.all().filter(|it| it.1.is_lock()).find_map(|(lock, history)| {
        // It may have been woken, only to find the lock taken again.
        let mut since = BTreeMap::new();
        for item in history.items() {
            match item.verb {
                LockVerb::Blocks => _ = since.entry(item.actor.task).or_insert(*item),
                _ => _ = since.remove(&item.actor.task),
            }
        }
        let waiting =
            since.into_values().filter(|it| waits::wait_of(evidence, it.actor.task).is_some());
        // A condition is no lock, and its waiter may be woken any number of times to look again.
        let wait = waiting
            .filter(|it| evidence.site(it.actor).primitive() != Primitive::Condition)
            .min_by_key(|it| it.entry)
            .filter(|it| it.entry.saturating_sub(start) * PARTS < end - start)?;
        let why = waits::on_lock(evidence, histories, wait.actor, lock)
            .filter(|it| matches!(it, Clue::Kept { .. }));
        Some(Symptom::Warning(
            Kind::Starved,
            [Clue::Starved { wait: wait.entry }].into_iter().chain(why).collect(),
        ))
    })
}
