//! Children that go on in their parent's code.

use std::collections::{BTreeMap, HashSet};

use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::trace::{Entry, Note};

const MOST_EXECS: usize = 32;

/// The children that have gone on in their parent's code after a failed `exec`.
pub fn running_on(evidence: Evidence<'_>) -> Vec<Link> {
    // A search of the path fails for each folder, and only its last failure counts.
    let mut last_execs = BTreeMap::new();
    for (entry, actor, fact) in evidence.facts() {
        match fact {
            Fact::Fails(failure) if failure.call == "execve" => {
                _ = last_execs.insert(actor.process, entry)
            }
            Fact::Runs(_) => _ = last_execs.remove(&actor.process),
            _ => {}
        }
    }
    last_execs.into_values().take(MOST_EXECS).filter_map(|exec| runs_on(evidence, exec)).collect()
}

/// Whether this is a fork by a child that has shared something in code of its own, and has then
/// come to a fork that its parent makes too.
pub fn lacks_an_exit(evidence: Evidence<'_>, fork: usize) -> bool {
    let (trace, child) = (&evidence.record.trace, evidence.actor(fork));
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
}

/// After a failed `exec`, a child takes a step that its parent has taken since their `fork`.
fn runs_on(evidence: Evidence<'_>, exec: usize) -> Option<Link> {
    let child = evidence.actor(exec);
    let fork = evidence.birth(child.process)?;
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
    Some(Link::RunsOn { exec, step })
}
