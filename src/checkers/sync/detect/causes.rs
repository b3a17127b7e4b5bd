//! The walk back from a bug: to the processes, locks and memories that it involves, and from
//! those to whatever was odd about them.

use std::collections::BTreeSet;

use super::lock_history::LockHistories;
use super::oddities::oddities;
use super::{guards, races, waits};
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Lock, MemoryId, ProcessId};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::trace::{Direction, Event, Note, Race};

const MOST_CLUES: usize = 4;
const MOST_OF_ONE_KIND: usize = 2;
/// How many entries before a bug are taken to lead up to it.
const LEAD_UP: usize = 60;
/// How many steps may lie between a read and the crash that comes of it.
const LAST_STEPS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lead {
    Process(ProcessId),
    Lock(Lock),
    Memory(MemoryId),
}

/// `crossings` is what is known of the order that the bug needs.
pub fn clues(evidence: Evidence<'_>, symptom: &Symptom, crossings: Option<Clue>) -> Vec<Clue> {
    let histories = LockHistories::of(evidence);
    let (leads, end) =
        (leads(evidence, symptom), symptom.steps().into_iter().max().unwrap_or(usize::MAX));
    let is_related = |clue: &Clue| {
        let (steps, is_own_end) = (clue.steps(), is_the_symptom(evidence, symptom, clue));
        !is_own_end
            && can_do_it(evidence, &histories, clue, symptom)
            && steps.iter().any(|&step| step <= end)
            && steps
                .iter()
                .any(|&step| about(evidence, clue, step).is_some_and(|it| leads.contains(&it)))
    };
    let mut clues = Vec::from_iter(oddities(evidence, &histories).into_iter().filter(is_related));
    match symptom {
        Symptom::Races(found) => {
            let guards = guards::of_race(evidence, &histories, found[0]);
            // What the two sides hold says little where something has broken their locks.
            let is_explained = clues.iter().any(Clue::is_root);
            clues.extend(guards.into_iter().filter(|it| it.is_root() || !is_explained));
        }
        Symptom::Warning(_, own) => return own.clone(),
        _ => {}
    }
    clues.extend(waits::clues(evidence, &histories, symptom));
    let crossed = crossings.as_ref().map_or(Vec::new(), Clue::steps);
    if matches!(
        symptom.kind(),
        Kind::Deadlock | Kind::Orphan | Kind::Hang | Kind::Crash | Kind::Output | Kind::WrongResult
    ) {
        let race = nearest_race(evidence, symptom);
        clues.extend(race.filter(|it| !crossed.contains(&it.later)).map(Clue::Race));
    }
    // A circle shows its order by itself.
    let has_circle = clues.iter().any(|it| matches!(it, Clue::Circle { .. }));
    clues.extend(crossings.filter(|_| !has_circle));
    if clues.is_empty() {
        clues.extend(unwritten(evidence, symptom));
    }
    most_telling(clues)
}

/// False for an oddity that does not lead to such a bug.
fn can_do_it(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    clue: &Clue,
    symptom: &Symptom,
) -> bool {
    match *clue {
        // Within its page an overrun does no harm, and is only a warning.
        Clue::PastTheEnd { .. } => symptom.kind() == Kind::Crash,
        Clue::OpenLock { passing: Some(post), .. } => {
            let lock =
                evidence.record.trace[post].lock_event().and_then(|it| histories.get(it.lock));
            lock.is_some_and(|lock| match symptom {
                Symptom::Races(_) => symptom
                    .steps()
                    .into_iter()
                    .any(|side| guards::relies_on(evidence, histories, lock, side)),
                // Where one takes and another posts, a spare post blocks nobody.
                _ => symptom.waits().is_empty() || lock.is_taken_and_given_by_each(),
            })
        }
        _ => true,
    }
}

/// The last that a process has read before it has crashed, if that is a 0 that nobody has put there.
fn unwritten(evidence: Evidence<'_>, symptom: &Symptom) -> Option<Clue> {
    let (Symptom::Crash { actor, .. }, trace) = (symptom, &evidence.record.trace) else {
        return None;
    };
    let mut latest = evidence.steps_before(trace.len(), Some(actor.process)).take(LAST_STEPS);
    let (read, access) = latest.find_map(|entry| Some((entry, trace[entry].access()?)))?;
    let mut since_the_fork =
        trace[evidence.record.moves.first()?.first_entry..].iter().filter_map(|it| it.access());
    let is_written = since_the_fork.any(|it| {
        it.direction != Direction::Read
            && it.at.memory == access.at.memory
            && it.bytes().contains(&access.at.offset)
    });
    (access.value == Some(0) && !is_written).then_some(Clue::Unwritten { read })
}

