//! Gathers a run's races into one fault for each mistake.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::fault::{Fault, Mark, Witness};
use super::names::Evidence;
use super::steps::{last_steps, verb};
use crate::sync_check::code::site::Site;
use crate::sync_check::code::source::words;
use crate::sync_check::control::record::Actor;
use crate::sync_check::order::races::{Race, races};
use crate::sync_check::order::trace::{Access, Direction, Entry, Event, Location, Manner, Note};
use crate::sync_check::settings::Kind;
use crate::text::counted;

/// With more racing variables between two functions, the mistake is that nothing guards them.
const MOST_VARIABLES: usize = 3;
const STEPS_BEFORE: usize = 3;
/// How far back the steps of the two processes are searched for a sleep.
const LOOK_BACK: usize = 12;

const HELP: &str = "hold one semaphore or mutex round both accesses; or, if one must come first, \
    post after it and wait before the other";
const SLEEP_HELP: &str = "a sleep only makes one order likely. Post a semaphore after the access \
    that must come first and wait for it before the other, or hold one lock round both";
const EARLY_HELP: &str = "one access comes just after its process has posted or unlocked, when the \
    next may already run. Most likely it belongs before that";
const PRIVATE_HELP: &str = "the program makes a lock, but uses none in shared memory. One in private \
    memory is not shared: after fork each process has its own. Put it beside the data";
const SETUP_HELP: &str = "initialise it once, before the fork that makes its other users";

/// Races that have a mark in common.
#[derive(Default)]
struct Group {
    races: Vec<Race>,
    marks: BTreeSet<Mark>,
}

pub fn find(evidence: Evidence<'_>) -> Vec<Race> {
    let found = races(&evidence.record.trace, &HashSet::new());
    let declared = found.iter().filter(|race| is_declared_atomic(evidence, race));
    let declared: HashSet<Location> = declared.map(|race| race.at).collect();
    if declared.is_empty() { found } else { races(&evidence.record.trace, &declared) }
}

/// A type that has an atomic there may be a coincidence, so both lines must bear it out: they name
/// the field, or have a macro that may hide its name.
fn is_declared_atomic(evidence: Evidence<'_>, race: &Race) -> bool {
    let size = evidence.record.memories[race.at.memory].size;
    let is_macro =
        |word: &str| word.len() > 3 && word.chars().all(|it| it.is_uppercase() || it == '_');
    evidence.layouts.atomics_at(size, race.at.offset).any(|(field, is_exact)| {
        let name = words(&field.path).filter(|word| word.parse::<u64>().is_err()).last();
        [race.earlier, race.later].into_iter().all(|entry| {
            let site = evidence.site(evidence.actor(entry));
            site.manner == Manner::Atomic
                || site.mentions(|word| Some(word) == name)
                || (is_exact && (site.source.is_none() || site.mentions(is_macro)))
        })
    })
}

/// `is_known` tells the marks of the races that have been reported.
pub fn faults(
    evidence: Evidence<'_>,
    found: &[Race],
    is_known: impl Fn(&Mark) -> bool,
) -> Vec<Fault> {
    let single = |&race: &Race| Group { races: vec![race], marks: marks(evidence, race) };
    let mut groups = merge(found.iter().map(single));
    let mut counts = BTreeMap::<Mark, usize>::new();
    for group in &groups {
        *counts.entry(functions(evidence, group.races[0])).or_default() += 1;
    }
    for group in &mut groups {
        let mark = functions(evidence, group.races[0]);
        if counts[&mark] > MOST_VARIABLES || is_known(&mark) {
            group.marks.insert(mark);
        }
    }
    merge(groups.into_iter()).into_iter().map(|group| fault(evidence, group)).collect()
}

/// In the order of their first races.
fn merge(parts: impl Iterator<Item = Group>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for part in parts {
        let related: Vec<Group> = groups
            .extract_if(.., |it| part.marks.iter().any(|mark| it.marks.contains(mark)))
            .collect();
        groups.extend(related.into_iter().chain([part]).reduce(|mut whole, part| {
            whole.races.extend(part.races);
            whole.marks.extend(part.marks);
            whole
        }));
    }
    groups.iter_mut().for_each(|group| group.races.sort_by_key(|race| race.later));
    groups.sort_by_key(|group| group.races[0].later);
    groups
}

fn marks(evidence: Evidence<'_>, race: Race) -> BTreeSet<Mark> {
    let actors = [race.earlier, race.later].map(|entry| evidence.actor(entry));
    let mut lines = actors.map(|actor| evidence.site(actor).place().clone());
    lines.sort();
    // The elements of an array are one variable.
    let field = evidence.field(race.at).map(|path| path.split(['[', ']']).step_by(2).collect());
    let variable = field.unwrap_or(race.at.offset.to_string());
    let variable = Mark::Variable(evidence.origin(race.at.memory).clone(), variable);
    let accesses = [race.earlier, race.later].map(|entry| {
        let places = evidence.site(evidence.actor(entry)).places.clone();
        Mark::Access(places, access(evidence, entry).direction != Direction::Read)
    });
    accesses.into_iter().chain([Mark::Lines(lines), variable]).collect()
}

