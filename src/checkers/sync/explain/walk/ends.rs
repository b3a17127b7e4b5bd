//! Why a process has ended as it has.

use super::own_messages::own_messages;
use crate::checkers::sync::detect::warnings::bad_ends;
use crate::checkers::sync::detect::{children, failed_calls};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, ProcessId};
use crate::checkers::sync::model::record::Leftover;
use crate::checkers::sync::model::trace::{Direction, Note};

/// A process's end, and what has led to it.
pub fn walk(evidence: Evidence<'_>, end: usize) -> Vec<Link> {
    let earlier = before(evidence, end);
    match earlier.first() {
        Some(&Link::Killed { death, .. }) if death == end => earlier,
        _ => [vec![Link::Ended { end }], earlier].concat(),
    }
}

/// What has led to a process's end: a signal, a failed call, a child's end, or a value.
pub fn before(evidence: Evidence<'_>, end: usize) -> Vec<Link> {
    if evidence.record.trace[end].note() == Some(Note::Exits { status: 0 }) {
        Vec::new()
    } else if let Some(sending) = evidence.killer(end) {
        vec![Link::Killed { sending, death: end, handler: None }]
    } else if let Some(failure) = failed_calls::given_up_on(evidence, end) {
        failed_calls::chain(evidence, failure)
    } else if let Some(child) = failed_child(evidence, end) {
        walk(evidence, child)
    } else {
        last_value(evidence, end).into_iter().collect()
    }
}

/// The early end of a process that could have ended a wait. `could` is asked of its process.
///
/// An exit status alone may be a child's way to give a number, so it takes a complaint or a failed
/// call to show that the child has given up.
pub fn early_end(
    evidence: Evidence<'_>,
    since: usize,
    could: impl Fn(ProcessId) -> bool,
) -> Vec<Link> {
    let ends = bad_ends(evidence).filter(|&it| it > since && could(evidence.actor(it).process));
    let mut chains = ends.map(|end| (end, walk(evidence, end)));
    let is_early = |(end, chain): &(usize, Vec<Link>)| {
        matches!(evidence.record.trace[*end].note(), Some(Note::Dies { .. }))
            || evidence.last_words(evidence.actor(*end).process).is_some()
            || !chain.iter().all(Link::is_a_state)
    };
    chains.find(is_early).map(|it| it.1).unwrap_or_default()
}

/// The process runs, or was made by, a child that has gone on in its parent's code.
pub fn stray_child(evidence: Evidence<'_>, actor: Actor) -> Option<Link> {
    let lineage = Vec::from_iter(evidence.lineage(actor.process));
    let running_on = children::running_on(evidence).into_iter().find(|it| {
        matches!(*it, Link::RunsOn { exec, .. } if lineage.contains(&evidence.actor(exec).process))
    });
    running_on.or_else(|| {
        let births = lineage.iter().filter_map(|&it| evidence.birth(it));
        births
            .into_iter()
            .find(|&it| children::lacks_an_exit(evidence, it))
            .map(|fork| Link::NoExit { fork })
    })
}

/// A call that was to remove something has failed after the leaked object was made.
pub fn failed_removal(evidence: Evidence<'_>, leftovers: &[Leftover]) -> Vec<Link> {
    let is_leaked = |fact: &Fact| matches!(fact, Fact::Opens { object, .. } if leftovers.iter().any(|it| it.resource == *object));
    let mut since = evidence.facts().skip_while(|it| !is_leaked(it.2));
    let failure = since.find(|&(entry, _, fact)| {
        let Fact::Fails(failure) = fact else { return false };
        let removes =
            ["sem_unlink", "shm_unlink", "mq_unlink"].contains(&evidence.failed_call(entry));
        // A second removal of another object fails too, and has nothing to do with the leak.
        let was_made = evidence.facts().any(|it| match (it.2, &failure.subject) {
            (Fact::Opens { object, key, .. }, Some(subject)) => subject.means(object, *key),
            _ => false,
        });
        removes && !was_made
    });
    failure.map(|it| failed_calls::chain(evidence, it.0)).unwrap_or_default()
}

/// The last thing that the process has learnt is that a child has ended badly.
fn failed_child(evidence: Evidence<'_>, end: usize) -> Option<usize> {
    let (trace, process) = (&evidence.record.trace, evidence.actor(end).process);
    let own = trace[..end].iter().rev().filter(|it| it.actor.process == process);
    let reaped = own.take_while(|it| it.access().is_none()).filter_map(|it| match it.fact()? {
        Fact::Reaps(child) => evidence.end_of(*child),
        _ => None,
    });
    let passes_it_on = |child: usize| trace[child].note() == trace[end].note();
    reaped.into_iter().find(|&child| match trace[child].note() {
        Some(Note::Exits { status: 1.. }) => {
            passes_it_on(child) || evidence.last_words(trace[child].actor.process).is_some()
        }
        note => matches!(note, Some(Note::Dies { .. })),
    })
}

/// What the process has read or received, if it has done nothing since but print.
fn last_value(evidence: Evidence<'_>, end: usize) -> Option<Link> {
    let (trace, process) = (&evidence.record.trace, evidence.actor(end).process);
    let is_leaving =
        |&it: &usize| matches!(trace[it].note(), Some(Note::Syscall("write" | "exit_group")));
    let last = evidence.steps_before(end, Some(process)).find(|it| !is_leaving(it))?;
    match trace[last].access() {
        Some(access) if access.is_on_data() && access.direction == Direction::Read => {
            Some(Link::LastRead { read: last, write: evidence.source_of(last) })
        }
        _ => own_messages(evidence).into_iter().find(|it| {
            matches!(*it, Link::OwnMessage { receiving, .. } if receiving > last && trace[receiving].actor.process == process)
        }),
    }
}