/// That whose lines the culprits have come by last, or else the first.
fn nearest_race(evidence: Evidence<'_>, symptom: &Symptom) -> Option<Race> {
    let (found, culprits) = (races::find(evidence), symptom.culprits());
    let mut passed = evidence
        .record
        .trace
        .iter()
        .rev()
        .map(|it| it.actor)
        .filter(|it| culprits.iter().any(|culprit| culprit.task == it.task));
    let nearest = passed.find_map(|actor| {
        found.iter().find(|it| {
            [it.earlier, it.later].iter().any(|&side| evidence.actor(side).site == actor.site)
        })
    });
    nearest.or(found.first()).copied()
}

fn most_telling(mut clues: Vec<Clue>) -> Vec<Clue> {
    clues.sort_by_key(Clue::rank);
    let mut kept: Vec<Clue> = Vec::new();
    for clue in clues {
        let alike = kept.iter().filter(|it| it.rank() == clue.rank()).count();
        let room = if clue.is_root() { 1 } else { MOST_OF_ONE_KIND };
        if kept.len() < MOST_CLUES && alike < room && !kept.contains(&clue) {
            kept.push(clue);
        }
    }
    kept
}

fn leads(evidence: Evidence<'_>, symptom: &Symptom) -> BTreeSet<Lead> {
    let trace = &evidence.record.trace;
    let mut ends = Vec::from_iter(symptom.culprits().iter().map(|it| (it.process, trace.len())));
    let mut leads = BTreeSet::new();
    match symptom {
        Symptom::Races(races) => {
            ends.extend(
                [races[0].earlier, races[0].later].map(|it| (evidence.actor(it).process, it + 1)),
            );
        }
        Symptom::Crash { .. } | Symptom::DoubledOutput(_) | Symptom::Leak(_) => {}
        // Any process may be the one that has not done its part.
        _ => leads
            .extend((0..evidence.record.processes as u16).map(|it| Lead::Process(ProcessId(it)))),
    }
    let mut locks =
        Vec::from_iter(symptom.waits().iter().filter_map(|it| it.waiter.awaited.lock()));
    if let Symptom::Failure { end, .. } = *symptom {
        ends.push((ProcessId::FIRST, end));
    }
    for (process, end) in ends {
        leads.extend(evidence.lineage(process).map(Lead::Process));
        for entry in
            trace[..end].iter().rev().filter(|it| it.actor.process == process).take(LEAD_UP)
        {
            locks.extend(entry.lock_event().map(|it| it.lock));
            leads.extend(entry.access().map(|it| Lead::Memory(it.at.memory)));
        }
    }
    for lock in locks {
        leads.insert(Lead::Lock(lock));
        if let Lock::Word(at) = lock {
            leads.insert(Lead::Memory(at.memory));
        }
    }
    if let Symptom::DoubledOutput(_) | Symptom::Leak(_) = symptom {
        leads.retain(|it| matches!(it, Lead::Process(_)));
    }
    leads
}

/// What a clue concerns, by one of its steps.
fn about(evidence: Evidence<'_>, clue: &Clue, step: usize) -> Option<Lead> {
    let entry = &evidence.record.trace[step];
    match (clue, &entry.event) {
        (Clue::TwoObjects { .. }, _) => match *entry.fact()? {
            Fact::Maps { memory, .. } => Some(Lead::Memory(memory)),
            _ => None,
        },
        (Clue::PastTheEnd { .. }, _) => Some(Lead::Memory(entry.access()?.at.memory)),
        (Clue::OpenLock { .. } | Clue::SetAgain { .. } | Clue::TakenBack { .. }, _) => {
            Some(Lead::Lock(entry.lock_event()?.lock))
        }
        (Clue::Killed { .. }, Event::Fact(_)) => None,
        _ => Some(Lead::Process(entry.actor.process)),
    }
}

/// The end of a process does not explain itself.
fn is_the_symptom(evidence: Evidence<'_>, symptom: &Symptom, clue: &Clue) -> bool {
    let Clue::GaveUp { end } = *clue else { return false };
    match *symptom {
        Symptom::Crash { actor, .. } => {
            evidence.actor(end).process == actor.process
                && matches!(evidence.record.trace[end].note(), Some(Note::Dies { .. }))
        }
        Symptom::Failure { end: own, .. } => own == end,
        Symptom::Races(_) => true,
        _ => false,
    }
}
