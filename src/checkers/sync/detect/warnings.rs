//! What is legal, and nearly always a mistake. Each function here looks for one kind of warning.

use std::collections::{BTreeMap, BTreeSet};

use super::lock_history::LockHistories;
use super::{children, failed_calls, sizes};
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::{Actor, ProcessId};
use crate::checkers::sync::model::layouts::ShapeKind;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::trace::Note;

/// A wait lasts "nearly all the time" if it begins within the first of so many parts of a run.
const PARTS: usize = 4;
/// No more processes of one run are looked at for each kind.
const MOST_PROCESSES: usize = 32;
/// A pointer to a larger type of a library, such as `FILE`, is a handle.
const LARGEST_SCALAR: u64 = 16;

/// Finds the warnings of each run, with what earlier runs have shown.
#[derive(Default)]
pub struct Warnings {
    /// Which process has set a handler for which signal, and where.
    handlers: BTreeMap<(ProcessId, i32), Actor>,
}

impl Warnings {
    /// A warning of the kind `starved` holds only if most runs that are stopped early have it.
    pub fn of_run(&mut self, evidence: Evidence<'_>) -> Vec<Symptom> {
        let mut links = [
            children::running_on(evidence),
            sizes::past_the_end(evidence),
            private_pointers(evidence),
            stale_objects(evidence),
        ]
        .concat();
        let mut chains = Vec::new();
        // An injected signal excuses whatever the program does afterwards.
        if !evidence.record.is_injected() {
            let histories = &LockHistories::of(evidence);
            links.extend(self.killed_before_a_handler(evidence));
            links.extend(open_locks(histories));
            links.extend(unwaited(evidence));
            chains.extend(children_that_give_up(evidence));
            chains.extend(starved(evidence, histories));
        }
        let chains = chains.into_iter().chain(links.into_iter().map(|it| vec![it]));
        chains.filter_map(|chain| Some(Symptom::Warning(chain[0].warning()?, chain))).collect()
    }

    fn killed_before_a_handler(&mut self, evidence: Evidence<'_>) -> Vec<Link> {
        let mut set_in_this_run = BTreeSet::new();
        for (_, actor, fact) in evidence.facts() {
            if let Fact::SetsHandler(signal) = *fact {
                set_in_this_run.insert((actor.process, signal));
                self.handlers.insert((actor.process, signal), actor);
            }
        }
        let killed = |death: usize| {
            let Note::Dies { signal } = evidence.record.trace[death].note()? else { return None };
            let victim = (evidence.actor(death).process, signal);
            let handler =
                *self.handlers.get(&victim).filter(|_| !set_in_this_run.contains(&victim))?;
            Some(Link::Killed { sending: evidence.killer(death)?, death, handler: Some(handler) })
        };
        bad_ends(evidence).filter_map(killed).collect()
    }
}

/// The entries at which a process dies, or exits with another status than 0.
pub fn bad_ends(evidence: Evidence<'_>) -> impl Iterator<Item = usize> {
    let is_bad = move |&entry: &usize| {
        let note = evidence.record.trace[entry].note();
        matches!(note, Some(Note::Exits { status: 1.. } | Note::Dies { .. }))
    };
    (0..evidence.record.trace.len()).filter(is_bad).take(MOST_PROCESSES)
}

/// A child has exited with a complaint, after a call that it needed has failed.
fn children_that_give_up(evidence: Evidence<'_>) -> impl Iterator<Item = Vec<Link>> {
    bad_ends(evidence).filter_map(move |end| {
        let process = evidence.actor(end).process;
        let has_exited = matches!(evidence.record.trace[end].note(), Some(Note::Exits { .. }));
        evidence.last_words(process).filter(|_| has_exited && process != ProcessId::FIRST)?;
        let failure = failed_calls::latest(evidence, end, |it| {
            evidence.actor(it).process == process && failed_calls::is_on_ipc_or_exec(evidence, it)
        })?;
        Some([vec![Link::Ended { end }], failed_calls::chain(evidence, failure)].concat())
    })
}

