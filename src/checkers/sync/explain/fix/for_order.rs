//! The fixes that may rule out the order that a bug needs.

use super::spans;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockUse};
use crate::checkers::sync::explain::conflicts::{ConflictObject, operation};
use crate::checkers::sync::model::cause::{CriticalPair, Link, NeededOrder};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::fix::{Anchor, Fix, NewSemaphore, Proposal, Span};
use crate::checkers::sync::model::library::Primitive;

pub fn proposals(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    cause: &[Link],
) -> Vec<Proposal> {
    let [Link::Order(order), rest @ ..] = cause else { return Vec::new() };
    // Another mistake has its own help, and to force an order would only hide it.
    if !rest.iter().all(Link::is_a_state) {
        return Vec::new();
    }
    let pairs = order.pairs.iter().filter_map(|it| Some([it.first, it.second?]));
    let mut all = Vec::new();
    for [first, second] in pairs {
        all.extend(keeping_the_lock(evidence, histories, order, first, second));
        all.extend(keeping_the_lock(evidence, histories, order, second, first));
    }
    all.extend(locking_both(evidence, order).map(|it| (it, None)));
    if let [pair] = order.pairs[..] {
        all.extend(forcing_the_order(evidence, histories, pair).into_iter().map(|it| (it, None)));
    }
    all
}

/// The task of `own` has released a lock and taken it again, and `other` has come in between.
fn keeping_the_lock(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    order: &NeededOrder,
    own: usize,
    other: usize,
) -> Vec<Proposal> {
    let task = evidence.actor(own).task;
    let steps = Link::Order(order.clone()).steps();
    let steps = Vec::from_iter(steps.into_iter().filter(|&it| evidence.actor(it).task == task));
    let keeping = |held: LockUse| {
        let history = histories.get(held.lock).filter(|_| histories.can_be_patched(held.lock))?;
        let uses = |verb: LockVerb| history.with(verb).filter(move |it| it.actor.task == task);
        // The gap reaches from the first of the task's steps in the cause to the last.
        let [start, end] =
            [steps.iter().min(), steps.iter().max()].map(|it| it.copied().unwrap_or(own));
        let unlock = uses(LockVerb::Gives).find(|it| (start..other).contains(&it.entry));
        let unlock = unlock.or_else(|| uses(LockVerb::Gives).rfind(|it| it.entry < other))?;
        let taking = uses(LockVerb::Takes).rfind(|it| (other..=end).contains(&it.entry));
        let taking = taking.or_else(|| uses(LockVerb::Takes).find(|it| it.entry > other))?;
        if evidence.site(unlock.actor).primitive() == Primitive::Condition {
            return None;
        }
        let gap = spans::between(evidence, unlock.entry, taking.entry)?;
        let release = uses(LockVerb::Gives)
            .find(|it| it.entry > taking.entry)
            .map_or(usize::MAX, |it| it.entry);
        let mut second_section =
            evidence.steps_after(taking.entry, task).take_while(|&it| it < release);
        let write = second_section
            .find(|&it| matches!(operation(evidence, it), Some((ConflictObject::Data(_), true))));
        let whole = spans::between(
            evidence,
            start.min(unlock.entry),
            end.max(write.unwrap_or(taking.entry)),
        );
        let whole = whole.filter(|it| it.includes(&gap)).unwrap_or(gap.clone());
        let link = Link::TwoSections { unlock: unlock.entry, taking: taking.entry, write };
        Some((Fix::KeepLock { lock: held.lock, gap, whole }, Some(link)))
    };
    histories.held_by(task, own + 1).into_iter().filter_map(keeping).collect()
}

/// One task has two steps in the cause, with another's in between and no lock to keep that out.
fn locking_both(evidence: Evidence<'_>, order: &NeededOrder) -> Option<Fix> {
    let mut steps = Link::Order(order.clone()).steps();
    steps.retain(|&it| matches!(operation(evidence, it), Some((ConflictObject::Data(_), _))));
    steps.sort_unstable();
    let task = evidence.actor(*steps.first()?).task;
    let (own, others): (Vec<usize>, Vec<usize>) =
        steps.iter().partition(|&&it| evidence.actor(it).task == task);
    let [first, .., last] = own[..] else { return None };
    let mut spans = spans::covering(evidence, &others)?;
    spans.push(spans::between(evidence, first, last)?);
    Some(Fix::Protect { lock: None, spans: Span::joined(spans) })
}

/// The first step waits for the second. That suits only steps that are each made once.
fn forcing_the_order(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    pair: CriticalPair,
) -> Vec<Fix> {
    let (waiter, poster) = (evidence.actor(pair.first), pair.second_actor);
    let is_on_a_signal = matches!(operation(evidence, pair.first), Some((ConflictObject::Lock(lock), _)) if !histories.is_lock(lock));
    let is_repeated = evidence
        .steps_before(pair.first, Some(waiter.process))
        .filter(|&it| evidence.actor(it) == waiter)
        .count()
        > 1;
    // It must not wait with a lock in hand that the other needs.
    let start = histories
        .held_by(waiter.task, pair.first)
        .iter()
        .map(|it| it.entry)
        .min()
        .unwrap_or(pair.first);
    let (Some(before), Some(after)) =
        (spans::line(evidence, start), Span::at(evidence.site(poster)))
    else {
        return Vec::new();
    };
    if is_on_a_signal || is_repeated || before == after {
        return Vec::new();
    }
    let wait_before = spans::anchor(evidence, start, before);
    let post_after = match pair.second {
        Some(second) => spans::anchor(evidence, second, after),
        None => Anchor { span: after, is_a_loop: false },
    };
    let are_threads = waiter.process == poster.process;
    let is_parent = match are_threads {
        true => !evidence.record.threads.contains_key(&waiter.task),
        false => evidence.lineage(poster.process).nth(1) == Some(waiter.process),
    };
    let is_a_read = matches!(
        operation(evidence, pair.first),
        Some(
            (ConflictObject::Data(_), false) | (ConflictObject::Names | ConflictObject::Lock(_), _)
        )
    );
    let joining = (is_parent && is_a_read).then(|| Fix::WaitForChildren {
        parent: waiter,
        before: Some(wait_before.clone()),
        are_threads,
    });
    joining
        .into_iter()
        .chain([Fix::NewSemaphores(vec![NewSemaphore { first_value: 0, post_after, wait_before }])])
        .collect()
}
