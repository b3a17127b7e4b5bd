//! Two bugs of one kind that have a key in common are one mistake.

use std::collections::BTreeSet;

use super::guards::holding;
use super::lock_history::LockHistories;
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::Direction;
use crate::checkers::sync::model::trace::Race;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum BugKey {
    /// Every bug of the kind is the same.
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

impl BugKey {
    pub fn is_a_place(&self) -> bool {
        matches!(self, Self::Stack(_) | Self::Access(..))
    }
}

/// `None` unless the first clue is a mistake by itself.
pub fn of_cause(evidence: Evidence<'_>, clues: &[Clue]) -> Option<BugKey> {
    let root = clues.first().filter(|it| it.is_root())?;
    let is_everywhere = matches!(root, Clue::OwnCopy { .. } | Clue::ForThreads { .. });
    let step = root.steps().into_iter().next().filter(|_| !is_everywhere);
    Some(BugKey::Cause(
        root.rank(),
        step.map(|it| evidence.site(evidence.actor(it)).shown()[0].clone()),
    ))
}

/// Of any bug but a race.
pub fn of_symptom(evidence: Evidence<'_>, symptom: &Symptom) -> BTreeSet<BugKey> {
    let depth = if matches!(symptom, Symptom::Crash { .. }) { 1 } else { usize::MAX };
    let stack = |actor: Actor| {
        BugKey::Stack(evidence.site(actor).places.iter().take(depth).cloned().collect())
    };
    let steps = if let Symptom::Warning(..) = symptom { symptom.steps() } else { Vec::new() };
    let actors =
        symptom.culprits().into_iter().chain(steps.into_iter().map(|it| evidence.actor(it)));
    let keys = BTreeSet::from_iter(actors.map(stack));
    if keys.is_empty() { [BugKey::Any].into() } else { keys }
}

pub fn of_race(evidence: Evidence<'_>, histories: &LockHistories, race: Race) -> BTreeSet<BugKey> {
    let actors = [race.earlier, race.later].map(|entry| evidence.actor(entry));
    let mut lines = actors.map(|actor| evidence.site(actor).place().clone());
    lines.sort();
    // The elements of an array are one variable.
    let field = evidence.field(race.at).map(|it| it.path.split(['[', ']']).step_by(2).collect());
    let variable = field.unwrap_or(race.at.offset.to_string());
    let variable = BugKey::Variable(evidence.origin(race.at.memory).clone(), variable);
    let accesses = [race.earlier, race.later].map(|entry| of_access(evidence, entry));
    let keys = accesses.into_iter().chain([BugKey::Lines(lines), variable]);
    keys.chain(sections(evidence, histories, race)).collect()
}

fn sections(evidence: Evidence<'_>, histories: &LockHistories, race: Race) -> Option<BugKey> {
    let takings =
        [holding(evidence, histories, race.earlier)?, holding(evidence, histories, race.later)?];
    let mut places = takings.map(|it| evidence.site(evidence.actor(it)).shown()[0].clone());
    places.sort();
    Some(BugKey::Sections(places))
}

pub fn of_access(evidence: Evidence<'_>, entry: usize) -> BugKey {
    let places = evidence.site(evidence.actor(entry)).places.clone();
    BugKey::Access(places, evidence.access(entry).direction != Direction::Read)
}

pub fn functions(evidence: Evidence<'_>, race: Race) -> BugKey {
    let function = |entry: usize| evidence.site(evidence.actor(entry)).place().function.clone();
    let mut functions = [race.earlier, race.later].map(function);
    functions.sort();
    BugKey::Functions(evidence.origin(race.at.memory).clone(), functions)
}
