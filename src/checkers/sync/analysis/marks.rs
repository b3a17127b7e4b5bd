//! Two faults of one kind that have a mark in common are one mistake.

use std::collections::BTreeSet;

use super::guards::holding;
use super::ledger::Ledger;
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fault::Symptom;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::Direction;
use crate::checkers::sync::model::trace::Race;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Every fault of the kind is the same.
    Any,
    /// A place with its callers.
    Stack(Vec<Place>),
    /// The same, and whether it writes there.
    Access(Vec<Place>, bool),
    /// Where the memory was mapped, and a field or an offset.
    Variable(Place, String),
    Lines([Place; 2]),
    /// Where each side has taken the lock that it holds.
    Sections([Place; 2]),
    Functions(Place, [Option<String>; 2]),
    /// The rank of a clue, and where it is, if two such at different places are two mistakes.
    Cause(u8, Option<Place>),
}

impl Mark {
    pub fn is_a_place(&self) -> bool {
        matches!(self, Self::Stack(_) | Self::Access(..))
    }
}

/// `None` unless the first clue is a mistake by itself.
pub fn of_cause(evidence: Evidence<'_>, clues: &[Clue]) -> Option<Mark> {
    let root = clues.first().filter(|it| it.is_root())?;
    let is_everywhere = matches!(root, Clue::OwnCopy { .. } | Clue::ForThreads { .. });
    let step = root.steps().into_iter().next().filter(|_| !is_everywhere);
    Some(Mark::Cause(
        root.rank(),
        step.map(|it| evidence.site(evidence.actor(it)).shown()[0].clone()),
    ))
}

/// Of any fault but a race.
pub fn of_symptom(evidence: Evidence<'_>, symptom: &Symptom) -> BTreeSet<Mark> {
    let depth = if matches!(symptom, Symptom::Crash { .. }) { 1 } else { usize::MAX };
    let stack = |actor: Actor| {
        Mark::Stack(evidence.site(actor).places.iter().take(depth).cloned().collect())
    };
    let steps = if let Symptom::Warning(..) = symptom { symptom.steps() } else { Vec::new() };
    let actors =
        symptom.culprits().into_iter().chain(steps.into_iter().map(|it| evidence.actor(it)));
    let marks = BTreeSet::from_iter(actors.map(stack));
    if marks.is_empty() { [Mark::Any].into() } else { marks }
}

pub fn of_race(evidence: Evidence<'_>, ledger: &Ledger, race: Race) -> BTreeSet<Mark> {
    let actors = [race.earlier, race.later].map(|entry| evidence.actor(entry));
    let mut lines = actors.map(|actor| evidence.site(actor).place().clone());
    lines.sort();
    // The elements of an array are one variable.
    let field = evidence.field(race.at).map(|it| it.path.split(['[', ']']).step_by(2).collect());
    let variable = field.unwrap_or(race.at.offset.to_string());
    let variable = Mark::Variable(evidence.origin(race.at.memory).clone(), variable);
    let accesses = [race.earlier, race.later].map(|entry| of_access(evidence, entry));
    let marks = accesses.into_iter().chain([Mark::Lines(lines), variable]);
    marks.chain(sections(evidence, ledger, race)).collect()
}

fn sections(evidence: Evidence<'_>, ledger: &Ledger, race: Race) -> Option<Mark> {
    let takings =
        [holding(evidence, ledger, race.earlier)?, holding(evidence, ledger, race.later)?];
    let mut places = takings.map(|it| evidence.site(evidence.actor(it)).shown()[0].clone());
    places.sort();
    Some(Mark::Sections(places))
}

pub fn of_access(evidence: Evidence<'_>, entry: usize) -> Mark {
    let places = evidence.site(evidence.actor(entry)).places.clone();
    Mark::Access(places, evidence.access(entry).direction != Direction::Read)
}

pub fn functions(evidence: Evidence<'_>, race: Race) -> Mark {
    let function = |entry: usize| evidence.site(evidence.actor(entry)).place().function.clone();
    let mut functions = [race.earlier, race.later].map(function);
    functions.sort();
    Mark::Functions(evidence.origin(race.at.memory).clone(), functions)
}
