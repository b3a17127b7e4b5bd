//! Words a bug: first its symptom, and then its cause.

use std::collections::BTreeSet;

use super::content::{Help, Report};
use super::names::as_argument;
use super::narrator::Narrator;
use super::phrases::StepText;
use super::steps;
use super::wording::Wording;
use super::{blocked, causes, ends, fixes, races, repeat, warnings};
use crate::checkers::sync::model::bug::{Bug, Repetition, Symptom};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::settings::Settings;
use crate::support::text::{escaped, listed};

/// With a cause of so few steps, the last steps before the bug are shown too.
const SHORT_CAUSE: usize = 3;

pub fn report(settings: &Settings, evidence: Evidence<'_>, bug: &Bug) -> Report {
    let narrator = &Narrator::new(evidence);
    let Wording { message, places, mut notes, mut why, help } = symptom(narrator, bug);
    let sentences =
        bug.cause.iter().flat_map(|it| causes::sentences(narrator, it, bug.symptom.kind()));
    let (texts, helps): (Vec<_>, Vec<_>) = sentences.map(|it| (it.text, it.help)).unzip();
    why.splice(..0, texts);
    // The help for the root of the cause comes before any other that is not tested.
    let help = match &bug.fix {
        Some(tested) => {
            Some(Help { text: fixes::help(narrator, &tested.fix), tested_in: Some(tested.runs) })
        }
        None => helps.into_iter().flatten().last().map(Help::untested).or(help),
    };
    notes.extend(semaphores_in_the_source(narrator, bug));
    notes.extend(ends::injection(narrator));
    notes.extend(ends::spurious_wake(narrator));
    notes.extend(repeat::doubt(evidence, &bug.repeat));
    let race = if let Symptom::Races(races) = &bug.symptom { Some(races[0].at) } else { None };
    Report {
        kind: bug.symptom.kind(),
        is_warning: false,
        seed: evidence.record.seed,
        message,
        places,
        notes,
        why,
        cause: bug.cause_steps().into_iter().map(|it| steps::mention(narrator, it)).collect(),
        shown_steps: shown_steps(narrator, bug),
        last_steps: bug.last_steps.iter().filter_map(|&it| steps::step(narrator, it)).collect(),
        help,
        commands: repeat::commands(settings, evidence.record.seed, &bug.symptom, &bug.repeat),
        schedule: bug.repeat.schedule.to_string(),
        repeats: match bug.repeat.repetition {
            Repetition::Untried => None,
            tried => Some(tried == Repetition::Holds),
        },
        memory: race.map(|at| (narrator.memory(at.memory), at.offset)),
        other_seed: match bug.symptom {
            Symptom::Output { other_seed, .. } => Some(other_seed),
            _ => None,
        },
        runs: 0,
        consequences: Vec::new(),
    }
}

fn symptom(narrator: &Narrator<'_>, bug: &Bug) -> Wording {
    match &bug.symptom {
        Symptom::Races(found) => races::races(narrator, found),
        Symptom::Blocked { is_orphan, waits } => {
            blocked::blocked(narrator, *is_orphan, waits, &bug.cause)
        }
        Symptom::Hang { loopers, waits } => blocked::hang(narrator, loopers, waits, &bug.cause),
        Symptom::Crash { actor, signal } => ends::crash(narrator, *actor, *signal),
        Symptom::Leak(leftovers) => ends::leak(narrator, leftovers),
        Symptom::DoubledOutput(doubling) => ends::doubled_output(narrator, doubling),
        Symptom::Output { other_seed, difference, .. } => ends::differing_output(
            narrator.record.results_name(),
            [*other_seed, narrator.record.seed],
            difference,
        ),
        &Symptom::Failure { end, expected } => ends::failure(narrator, end, expected),
        Symptom::Warning(_, links) => warnings::warning(narrator, &links[0]),
        Symptom::WrongResult(objection) => ends::wrong_result(narrator, objection),
        Symptom::Endless => warnings::endless(),
    }
}

/// The steps of the cause, and how they come to the bug.
fn shown_steps(narrator: &Narrator<'_>, bug: &Bug) -> Vec<StepText> {
    if matches!(bug.symptom, Symptom::Warning(..)) {
        return Vec::new();
    }
    let (cause, culprits) = (bug.cause_steps(), bug.symptom.culprits());
    let is_last = |&step: &usize| {
        let task = narrator.actor(step).task;
        culprits.iter().any(|it| it.task == task)
            && bug.last_steps.iter().rfind(|&&it| narrator.actor(it).task == task) == Some(&step)
    };
    let with_all = cause.len() <= SHORT_CAUSE && bug.cause.iter().all(Link::is_a_state);
    let more = bug.last_steps.iter().copied().filter(|it| with_all || is_last(it));
    // A step and the fact that it comes to are one line, and so are a call and its blocking.
    let all = BTreeSet::from_iter(more.map(|it| narrator.outcome(it).unwrap_or(it)).chain(cause));
    let blocks = |&entry: &usize| {
        let next = narrator.steps_after(entry, narrator.actor(entry).task).next();
        narrator.is_step(entry)
            && next.is_some_and(|it| {
                narrator.record.trace[it].note() == Some(Note::Blocks)
                    && all.contains(&narrator.outcome(it).unwrap_or(it))
            })
    };
    let mut steps = Vec::from_iter(
        all.iter().filter(|it| !blocks(it)).map(|&it| steps::describe(narrator, it)),
    );
    // One call of a library can make several system calls.
    steps.dedup();
    steps
}

/// Reports call a named semaphore by its name, and the source by a pointer.
fn semaphores_in_the_source(narrator: &Narrator<'_>, bug: &Bug) -> Option<String> {
    let used =
        bug.cause_steps().into_iter().filter_map(|it| narrator.record.trace[it].lock_event());
    let awaited = bug.symptom.waits().iter().filter_map(|it| it.waiter.awaited.lock());
    let pairs = used.map(|it| it.lock).chain(awaited).filter_map(|lock| {
        let Lock::Word(at) = lock else { return None };
        let (name, field) = (narrator.semaphore_at(at)?, narrator.leaf(at)?);
        let pointer = escaped(as_argument(&field.path));
        (!name.contains(&pointer)).then(|| format!("{name} is `{pointer}`"))
    });
    let pairs = Vec::from_iter(BTreeSet::from_iter(pairs));
    (!pairs.is_empty()).then(|| format!("in the source, {}", listed(&pairs)))
}
