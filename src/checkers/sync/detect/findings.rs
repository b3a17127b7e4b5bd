//! The bugs that one run shows, without those that `--ignore` leaves out.

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};

use super::blocked;
use super::keys::{self, BugKey};
use super::output;
use super::races;
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::{Actor, MemoryId, ProcessId};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::program::{Program, words};
use crate::checkers::sync::model::record::{Ending, Record};
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::settings::Ignore;

pub struct Detector<'a> {
    /// Each with how often it has left a bug out.
    ignores: Vec<(&'a Ignore, Cell<u64>)>,
    expected: ExpectedStatus,
    /// The run whose output all others must have.
    reference: Option<Record>,
}

#[derive(Clone)]
pub struct Finding {
    pub symptom: Symptom,
    pub keys: BTreeSet<BugKey>,
}

impl Finding {
    pub fn new(evidence: Evidence<'_>, symptom: Symptom) -> Self {
        Self { keys: keys::of_symptom(evidence, &symptom), symptom }
    }

    /// Whether this, of another run, shows all that `original` does.
    pub fn repeats(&self, original: &Self) -> bool {
        self.symptom.kind() == original.symptom.kind()
            && original.keys.iter().filter(|it| it.is_a_place()).all(|it| self.keys.contains(it))
    }

    /// The choices up to the step at which the bug is certain.
    pub fn needed_schedule(&self, evidence: Evidence<'_>) -> Schedule {
        evidence.schedule_until(self.last_needed_entry(evidence).unwrap_or(usize::MAX))
    }

    /// `None` if it takes the whole run to show it.
    fn last_needed_entry(&self, evidence: Evidence<'_>) -> Option<usize> {
        let (Symptom::Races(races), mut seen) = (&self.symptom, BTreeSet::new()) else {
            return None;
        };
        let mut is_new = |entry: usize| seen.insert(keys::of_access(evidence, entry));
        races
            .iter()
            .filter(|race| is_new(race.earlier) | is_new(race.later))
            .map(|it| it.later)
            .max()
    }
}

impl<'a> Detector<'a> {
    pub fn new(ignores: &'a [Ignore], expected: ExpectedStatus) -> Self {
        let ignores = ignores.iter().map(|ignore| (ignore, Cell::new(0))).collect();
        Self { ignores, expected, reference: None }
    }

    /// The findings that are not ignored. A failure is one only where there is no other.
    pub fn survey(&self, evidence: Evidence<'_>) -> Vec<Finding> {
        let (mut found, ignored) = (races::find(evidence), self.count_ignored());
        found.retain(|race| {
            self.wants(
                evidence,
                Kind::Race,
                &[race.earlier, race.later].map(|it| evidence.actor(it)),
            )
        });
        let groups = keys::groups(evidence, &found);
        let races = groups
            .into_iter()
            .map(|it| Finding { symptom: Symptom::Races(it.races), keys: it.keys });
        // The run has gone on after any crash that is ignored.
        for entry in evidence.record.trace.iter().filter(|it| it.note() == Some(Note::Crashes)) {
            self.wants(evidence, Kind::Crash, &[entry.actor]);
        }
        let doublings = evidence.record.doublings.iter().cloned().map(Symptom::DoubledOutput);
        let others = self
            .at_the_end(evidence)
            .into_iter()
            .chain(doublings)
            .filter_map(|it| self.admit(evidence, it));
        let mut all = Vec::from_iter(races.chain(others));
        if all.is_empty() && ignored == self.count_ignored() {
            all.extend(failure(evidence, self.expected).and_then(|it| self.admit(evidence, it)));
        }
        all.sort_by_key(|it| it.symptom.kind());
        all
    }

    /// `None` if it is ignored.
    pub fn admit(&self, evidence: Evidence<'_>, symptom: Symptom) -> Option<Finding> {
        let waiters = symptom.waits().iter().map(|wait| wait.waiter.actor);
        let steps = symptom.steps().into_iter().map(|it| evidence.actor(it));
        let actors = Vec::from_iter(waiters.chain(symptom.culprits()).chain(steps));
        self.wants(evidence, symptom.kind(), &actors).then(|| Finding::new(evidence, symptom))
    }

    pub fn expected_status(&self) -> ExpectedStatus {
        self.expected
    }

    /// For `--same-output`. The first that has ended well counts.
    pub fn compare_others_with(&mut self, record: Record) {
        if matches!(record.ending, Ending::Finished) {
            self.reference.get_or_insert(Record { trace: Vec::new(), ..record });
        }
    }

    /// Each with whether it has left a bug out.
    pub fn ignores(&self) -> impl Iterator<Item = (&Ignore, bool)> {
        self.ignores.iter().map(|(ignore, count)| (*ignore, count.get() > 0))
    }

    fn count_ignored(&self) -> u64 {
        self.ignores.iter().map(|it| it.1.get()).sum()
    }

    fn at_the_end(&self, evidence: Evidence<'_>) -> Vec<Symptom> {
        match &evidence.record.ending {
            Ending::StoppedEarly | Ending::Abandoned => Vec::new(),
            Ending::Blocked(waiters) => vec![blocked::blocked(evidence, waiters)],
            Ending::Looping(loopers, waiters) => vec![blocked::hang(evidence, loopers, waiters)],
            &Ending::Crashed(actor, signal) => vec![Symptom::Crash { actor, signal }],
            Ending::Finished => {
                let mut leaks = evidence.record.leftovers.clone();
                leaks.retain(|leak| self.wants(evidence, Kind::Leak, &[leak.maker]));
                let leak = (!leaks.is_empty()).then_some(Symptom::Leak(leaks));
                let output = self
                    .reference
                    .as_ref()
                    .and_then(|other| output::difference(other, evidence.record));
                let objection = evidence.record.objection.clone().map(Symptom::WrongResult);
                leak.into_iter().chain(output).chain(objection).collect()
            }
        }
    }

    fn wants(&self, evidence: Evidence<'_>, kind: Kind, actors: &[Actor]) -> bool {
        let fits =
            |ignore: &Ignore| ignore.covers(kind, actors.iter().map(|&it| evidence.site(it)));
        let fitting = self.ignores.iter().filter(|(ignore, _)| fits(ignore));
        fitting.map(|(_, count)| count.update(|it| it + 1)).count() == 0
    }
}

fn failure(evidence: Evidence<'_>, expected: ExpectedStatus) -> Option<Symptom> {
    let record = evidence.record;
    let has_failed = matches!(record.ending, Ending::Finished) && !expected.is_met_by(record);
    let end = evidence.end_of(ProcessId::FIRST).filter(|_| has_failed && !record.is_injected())?;
    Some(Symptom::Failure { end, expected })
}

/// A struct of the right size may be a coincidence, unless some line names the field that it touches.
pub fn named_memories(record: &Record, program: &Program) -> BTreeSet<MemoryId> {
    let (mut named, mut tried) = (BTreeSet::new(), HashSet::new());
    for entry in &record.trace {
        if let Some(at) = entry.access().map(|it| it.at)
            && !named.contains(&at.memory)
            && tried.insert((entry.actor.site, at.memory))
            && let Some(field) = program.layouts.field(record.memory(at.memory).size, at.offset)
            && program[entry.actor.site].mentions(|word| words(&field.path).next() == Some(word))
        {
            named.insert(at.memory);
        }
    }
    named
}
