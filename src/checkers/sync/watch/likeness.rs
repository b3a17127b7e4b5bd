//! Tells whether a run has done what another did with the same choices.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::{Actor, Location};
use crate::checkers::sync::model::trace::{AccessKind, Note};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// The same steps have read, written or printed something else, such as a pid.
    OtherValues,
    OtherSteps,
}

/// One for each step of a run.
#[derive(Default)]
pub struct StepLog(Vec<LoggedStep>);

struct LoggedStep {
    step: (Actor, Option<Location>, Option<Note>),
    /// A hash of all that was read, written or printed before it, and by it.
    values: u64,
}

impl StepLog {
    pub fn of(evidence: Evidence<'_>) -> Self {
        let (record, mut values, mut all) = (evidence.record, DefaultHasher::new(), Vec::new());
        for (index, entry) in record.trace.iter().enumerate() {
            if let Some(Note::Prints { to_stderr, start, end }) = entry.note() {
                let stream = if to_stderr { &record.stderr } else { &record.stdout };
                values.write(&stream.start()[start as usize..end as usize]);
            } else if evidence.is_step(index) {
                // A mutex holds its owner's id.
                let data = entry.access().filter(|it| it.kind != AccessKind::Primitive);
                data.map(|it| it.value).hash(&mut values);
                // Not every system lets a private lock have the same address in each run.
                let note = entry.note().filter(|it| !matches!(it, Note::Calls(_)));
                let step = (entry.actor, entry.access().map(|it| it.at), note);
                all.push(LoggedStep { step, values: values.finish() });
            }
        }
        Self(all)
    }

    /// As far as both go.
    pub fn likeness(&self, other: &Self) -> Likeness {
        let compare = |(ours, its): (&LoggedStep, &LoggedStep)| match ours.step == its.step {
            true if ours.values == its.values => Likeness::Same,
            true => Likeness::OtherValues,
            false => Likeness::OtherSteps,
        };
        self.0.iter().zip(&other.0).map(compare).max().unwrap_or(Likeness::Same)
    }
}
