//! The fixes that may end a wait for a lock or a semaphore.

use super::patched::same_lock;
use super::spans;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockUse};
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::fix::{Fix, Proposal, Span};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::trace::{Direction, Note};

/// No more takings of a lock are asked what else is taken while it is held.
const MOST_TAKINGS: usize = 500;

pub fn proposals(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    symptom: &Symptom,
    cause: &[Link],
) -> Vec<Proposal> {
    // A lock that is damaged, or whose user has given up, needs no other order of waits.
    let is_plain = |it: &Link| {
        it.is_a_state() && !matches!(it, Link::Ended { .. } if symptom.kind() != Kind::Orphan)
    };
    let is_all_plain = cause
        .iter()
        .all(|it| is_plain(it) || matches!(it, Link::Order(_) | Link::CircularWait { .. }));
    let is_in_every_run = !cause.iter().any(|it| matches!(it, Link::Order(_)));
    let mut fixes = Vec::new();
    for link in cause.iter().filter(|_| is_all_plain) {
        match *link {
            Link::CircularWait { ref links } => {
                let mut links = links.clone();
                // The task to change is the one that goes against the order of the locks in memory.
                links.sort_by_key(|&[taking, wait]| {
                    evidence.record.lock_at(taking) < evidence.record.lock_at(wait)
                });
                fixes.extend(links.iter().filter_map(|&it| taking_first(evidence, histories, it)));
            }
            Link::Held { taking, outcome: Some(outcome) } => {
                fixes.extend(releases(evidence, histories, taking, outcome))
            }
            // Its thread may have ended.
            Link::Held { taking, outcome: None } => {
                let lock =
                    evidence.record.lock_at(taking).filter(|&it| histories.can_be_patched(it));
                let held = lock.zip(spans::line(evidence, taking));
                fixes.extend(held.map(|(lock, line)| Fix::ReleaseAtExit { lock, line }));
            }
            Link::Posts { lock, setting: Some(setting), ref posts, takings: 0, .. }
                if is_in_every_run && posts.is_empty() =>
            {
                let is_zero = histories.get(lock).is_some_and(|it| it.first_value() == 0);
                let line = spans::line(evidence, setting).filter(|_| is_zero);
                fixes.extend(line.map(|line| Fix::FirstValue { lock, line, from: 0, to: 1 }));
            }
            _ => {}
        }
    }
    fixes.into_iter().map(|it| (it, None)).collect()
}

/// The new order of two locks, also where a run of the test has had the same mistake: with the same
/// two locks on other lines, or with the holder of the second waiting for a third.
pub fn widened(fix: &Fix, original: Evidence<'_>, evidence: Evidence<'_>) -> Option<Fix> {
    let Fix::TakeFirst { first, second, ref lines, only } = *fix else { return None };
    let (sets, sets_there) = (original.semaphore_sets(), evidence.semaphore_sets());
    let (there, histories) =
        ([first, second].map(|it| same_lock(it, &sets, &sets_there)), &LockHistories::of(evidence));
    let holder = histories.get(there[1]).and_then(|it| it.holder());
    let mirror = holder.and_then(|it| {
        taking_first(evidence, histories, [it.entry, evidence.wait_of(it.actor.task)?])
    });
    if let Some(Fix::TakeFirst { first: third, lines, only, .. }) = mirror
        && !there.contains(&third)
        && !histories.is_lock(third)
    {
        let first = same_lock(third, &sets_there, &sets);
        return Some(Fix::Both(Box::new([
            fix.clone(),
            Fix::TakeFirst { first, second, lines, only },
        ])));
    }
    let lines = Span::joined([lines.clone(), wrong_orders(evidence, histories, there)].concat());
    Some(Fix::TakeFirst { first, second, lines, only })
}

/// A first value of 1 ends any first wait. It is right only for a semaphore that is then posted.
pub fn makes_sense(fix: &Fix, original: Evidence<'_>, evidence: Evidence<'_>) -> bool {
    let Fix::FirstValue { lock, from: 0, .. } = *fix else { return true };
    let lock = same_lock(lock, &original.semaphore_sets(), &evidence.semaphore_sets());
    evidence
        .record
        .trace
        .iter()
        .filter_map(|it| it.lock_event())
        .any(|it| (it.lock, it.verb) == (lock, LockVerb::Gives))
}

