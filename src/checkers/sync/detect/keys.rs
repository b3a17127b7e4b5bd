//! Tells which findings are one mistake: those that have a key in common.

use std::collections::{BTreeSet, HashMap};

use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::{Actor, Lock, SetMember};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::layouts::Field;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::{Direction, Note, Race};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum BugKey {
    /// Every bug of the kind is the same.
    Any(Kind),
    /// Where a bug of the kind shows, with the callers.
    Stack(Kind, Vec<Place>),
    /// One side of a race with its callers, and whether it writes.
    Access(Vec<Place>, bool),
    /// Where the memory of a race was mapped, and a field or an offset.
    Variable(Place, String),
    /// Two lines that race, or whose order decides a bug.
    Lines([Place; 2]),
    /// For each side of a race, the call with which it has last synchronised.
    Regions([Vec<Place>; 2]),
    /// The step that is the mistake, whatever it leads to.
    Mistake(Place),
    /// Locks are not shared between the processes. That is one mistake, however many there are.
    Unshared,
    /// The locks of a circular wait.
    Cycle(BTreeSet<Lock>),
}

/// Races that have a key in common.
pub struct RaceGroup {
    pub races: Vec<Race>,
    pub keys: BTreeSet<BugKey>,
}

impl BugKey {
    pub fn is_a_place(&self) -> bool {
        matches!(self, Self::Stack(..) | Self::Access(..))
    }
}

/// The keys of any symptom but a race.
pub fn of_symptom(evidence: Evidence<'_>, symptom: &Symptom) -> BTreeSet<BugKey> {
    let (kind, steps) = (symptom.kind(), symptom.steps());
    let depth = if kind == Kind::Crash { 1 } else { usize::MAX };
    let stack = |actor: Actor| {
        BugKey::Stack(kind, evidence.site(actor).places.iter().take(depth).cloned().collect())
    };
    let steps = steps.into_iter().filter(|_| matches!(symptom, Symptom::Warning(..)));
    let actors = symptom.culprits().into_iter().chain(steps.map(|it| evidence.actor(it)));
    let keys = BTreeSet::from_iter(actors.map(stack));
    if keys.is_empty() { [BugKey::Any(kind)].into() } else { keys }
}

/// The keys by which a cause is known, whatever kind of bug it leads to.
pub fn of_cause(evidence: Evidence<'_>, cause: &[Link]) -> BTreeSet<BugKey> {
    let mut keys = BTreeSet::new();
    for link in cause {
        match link {
            Link::Order(order) => keys.extend(
                order
                    .pairs
                    .iter()
                    .map(|it| lines(evidence, [evidence.actor(it.first), it.second_actor])),
            ),
            Link::OwnCopy { .. } | Link::ForThreads { .. } => _ = keys.insert(BugKey::Unshared),
            Link::CircularWait { links } => {
                let locks = links.iter().filter_map(|it| evidence.record.trace[it[0]].lock_event());
                keys.insert(BugKey::Cycle(locks.map(|it| without_id(it.lock)).collect()));
            }
            Link::Held { taking, .. }
                if evidence.wait_of(evidence.actor(*taking).task).is_none() =>
            {
                keys.insert(mistake(evidence, *taking));
            }
            &Link::OutdatedTest { read, write } => {
                keys.insert(lines(evidence, [read, write].map(|it| evidence.actor(it))));
            }
            _ if link.is_a_state() => {}
            _ => keys.extend(link.steps().first().map(|&it| mistake(evidence, it))),
        }
    }
    keys
}

pub fn of_access(evidence: Evidence<'_>, entry: usize) -> BugKey {
    let places = evidence.site(evidence.actor(entry)).places.clone();
    BugKey::Access(places, evidence.access(entry).direction != Direction::Read)
}

/// One group for each mistake, in the order of their first races.
pub fn groups(evidence: Evidence<'_>, races: &[Race]) -> Vec<RaceGroup> {
    let (starts, mut groups) = (region_starts(evidence, races), Vec::<RaceGroup>::new());
    for &race in races {
        let mut group = RaceGroup { races: vec![race], keys: of_race(evidence, race, &starts) };
        let is_related = |it: &mut RaceGroup| group.keys.iter().any(|key| it.keys.contains(key));
        for mut related in Vec::from_iter(groups.extract_if(.., is_related)) {
            related.races.append(&mut group.races);
            related.keys.extend(group.keys);
            group = related;
        }
        groups.push(group);
    }
    groups.iter_mut().for_each(|group| group.races.sort_by_key(|race| race.later));
    groups.sort_by_key(|group| group.races[0].later);
    groups
}

fn of_race(
    evidence: Evidence<'_>,
    race: Race,
    starts: &HashMap<usize, Option<Actor>>,
) -> BTreeSet<BugKey> {
    let sides = [race.earlier, race.later];
    // The elements of an array are one variable.
    let without_indices = |it: Field| it.path.split(['[', ']']).step_by(2).collect();
    let variable = evidence.field(race.at).map_or(race.at.offset.to_string(), without_indices);
    let mut regions = sides.map(|side| {
        let own =
            || evidence.site(evidence.actor(side)).places.last().cloned().into_iter().collect();
        starts[&side].map_or_else(own, |it| evidence.site(it).places.clone())
    });
    regions.sort();
    BTreeSet::from([
        of_access(evidence, race.earlier),
        of_access(evidence, race.later),
        lines(evidence, sides.map(|it| evidence.actor(it))),
        BugKey::Variable(evidence.origin(race.at.memory).clone(), variable),
        BugKey::Regions(regions),
    ])
}

/// For each side of a race, the latest call of its task that synchronises. A task begins with none
/// but the `fork` that has made it.
fn region_starts(evidence: Evidence<'_>, races: &[Race]) -> HashMap<usize, Option<Actor>> {
    let mut starts =
        HashMap::from_iter(races.iter().flat_map(|it| [(it.earlier, None), (it.later, None)]));
    let (mut latest, end) = (HashMap::new(), starts.keys().max().map_or(0, |it| it + 1));
    for (index, entry) in evidence.record.trace[..end].iter().enumerate() {
        let start = latest.entry(entry.actor.task).or_insert(entry.actor);
        if entry.lock_event().is_some()
            || matches!(entry.note(), Some(Note::Starts(_) | Note::Syscall("wait4")))
        {
            *start = entry.actor;
        }
        if let Some(side) = starts.get_mut(&index) {
            *side = Some(*start).filter(|&it| evidence.site(it).is_own);
        }
    }
    starts
}

fn lines(evidence: Evidence<'_>, actors: [Actor; 2]) -> BugKey {
    let mut lines = actors.map(|it| evidence.site(it).place().clone());
    lines.sort();
    BugKey::Lines(lines)
}

fn mistake(evidence: Evidence<'_>, entry: usize) -> BugKey {
    BugKey::Mistake(evidence.site(evidence.actor(entry)).shown()[0].clone())
}

/// A System V set has another id in each run.
fn without_id(lock: Lock) -> Lock {
    match lock {
        Lock::SystemV(member) => Lock::SystemV(SetMember { set: 0, ..member }),
        _ => lock,
    }
}
