//! Calls that have failed forever, and processes that have ended early.

use std::collections::BTreeMap;

use nix::libc::{EAGAIN, EBUSY, ECHILD, EINTR, ENOMSG, ETIMEDOUT};

use super::children::runs_on;
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Failure};
use crate::checkers::sync::model::trace::Note;

/// The beginnings of the names of the calls on shared memory, semaphores and queues.
const IPC: [&str; 7] = ["sem", "shm", "msg", "mq_", "mmap", "ftruncate", "ftok"];
const WAITS: [&str; 7] = ["sem", "msg", "mq_", "wait", "read", "flock", "fcntl"];
/// A process that gives up after a failure says so and exits, in so many steps.
const LAST_STEPS: usize = 5;
const MOST_FAILURES: usize = 32;

pub fn is_on_ipc_or_exec(evidence: Evidence<'_>, entry: usize) -> bool {
    let name = evidence.failed_call(entry);
    let is_exec = evidence.failure(entry).is_some_and(|it| it.call == "execve");
    // To remove what is not there is how many programs begin.
    is_exec || (IPC.iter().any(|it| name.starts_with(it)) && !name.ends_with("unlink"))
}

pub fn failures(evidence: Evidence<'_>) -> Vec<Clue> {
    let mut last_at_each_place = BTreeMap::new();
    for (entry, actor, fact) in evidence.facts() {
        if let Fact::Fails(failure) = fact
            && failure.errno != ECHILD
        {
            let is_interrupt = failure.errno == EINTR;
            let key = (actor.process, evidence.site(actor).shown(), is_interrupt);
            // A wait that is cut short does its harm at once, and a search is known by its end.
            if !is_interrupt
                || !last_at_each_place.contains_key(&key) && lasts(evidence, entry, failure)
            {
                last_at_each_place.insert(key, (entry, failure));
            }
        }
    }
    let mut all = Vec::from_iter(last_at_each_place.into_values());
    all.sort_by_key(|it| it.0);
    let lasting = all.into_iter().filter(|it| lasts(evidence, it.0, it.1)).take(MOST_FAILURES);
    let clues = lasting.flat_map(|(entry, failure)| {
        let failed = Clue::Failed { failure: entry, because: because(evidence, entry, failure) };
        runs_on(evidence, entry, failure).into_iter().chain([failed])
    });
    clues.collect()
}

/// It is a failure that matters, and the process has not made it good.
fn lasts(evidence: Evidence<'_>, entry: usize, failure: &Failure) -> bool {
    let (actor, name) = (evidence.actor(entry), evidence.failed_call(entry));
    let place = evidence.site(actor).place();
    let matters = match failure.errno {
        EINTR => WAITS.iter().any(|it| name.starts_with(it)),
        EAGAIN | EBUSY | ENOMSG | ETIMEDOUT if name != "fork" => false,
        _ => name == "fork" || is_on_ipc_or_exec(evidence, entry),
    };
    let mut next = evidence.steps_after(entry, actor.task).peekable();
    let is_tried_again = next.peek().is_some_and(|&step| {
        evidence.site(evidence.actor(step)).place() == place && failure.errno == EINTR
    });
    let is_last = || {
        let is_cleaning =
            ["unlink", "remove", "rmdir", "close"].iter().any(|it| name.ends_with(it));
        !is_cleaning && next.take(LAST_STEPS).any(|step| ends_badly(evidence, step))
    };
    let is_made_good = || {
        let later = evidence.facts().filter(|it| it.0 > entry && it.1.process == actor.process);
        later.into_iter().any(|(_, other, fact)| match fact {
            Fact::Runs(_) => failure.call == "execve",
            Fact::Opens { object, key, .. } => {
                evidence.site(other).place() == place
                    || failure.subject.as_ref().is_some_and(|it| it.means(object, *key))
            }
            _ => false,
        })
    };
    !is_tried_again && (matters || is_last()) && !is_made_good()
}

/// The removal of its object, or that object's making by another, which came too late.
fn because(evidence: Evidence<'_>, entry: usize, failure: &Failure) -> Option<usize> {
    let (subject, mut objects) = (failure.subject.as_ref()?, Vec::new());
    let (mut removal, mut making) = (None, None);
    for (other, _, fact) in evidence.facts() {
        match fact {
            Fact::Opens { object, key, is_new: true } if subject.means(object, *key) => {
                objects.push(object);
                making = making.or(Some(other).filter(|&it| it > entry));
                removal.take_if(|_| other < entry);
            }
            Fact::Removes(object) if other < entry && objects.contains(&object) => {
                removal = Some(other)
            }
            _ => {}
        }
    }
    removal.or(making)
}

fn ends_badly(evidence: Evidence<'_>, entry: usize) -> bool {
    matches!(
        evidence.record.trace[entry].note(),
        Some(Note::Exits { status: 1.. } | Note::Dies { .. })
    )
}

pub fn ends(evidence: Evidence<'_>) -> Vec<Clue> {
    let ends = (0..evidence.record.trace.len()).filter(|&entry| ends_badly(evidence, entry));
    let clue = |end: usize| {
        let Some(Note::Dies { signal }) = evidence.record.trace[end].note() else {
            return Clue::GaveUp { end };
        };
        let target = evidence.actor(end).process;
        let sendings = evidence.facts().take_while(|it| it.0 < end);
        let sending = sendings.filter(|it| *it.2 == Fact::Sends { signal, target }).last();
        match sending.filter(|it| it.1.process != target) {
            Some((sending, ..)) => Clue::Killed { sending, death: end, handler: None },
            None => Clue::GaveUp { end },
        }
    };
    ends.take(MOST_FAILURES).map(clue).collect()
}
