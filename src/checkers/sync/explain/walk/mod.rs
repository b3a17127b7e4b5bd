//! The walk back from a bug's last step, through the objects, values and processes that it used or
//! waited for. Nothing that the walk does not reach can be part of a cause.
//!
//! Each function gives a chain of links: first what is nearest to the bug, and last its root.

pub mod conditions;
mod crashes;
mod ends;
mod locks;
mod loops;
mod messages;
mod own_messages;
pub mod races;
mod signals;
#[cfg(test)]
mod tests;
mod waits;

use std::cmp::Reverse;

use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::{ProcessId, TaskId};

/// No more waits or loops of one run are followed.
const MOST_STARTS: usize = 16;

/// Where several tasks are stuck, the walk begins at those of `involved`, if there are any.
pub fn chain(evidence: Evidence<'_>, symptom: &Symptom, involved: &[TaskId]) -> Vec<Link> {
    let histories = &LockHistories::of(evidence);
    match symptom {
        Symptom::Races(found) => races::walk(evidence, histories, found[0]),
        Symptom::Blocked { .. } | Symptom::Hang { .. } => {
            stuck(evidence, histories, symptom, involved)
        }
        &Symptom::Crash { actor, signal } => crashes::walk(evidence, actor, signal),
        &Symptom::Failure { end, .. } => ends::before(evidence, end),
        Symptom::Leak(leftovers) => ends::failed_removal(evidence, leftovers),
        Symptom::Warning(_, links) => links.clone(),
        Symptom::DoubledOutput(_)
        | Symptom::Output { .. }
        | Symptom::WrongResult(_)
        | Symptom::Endless => Vec::new(),
    }
}

/// The chain that leads to a mistake, if one does. Otherwise each tells why one task is stuck.
fn stuck(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    symptom: &Symptom,
    involved: &[TaskId],
) -> Vec<Link> {
    let (all, mut culprits) = (symptom.waits(), symptom.culprits());
    if let Symptom::Hang { .. } = symptom {
        culprits.extend(all.iter().filter(|it| !it.is_for_child()).map(|it| it.waiter.actor));
    }
    let chains = culprits.into_iter().take(MOST_STARTS).map(|actor| {
        let chain = match all.iter().find(|it| it.waiter.actor == actor) {
            Some(wait) => waits::walk(evidence, histories, all, wait),
            None => loops::walk(evidence, histories, all, actor),
        };
        (involved.iter().position(|&it| it == actor.task), chain)
    });
    let mut chains = Vec::from_iter(chains.filter(|it| !it.1.is_empty()));
    chains.sort_by_key(|(rank, chain)| (rank.is_none(), *rank, Reverse(chain.len())));
    let mistake = chains.iter().find(|it| !it.1.iter().all(Link::is_a_state));
    if let Some((_, chain)) = mistake.or(chains.first().filter(|it| it.0.is_some())) {
        return chain.clone();
    }
    // A parent that only idles has no part in the waits of its children.
    if chains.iter().any(|it| !matches!(it.1[0], Link::PrivateLoop { .. })) {
        chains.retain(|it| !matches!(it.1[0], Link::PrivateLoop { .. }));
    }
    let mut links = Vec::new();
    for link in chains.into_iter().flat_map(|it| it.1) {
        if !links.iter().any(|known| is_about_the_same(known, &link)) {
            links.push(link);
        }
    }
    let orphaning = evidence.end_of(ProcessId::FIRST).map(|end| Link::Ended { end });
    links.truncate(if orphaning.is_some() { 2 } else { 3 });
    links.extend(orphaning.filter(|it| !links.contains(it)));
    links
}

fn is_about_the_same(first: &Link, second: &Link) -> bool {
    match (first, second) {
        (Link::Posts { lock, .. }, Link::Posts { lock: other, .. }) => lock == other,
        (Link::Polls { write, .. }, Link::Polls { write: other, .. }) => write == other,
        (Link::PrivateLoop { .. }, Link::PrivateLoop { .. }) => true,
        _ => first == second,
    }
}