/// `outcome` is the holder's end, or its wait for something else or for the same lock.
fn releases(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    taking: usize,
    outcome: usize,
) -> Vec<Fix> {
    let Some(lock) = evidence.record.lock_at(taking).filter(|&it| histories.can_be_patched(it))
    else {
        return Vec::new();
    };
    let (line, awaited) = (spans::line(evidence, outcome), evidence.record.lock_at(outcome));
    let fixes = match evidence.record.trace[outcome].note() {
        Some(Note::Exits { .. }) => {
            vec![spans::line(evidence, taking).map(|line| Fix::ReleaseAtExit { lock, line })]
        }
        Some(Note::Dies { .. }) => Vec::new(),
        _ if awaited == Some(lock) => vec![line.map(|line| Fix::ReleaseBefore { lock, line })],
        _ => vec![
            taking_first(evidence, histories, [taking, outcome]),
            line.map(|line| Fix::ReleaseDuring { lock, line }),
        ],
    };
    fixes.into_iter().flatten().collect()
}

/// The task takes what it waits for before the lock that it holds.
fn taking_first(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    [taking, wait]: [usize; 2],
) -> Option<Fix> {
    let (second, first) = (evidence.record.lock_at(taking)?, evidence.record.lock_at(wait)?);
    // A wait that depends on what was read under the lock cannot move before the lock.
    let uses_memory_between = evidence
        .steps_after(taking, evidence.actor(taking).task)
        .take_while(|&it| it < wait)
        .any(|it| {
            evidence.record.trace[it]
                .access()
                .is_some_and(|it| it.is_on_data() && it.direction == Direction::Read)
                && !histories.is_lock(first)
        });
    if !histories.can_be_patched(first)
        || uses_memory_between
        || is_conditional(evidence, [taking, wait])
    {
        return None;
    }
    let (actor, line) = (evidence.actor(taking), spans::line(evidence, taking)?);
    let takes_another_here =
        histories.all().filter(|it| it.0 != second).flat_map(|it| it.1.waits()).any(|it| {
            it.actor.task != actor.task
                && evidence.site(it.actor).places == evidence.site(actor).places
        });
    let lines =
        Span::joined([vec![line], wrong_orders(evidence, histories, [first, second])].concat());
    Some(Fix::TakeFirst { first, second, lines, only: takes_another_here.then_some(actor) })
}

/// The line of the wait tests a variable that the task has written since its taking.
fn is_conditional(evidence: Evidence<'_>, [taking, wait]: [usize; 2]) -> bool {
    let place = |entry: usize| evidence.site(evidence.actor(entry)).place();
    let between =
        evidence.steps_after(taking, evidence.actor(taking).task).take_while(|&it| it < wait);
    between
        .filter(|&it| evidence.record.trace[it].access().is_some_and(|it| it.is_on_data()))
        .any(|it| place(it) == place(wait) && evidence.writes_before(it).next() > Some(taking))
}

/// The lines on which a task takes `second`, and goes on to wait for `first` while it holds that.
fn wrong_orders(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    [first, second]: [Lock; 2],
) -> Vec<Span> {
    let (Some(first), Some(second)) = (histories.get(first), histories.get(second)) else {
        return Vec::new();
    };
    let takings = first.waits().take(MOST_TAKINGS).filter_map(|wait| {
        second.last_use(wait.actor.task, wait.entry).filter(|it| it.verb == LockVerb::Takes)
    });
    // A task that a test has held back has not got as far as its wait.
    let is_alone =
        |holder: &LockUse| first.holder().is_none_or(|it| it.actor.task != holder.actor.task);
    let held_back = second.holder().filter(|it| is_alone(it) && first.holder().is_some());
    takings.chain(held_back).filter_map(|it| spans::line(evidence, it.entry)).collect()
}