/// The addresses that a process has read, and that mean something else to their writer.
pub fn private_pointers(evidence: Evidence<'_>) -> Vec<Link> {
    let link = |(entry, actor, fact): (usize, Actor, &Fact)| {
        let Fact::ReadsStrayPointer { written_at: write } = *fact else { return None };
        let is_handle = || match &evidence.declaration(evidence.access(write).at)?.shape.kind {
            ShapeKind::Pointer(pointee) => Some(
                pointee
                    .0
                    .get()
                    .is_none_or(|it| it.kind == ShapeKind::Opaque && it.size > LARGEST_SCALAR),
            ),
            _ => None,
        };
        let is_inherited = evidence.inherits(actor.process, write);
        (!(is_inherited && is_handle().unwrap_or(true)))
            .then_some(Link::PrivatePointer { write, read: entry - 1 })
    };
    evidence.facts().filter_map(link).collect()
}

fn stale_objects(evidence: Evidence<'_>) -> Vec<Link> {
    let old = evidence.facts().filter(|it| matches!(it.2, Fact::Inherits { .. }));
    old.map(|(opening, ..)| Link::Stale { opening }).collect()
}

fn open_locks(histories: &LockHistories) -> impl Iterator<Item = Link> {
    let locks = histories.all().map(|it| it.1).filter(|it| it.is_lock());
    locks.filter_map(|it| it.above_one().filter(|_| it.is_taken_and_given_by_each()))
}

/// A descendant of the first process prints after that has exited. A daemon may.
fn unwaited(evidence: Evidence<'_>) -> Option<Link> {
    let trace = &evidence.record.trace;
    let end = evidence.end_of(ProcessId::FIRST)?;
    matches!(trace[end].note(), Some(Note::Exits { .. })).then_some(())?;
    let mut printers = BTreeSet::from([ProcessId::FIRST]);
    let mut first_prints = (end..trace.len()).filter(|&it| {
        matches!(trace[it].note(), Some(Note::Prints { .. }))
            && printers.insert(trace[it].actor.process)
    });
    let print = first_prints.find(|&print| {
        let lineage = Vec::from_iter(evidence.lineage(trace[print].actor.process));
        let mut sessions = trace.iter().filter(|it| it.note() == Some(Note::Syscall("setsid")));
        let is_daemon = sessions
            .any(|it| it.actor.process != ProcessId::FIRST && lineage.contains(&it.actor.process));
        lineage.last() == Some(&ProcessId::FIRST) && !is_daemon
    })?;
    Some(Link::Unwaited { end, print })
}

fn starved(evidence: Evidence<'_>, histories: &LockHistories) -> Option<Vec<Link>> {
    let record = Some(evidence.record).filter(|it| matches!(it.ending, Ending::StoppedEarly))?;
    let (start, end) = (record.moves.first()?.first_entry, record.trace.len());
    histories.all().filter(|it| it.1.is_lock()).find_map(|(_, history)| {
        // It may have been woken, only to find the lock taken again.
        let mut since = BTreeMap::new();
        for item in history.items() {
            match item.verb {
                LockVerb::Blocks => _ = since.entry(item.actor.task).or_insert(*item),
                _ => _ = since.remove(&item.actor.task),
            }
        }
        // A condition variable is no lock, and its waiter may be woken any number of times.
        let wait = since
            .into_values()
            .filter(|it| evidence.wait_of(it.actor.task).is_some())
            .filter(|it| evidence.site(it.actor).primitive() != Primitive::Condition)
            .min_by_key(|it| it.entry)
            .filter(|it| it.entry.saturating_sub(start) * PARTS < end - start)?;
        let held = history
            .holder()
            .map(|it| Link::Held { taking: it.entry, outcome: evidence.end_or_wait_of(it.actor) });
        Some([Link::Starved { wait: wait.entry }].into_iter().chain(held).collect())
    })
}
