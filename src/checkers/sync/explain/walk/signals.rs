//! Why a wait for a signal lasts.

use nix::libc::SIGCHLD;

use super::ends;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, ProcessId};
use crate::checkers::sync::model::trace::Note;

const MOST_CHILDREN: usize = 16;

pub fn walk(evidence: Evidence<'_>, waiter: Actor) -> Vec<Link> {
    let link = unreaped(evidence, waiter).or_else(|| early_signal(evidence, waiter));
    link.map_or_else(|| ends::early_end(evidence, 0, |_| true), |it| vec![it])
}

/// The process reaps children in its handler of `SIGCHLD`, and some have ended without being reaped.
pub fn unreaped(evidence: Evidence<'_>, parent: Actor) -> Option<Link> {
    let own = evidence.record.trace.iter().filter(|it| it.actor.process == parent.process);
    let children =
        own.filter_map(|it| if let Note::Starts(child) = it.note()? { Some(child) } else { None });
    let left = children.filter(|&child| !evidence.facts().any(|it| *it.2 == Fact::Reaps(child)));
    let ends = Vec::from_iter(left.take(MOST_CHILDREN).filter_map(|child| evidence.end_of(child)));
    let handlings = handlings(evidence, parent.process, |signal| signal == SIGCHLD);
    let reaps_there = evidence.facts().any(|(entry, by, fact)| {
        matches!(fact, Fact::Reaps(_))
            && by.process == parent.process
            && evidence.handler_of(entry).is_some()
    });
    (!ends.is_empty() && !handlings.is_empty() && reaps_there).then_some(Link::Unreaped {
        parent,
        ends,
        handlings,
    })
}

fn early_signal(evidence: Evidence<'_>, waiter: Actor) -> Option<Link> {
    let (wait, handling) =
        (evidence.wait_of(waiter.task)?, *handlings(evidence, waiter.process, |_| true).last()?);
    // A signal that has ended an earlier wait for one was not early.
    let before = evidence.steps_before(handling, Some(waiter.process)).next();
    let was_waiting = before.is_some_and(|it| {
        evidence.record.trace[it].note() == Some(Note::Blocks)
            && evidence.site(evidence.actor(it)).callee == evidence.site(waiter).callee
    });
    (!was_waiting).then_some(Link::EarlySignal { handling, wait })
}

fn handlings(
    evidence: Evidence<'_>,
    process: ProcessId,
    is_it: impl Fn(i32) -> bool,
) -> Vec<usize> {
    let trace = &evidence.record.trace;
    let is_handling = |&it: &usize| {
        trace[it].actor.process == process
            && matches!(trace[it].note(), Some(Note::Handles { signal }) if is_it(signal))
    };
    (0..trace.len()).filter(is_handling).collect()
}
