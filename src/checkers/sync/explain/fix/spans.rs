//! From steps of a run to the lines that a fix names.

use std::collections::{BTreeMap, HashSet};

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fix::{Anchor, Span};
use crate::checkers::sync::model::ids::{SiteId, TaskId};
use crate::checkers::sync::model::trace::{Direction, Note};

pub fn line(evidence: Evidence<'_>, entry: usize) -> Option<Span> {
    between(evidence, entry, entry)
}

pub fn between(evidence: Evidence<'_>, from: usize, to: usize) -> Option<Span> {
    Span::between(evidence.site(evidence.actor(from)), evidence.site(evidence.actor(to)))
}

/// The lines of these accesses, from any earlier read of the same variable on. Two steps are in one
/// span if a task makes them with no wait, post or fork in between, nor a sleep unless that follows
/// a read, whose value may still be in use. `None` if an access has no line.
pub fn covering(evidence: Evidence<'_>, accesses: &[usize]) -> Option<Vec<Span>> {
    let sites = HashSet::<_>::from_iter(accesses.iter().map(|&it| evidence.actor(it).site));
    let mut spans = Option::<Vec<Span>>::from_iter(accesses.iter().map(|&it| line(evidence, it)))?;
    let variables = HashSet::<_>::from_iter(accesses.iter().map(|&it| evidence.access(it).at));
    let (mut latest, mut joined) = (BTreeMap::<TaskId, usize>::new(), HashSet::new());
    for (index, entry) in evidence.record.trace.iter().enumerate() {
        let (task, site) = (entry.actor.task, entry.actor.site);
        if sites.contains(&site) && entry.access().is_some() {
            let before = latest
                .insert(task, index)
                .filter(|&it| joined.insert((evidence.actor(it).site, site)));
            spans.extend(before.and_then(|it| between(evidence, it, index)));
        } else if entry
            .access()
            .is_some_and(|it| it.direction == Direction::Read && variables.contains(&it.at))
        {
            latest.entry(task).or_insert(index);
        } else if evidence.is_sleep(index) {
            latest.retain(|&it, &mut last| {
                it != task || evidence.access(last).direction == Direction::Read
            });
        } else if entry.lock_event().is_some()
            || matches!(
                entry.note(),
                Some(Note::Starts(_) | Note::Blocks | Note::Wakes | Note::Syscall("wait4"))
            )
        {
            latest.remove(&task);
        }
    }
    Some(outermost(evidence, &sites, Span::joined(spans)))
}

/// The span with whether the task of `entry` goes round a loop without a step outside it.
pub fn anchor(evidence: Evidence<'_>, entry: usize, span: Span) -> Anchor {
    let actor = evidence.actor(entry);
    let is_within = |&it: &usize| span.contains(evidence.site(evidence.actor(it)));
    let earlier = evidence
        .steps_before(entry, Some(actor.process))
        .filter(|&it| evidence.actor(it).task == actor.task);
    let mut stay = earlier
        .take_while(is_within)
        .chain(evidence.steps_after(entry, actor.task).take_while(is_within));
    let is_a_loop =
        !evidence.site(actor).is_in_library && stay.any(|it| evidence.actor(it) == actor);
    Anchor { span, is_a_loop }
}

/// Leaves out a span that is only reached from within another, where its lock would be taken twice.
fn outermost(evidence: Evidence<'_>, sites: &HashSet<SiteId>, spans: Vec<Span>) -> Vec<Span> {
    let is_needed = |span: &&Span| {
        let mut own = sites.iter().map(|&it| &evidence.program[it]).filter(|it| span.contains(it));
        own.any(|site| {
            let depth = |it: &Span| site.places.iter().rposition(|place| it.has(place));
            spans.iter().all(|other| depth(other) <= depth(span))
        })
    };
    spans.iter().filter(is_needed).cloned().collect()
}
