//! Calls that have failed and were not retried, and what has made them fail.

use nix::errno::Errno;
use nix::libc::{EAGAIN, EBADF, EBUSY, ECHILD, EEXIST, EINTR, ENOMSG, ETIMEDOUT};

use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Failure, Subject};
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::trace::Note;

/// The beginnings of the names of the calls on shared memory, semaphores and queues.
const IPC: [&str; 7] = ["sem", "shm", "msg", "mq_", "mmap", "ftruncate", "ftok"];
/// A process that gives up after a failure does so within this many steps.
const LAST_STEPS: usize = 5;
/// Only this many of a process's latest failures are looked at.
const MOST_FAILURES: usize = 64;

/// The failed call at `entry`, and then the earlier ones that have given it a bad id or descriptor.
pub fn chain(evidence: Evidence<'_>, entry: usize) -> Vec<Link> {
    let Some(failure) = evidence.failure(entry) else { return Vec::new() };
    let has_bad_id = matches!(
        failure.subject,
        Some(Subject::Object(
            Resource::Segment(-1) | Resource::SemaphoreSet(-1) | Resource::MessageQueue(-1)
        ))
    );
    let family = evidence.failed_call(entry).get(..3).unwrap_or_default();
    let gives_it = |name: &str| match has_bad_id {
        true => name.starts_with(family) && name.ends_with("get"),
        false => failure.errno == EBADF && name.contains("open"),
    };
    let source = latest(evidence, entry, |it| gives_it(evidence.failed_call(it)));
    let link = Link::Failed { failure: entry, because: because(evidence, entry, failure) };
    [link].into_iter().chain(source.into_iter().flat_map(|it| chain(evidence, it))).collect()
}

/// The latest lasting failure that fits, before `entry` in its process or before that was forked.
pub fn latest(evidence: Evidence<'_>, entry: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
    let process = evidence.actor(entry).process;
    let failures = (0..entry).rev().filter(|&it| evidence.failure(it).is_some() && fits(it));
    let mut own = failures.take(MOST_FAILURES).filter(|&it| evidence.inherits(process, it));
    own.find(|&it| lasts(evidence, it))
}

/// The failure that a process has given up on, at its `end`.
///
/// Its last words may quote the error. Otherwise it must have done nothing since but complain and
/// clear up, unless the call is one that no process can do without.
pub fn given_up_on(evidence: Evidence<'_>, end: usize) -> Option<usize> {
    let (trace, process) = (&evidence.record.trace, evidence.actor(end).process);
    let words = evidence.last_words(process).unwrap_or_default();
    let is_own = |entry: usize| evidence.actor(entry).process == process;
    let is_quoted = |entry: usize| {
        evidence.failure(entry).is_some_and(|it| words.contains(Errno::from_raw(it.errno).desc()))
    };
    let is_last = |entry: usize| {
        let later = evidence.steps_after(entry, evidence.actor(entry).task);
        let later = Vec::from_iter(later.take_while(|&it| it < end));
        let has_gone_on =
            later.iter().any(|&it| trace[it].access().is_some_and(|it| it.is_on_data()));
        let is_fatal = is_on_ipc_or_exec(evidence, entry) || evidence.failed_call(entry) == "fork";
        let only_complains = later.len() <= LAST_STEPS
            && later.iter().all(|&it| {
                matches!(trace[it].note(), Some(Note::Syscall("write" | "writev" | "exit_group")))
            });
        !has_gone_on && !is_clearing_up(evidence, entry) && (is_fatal || only_complains)
    };
    latest(evidence, end, |it| is_own(it) && is_quoted(it))
        .or_else(|| latest(evidence, end, |it| is_own(it) && is_last(it)))
}

pub fn is_on_ipc_or_exec(evidence: Evidence<'_>, entry: usize) -> bool {
    let name = evidence.failed_call(entry);
    let is_exec = evidence.failure(entry).is_some_and(|it| it.call == "execve");
    is_exec || (IPC.iter().any(|it| name.starts_with(it)) && !is_clearing_up(evidence, entry))
}

/// Whether the process has neither retried the call nor got what it wanted in another way.
pub fn lasts(evidence: Evidence<'_>, entry: usize) -> bool {
    let (actor, Some(failure)) = (evidence.actor(entry), evidence.failure(entry)) else {
        return false;
    };
    let is_here =
        |it: usize| evidence.site(evidence.actor(it)).places == evidence.site(actor).places;
    let is_retried = match failure.errno {
        ECHILD => true,
        EINTR => evidence.steps_after(entry, actor.task).next().is_some_and(is_here),
        EAGAIN | EBUSY | ENOMSG | ETIMEDOUT => evidence.steps_after(entry, actor.task).any(is_here),
        _ => false,
    };
    let mut later = evidence.facts().filter(|it| it.0 > entry && it.1.process == actor.process);
    !is_retried
        && !later.any(|(other, _, fact)| match fact {
            Fact::Runs(_) => failure.call == "execve",
            Fact::Opens { object, key, .. } => {
                is_here(other) || failure.subject.as_ref().is_some_and(|it| it.means(object, *key))
            }
            _ => false,
        })
}

/// To remove what is not there is how many programs begin, and how some end.
fn is_clearing_up(evidence: Evidence<'_>, entry: usize) -> bool {
    ["unlink", "remove", "rmdir", "close"]
        .iter()
        .any(|it| evidence.failed_call(entry).ends_with(it))
}

/// A signal, a deadline in the past, or what another call has done to the object.
fn because(evidence: Evidence<'_>, entry: usize, failure: &Failure) -> Option<usize> {
    let (trace, actor) = (&evidence.record.trace, evidence.actor(entry));
    let mut own = (0..entry).rev().filter(|&it| trace[it].actor.task == actor.task);
    match failure.errno {
        EINTR => own.find(|&it| matches!(trace[it].note(), Some(Note::Handles { .. }))),
        ETIMEDOUT => own
            .take_while(|&it| {
                evidence.site(trace[it].actor).place() == evidence.site(actor).place()
            })
            .find(|&it| matches!(trace[it].fact(), Some(Fact::HasPastDeadline(_)))),
        _ => change_of_the_object(evidence, entry, failure),
    }
}

/// The object's removal, its making if that came too late, or for `EEXIST` its making before.
fn change_of_the_object(evidence: Evidence<'_>, entry: usize, failure: &Failure) -> Option<usize> {
    let (subject, mut objects) = (failure.subject.as_ref()?, Vec::new());
    let (mut removal, mut made_before, mut made_later) = (None, None, None);
    for (other, _, fact) in evidence.facts() {
        match fact {
            Fact::Opens { object, key, is_new: true } if subject.means(object, *key) => {
                objects.push(object);
                if other < entry {
                    (removal, made_before) = (None, Some(other));
                } else {
                    made_later.get_or_insert(other);
                }
            }
            Fact::Removes(object) if other < entry && objects.contains(&object) => {
                removal = Some(other);
            }
            _ => {}
        }
    }
    if failure.errno == EEXIST { made_before } else { removal.or(made_later) }
}