fn functions(evidence: Evidence<'_>, race: Race) -> Mark {
    let function = |entry: usize| evidence.site(evidence.actor(entry)).place().function.clone();
    let mut functions = [race.earlier, race.later].map(function);
    functions.sort();
    Mark::Functions(evidence.origin(race.at.memory).clone(), functions)
}

fn fault(evidence: Evidence<'_>, Group { races, marks }: Group) -> Fault {
    let Race { earlier, later, at } = races[0];
    let pair = [earlier, later];
    let [first, second] = pair.map(|entry| evidence.actor(entry).process);
    let [does, then] = pair.map(|entry| action(&access(evidence, entry)));
    let variable =
        evidence.field(at).map_or("shared memory".to_owned(), |path| format!("`{path}`"));
    let message =
        format!("{first} {does} {variable} and {second} {then} it, with nothing to order the two");
    let help = if pair.iter().any(|&entry| access(evidence, entry).manner == Manner::Setup) {
        SETUP_HELP
    } else if has_only_private_locks(evidence, evidence.actor(later)) {
        PRIVATE_HELP
    } else if pair.iter().any(|&entry| has_just_released(evidence, entry)) {
        EARLY_HELP
    } else if pair.iter().any(|&entry| has_just_slept(evidence, entry)) {
        SLEEP_HELP
    } else {
        HELP
    };
    let mut fault = Fault::new(Kind::Race, message, help);
    let memory = evidence.memory(at.memory);
    fault.notes.push(format!("the memory is at offset {} of {memory}", at.offset));
    (fault.memory, fault.marks) = (Some((memory, at.offset)), marks);

    let mut named = BTreeSet::new();
    for (count, entry) in races.iter().flat_map(|race| [race.earlier, race.later]).enumerate() {
        if named.insert(evidence.site(evidence.actor(entry)).place()) || count < pair.len() {
            fault.witnesses.push(witness(evidence, entry, count >= pair.len()));
        }
    }
    let lead_up = |entry: usize| {
        last_steps(evidence, Some(evidence.actor(entry).process), entry + 1, STEPS_BEFORE)
    };
    fault.steps = BTreeSet::from_iter(pair.into_iter().flat_map(lead_up)).into_iter().collect();
    fault
}

fn witness(evidence: Evidence<'_>, entry: usize, is_further: bool) -> Witness {
    let (actor, access) = (evidence.actor(entry), access(evidence, entry));
    let within = evidence
        .site(actor)
        .callee
        .as_ref()
        .map(|_| format!(", in {}", evidence.callee(actor, "")));
    let what = match evidence.field(access.at) {
        _ if within.is_some() => "it".to_owned(),
        Some(path) => format!("`{path}`"),
        None => format!("{} at offset {}", counted(access.size.into(), "byte"), access.at.offset),
    };
    let further = if is_further { "; this races too" } else { "" };
    Witness {
        actor,
        does: if access.direction == Direction::Read { "read" } else { "write" }.to_owned(),
        label: format!("{} {what}{}{further}", action(&access), within.unwrap_or_default()),
    }
}

fn action(access: &Access) -> &'static str {
    match access.manner {
        Manner::Setup => "initialises",
        Manner::Primitive => "uses",
        _ => verb(access.direction),
    }
}

fn access(evidence: Evidence<'_>, entry: usize) -> Access {
    let Event::Access(access) = evidence.record.trace[entry].event else {
        unreachable!("only accesses race")
    };
    access
}

fn has_only_private_locks(evidence: Evidence<'_>, actor: Actor) -> bool {
    let is_shared_lock = |it: &Entry| {
        matches!(it.event, Event::Access(Access { manner: Manner::Primitive | Manner::Setup, .. }))
    };
    evidence.site(actor).source.is_some()
        && ["sem_init", "pthread_mutex_init"].iter().any(|name| evidence.stacks.imports(name))
        && !evidence.record.trace.iter().any(is_shared_lock)
}

fn has_just_released(evidence: Evidence<'_>, entry: usize) -> bool {
    let previous = last_steps(evidence, Some(evidence.actor(entry).process), entry, 1);
    let releases = |site: &Site| site.calls("sem_post") || site.calls("pthread_mutex_unlock");
    previous.iter().any(|&step| releases(evidence.site(evidence.actor(step))))
}

fn has_just_slept(evidence: Evidence<'_>, entry: usize) -> bool {
    let process = evidence.actor(entry).process;
    let its_own = evidence.record.trace[..entry].iter().rev().filter(|it| it.process == process);
    its_own.take(LOOK_BACK).any(|it| {
        let callee = evidence.stacks[it.site].callee.as_deref().unwrap_or_default();
        matches!(it.event, Event::Note(Note::Wakes)) && callee.contains("sleep")
    })
}
