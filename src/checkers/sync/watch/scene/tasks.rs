//! Each process and thread: where it is, and what it does next or waits for.

use std::collections::BTreeMap;

use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::model::bug::Wait;
use crate::checkers::sync::model::ids::{Actor, Lock, TaskId};
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::record::{Awaited, Waiter};
use crate::checkers::sync::model::snapshot::{Present, Stance};
use crate::checkers::sync::model::step::Enabled;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::report::blocked::mention;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::describe;
use crate::checkers::sync::report::who::Who;
use crate::support::os::signals::signal_name;
use crate::support::text::listed;

pub struct TaskRow {
    pub id: TaskId,
    pub who: Who,
    pub state: Activity,
    pub doing: String,
    /// Who holds the lock that it waits for.
    pub holders: Vec<Who>,
    /// Its latest place in the program's own code, and then the callers.
    pub places: Vec<Place>,
    /// It is at that place now, and not before `main`, after it, or gone.
    pub is_there: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Ready,
    Waits,
    Ended,
}

/// What the trace says last of a task.
struct Past {
    actor: Actor,
    in_own_code: Option<Actor>,
    end: Option<usize>,
}

/// In order of creation. From the entry `now` on, the trace holds their next steps.
pub fn all(
    narrator: &Narrator<'_>,
    histories: &LockHistories,
    present: &Present,
    enabled: &Enabled,
    now: usize,
) -> Vec<TaskRow> {
    let mut pasts = BTreeMap::new();
    let past_steps = narrator.record.trace[..now].iter().map(|it| (it.actor, it.note()));
    let standing = present.tasks.iter().map(|it| (it.0, None));
    for (entry, (actor, note)) in past_steps.chain(standing).enumerate() {
        let past = pasts.entry(actor.task).or_insert(Past { actor, in_own_code: None, end: None });
        if narrator.site(actor).is_own {
            past.in_own_code = Some(actor);
        }
        if matches!(note, Some(Note::Exits { .. } | Note::Dies { .. })) {
            past.end = Some(entry);
        }
    }
    let mut next_entries = now..;
    let task = |Past { actor, in_own_code, end }| {
        let living = present.tasks.iter().find(|it| it.0.task == actor.task);
        let mut holders = Vec::new();
        let (state, doing) = match living {
            Some((_, Stance::Before(_))) => {
                let next = next_entries.next().map(|entry| next_step(narrator, entry));
                (Activity::Ready, format!("next: {}", next.unwrap_or_default()))
            }
            Some((_, Stance::RunsOn)) => (Activity::Ready, "next: runs on".to_owned()),
            Some((actor, Stance::Woken)) => (
                Activity::Ready,
                format!("next: goes on in {}", narrator.callee(*actor, "its call")),
            ),
            Some((_, Stance::Sleeps)) if enabled.step(actor.task).is_some() => {
                (Activity::Ready, "next: wakes from its sleep".to_owned())
            }
            Some((_, Stance::Sleeps)) => (Activity::Waits, "sleeps".to_owned()),
            Some((_, Stance::Unstarted)) => {
                (Activity::Waits, "starts when the others wait".to_owned())
            }
            Some((_, Stance::Loops)) => (Activity::Waits, "only loops".to_owned()),
            Some((actor, Stance::Waits(awaited))) => {
                let wait = wait(narrator, *actor, awaited);
                if enabled.waiters.contains(&actor.task) {
                    (Activity::Waits, wait + "; Enter wakes it")
                } else {
                    holders.extend(
                        awaited
                            .lock()
                            .into_iter()
                            .flat_map(|it| holders_of(narrator, histories, it)),
                    );
                    (Activity::Waits, wait)
                }
            }
            None => {
                let how = match end.and_then(|entry| narrator.record.trace[entry].note()) {
                    Some(Note::Exits { status }) => format!("has exited with status {status}"),
                    Some(Note::Dies { signal }) => format!("has died of {}", signal_name(signal)),
                    _ => "has ended".to_owned(),
                };
                (Activity::Ended, how)
            }
        };
        TaskRow {
            id: actor.task,

            who: narrator.who(actor),
            holders,
            state,
            doing,
            places: in_own_code.map_or(Vec::new(), |it| narrator.site(it).shown().to_vec()),
            is_there: living.is_some_and(|it| narrator.site(it.0).is_own),
        }
    };
    pasts.into_values().map(task).collect()
}

fn next_step(narrator: &Narrator<'_>, entry: usize) -> String {
    let is_own = narrator.site(narrator.actor(entry)).is_own;
    match narrator.record.trace[entry].note() {
        Some(Note::Syscall("exit" | "exit_group")) => "exits".to_owned(),
        Some(Note::Syscall("write")) if !is_own => "writes out its buffer".to_owned(),
        Some(Note::Syscall(name)) if !is_own => format!("{name}, in the loader or a library"),
        _ => describe(narrator, entry).phrase.text(),
    }
}

/// Who has taken a lock and not given it back.
pub fn holders_of(narrator: &Narrator<'_>, histories: &LockHistories, lock: Lock) -> Vec<Who> {
    let holds = histories.get(lock).filter(|it| it.is_lock()).map(|it| it.holds(usize::MAX));
    holds.into_iter().flatten().map(|it| narrator.who(it.actor)).collect()
}

fn wait(narrator: &Narrator<'_>, actor: Actor, awaited: &Awaited) -> String {
    let waiter = Waiter { actor, awaited: awaited.clone() };
    let in_full = || mention(narrator, &Wait { waiter, unshared: None, taker: None }).detail;
    match (awaited.lock(), awaited) {
        (_, Awaited::SystemV { wants_zero: true, .. }) => in_full(),
        (Some(lock), _) => format!("waits on {}", narrator.lock(lock)),
        (_, Awaited::Pipe { other_end, .. }) if !other_end.is_empty() => {
            let names = Vec::from_iter(other_end.iter().map(|it| it.0.to_string()));
            format!("{}; other end: {}", in_full(), listed(&names))
        }
        _ => in_full(),
    }
}
