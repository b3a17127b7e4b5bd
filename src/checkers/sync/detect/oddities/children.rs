//! Children that go on in their parent's code.

use std::collections::HashSet;

use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Failure;
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::model::trace::{Entry, Note};

const MOST_FORKS: usize = 8;

/// A child shares something in code of its own, and then forks where its parent does.
pub fn find(evidence: Evidence<'_>) -> Vec<Clue> {
    let trace = &evidence.record.trace;
    let is_by_a_child = |&entry: &usize| {
        matches!(trace[entry].note(), Some(Note::Starts(_)))
            && trace[entry].actor.process != ProcessId::FIRST
    };
    let lacks_exit = |&fork: &usize| {
        let child = evidence.actor(fork);
        let parent = evidence.lineage(child.process).nth(1);
        let of_parent = trace.iter().filter(|it| Some(it.actor.process) == parent);
        let of_parent = HashSet::<_>::from_iter(of_parent.map(|it| it.actor.site));
        let is_own_part = |it: &Entry| {
            it.actor.process == child.process
                && (it.access().is_some() || it.lock_event().is_some())
                && !of_parent.contains(&it.actor.site)
        };
        let has_lines = evidence.site(child).place().line.is_some();
        has_lines && of_parent.contains(&child.site) && trace[..fork].iter().any(is_own_part)
    };
    let forks = (0..trace.len()).filter(is_by_a_child).take(MOST_FORKS);
    forks.filter(lacks_exit).map(|fork| Clue::NoExit { fork }).collect()
}

/// After a failed `exec`, a child takes a step that its parent has taken since their `fork`.
pub fn runs_on(evidence: Evidence<'_>, exec: usize, failure: &Failure) -> Option<Clue> {
    let child = evidence.actor(exec);
    let fork = evidence.birth(child.process).filter(|_| failure.call == "execve")?;
    let parent = evidence.actor(fork);
    let of_parent = evidence.steps_after(fork, parent.task).map(|it| evidence.actor(it).site);
    let of_parent = HashSet::<_>::from_iter(of_parent.chain([parent.site]));
    let step = evidence.steps_after(exec, child.task).find(|&step| {
        let (actor, note) = (evidence.actor(step), evidence.record.trace[step].note());
        let site = evidence.site(actor);
        // With no lines, two callers of one routine are too easily taken for one.
        let is_telling = site.place().line.is_some() || site.calls("fork");
        let leaves =
            site.calls("exit") || matches!(note, Some(Note::Exits { .. } | Note::Dies { .. }));
        site.is_own && is_telling && !leaves && of_parent.contains(&actor.site)
    })?;
    Some(Clue::RunsOn { exec, step })
}
