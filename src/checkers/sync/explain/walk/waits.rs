//! Why a wait lasts: who should have ended it, and what has become of them.

use super::{conditions, ends, locks, messages, signals};
use crate::checkers::sync::detect::blocked::setup_of;
use crate::checkers::sync::detect::lock_history::{LockHistories, LockHistory};
use crate::checkers::sync::model::bug::Wait;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::{Actor, Lock, ProcessId};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::Awaited;

/// `all` are the waits of the run, and `wait` is the one to begin at.
pub fn walk(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    all: &[Wait],
    wait: &Wait,
) -> Vec<Link> {
    let actor = wait.waiter.actor;
    let mut chain = match (wait.waiter.awaited.lock(), &wait.waiter.awaited) {
        (Some(lock), _) => on_lock(evidence, histories, all, actor, lock),
        (None, Awaited::Signal) => signals::walk(evidence, actor),
        (None, awaited) => messages::walk(evidence, actor, awaited),
    };
    if chain.iter().all(Link::is_a_state) {
        chain.extend(ends::stray_child(evidence, actor));
    }
    chain
}

/// Goes from a lock to its holder, and on to the lock that the holder waits for.
pub fn on_lock(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    all: &[Wait],
    mut waiter: Actor,
    mut lock: Lock,
) -> Vec<Link> {
    let wait_of = |actor: Actor| all.iter().find(|it| it.waiter.actor.task == actor.task);
    // For each holder on the way: its taking, and its own wait.
    let mut holders: Vec<[usize; 2]> = Vec::new();
    let root = loop {
        if let Some(how) = wait_of(waiter).and_then(|it| it.unshared) {
            break vec![locks::not_shared(evidence, histories, waiter, lock, how)];
        }
        let damage = locks::damage(evidence, histories, waiter, lock);
        let Some(history) = histories.get(lock).filter(|_| damage.is_empty()) else { break damage };
        let Some(holder) =
            history.holder().filter(|_| evidence.site(waiter).primitive() != Primitive::Condition)
        else {
            break unposted(evidence, histories, all, waiter, (lock, history));
        };
        if let Some(start) = holders.iter().position(|it| it[0] == holder.entry) {
            return cycle(evidence, histories, &holders[start..]);
        }
        let (taking, outcome) = (holder.entry, evidence.end_or_wait_of(holder.actor));
        let held = Link::Held { taking, outcome };
        match (wait_of(holder.actor), outcome) {
            (Some(next), Some(outcome)) => match next.waiter.awaited.lock() {
                Some(awaited) => {
                    holders.push([taking, outcome]);
                    (waiter, lock) = (next.waiter.actor, awaited);
                }
                None => break [vec![held], walk(evidence, histories, all, next)].concat(),
            },
            (None, Some(end)) => break [vec![held], ends::before(evidence, end)].concat(),
            (_, None) => break vec![held],
        }
    };
    let held = holders.last().map(|&[taking, wait]| Link::Held { taking, outcome: Some(wait) });
    held.into_iter().chain(root).collect()
}

/// The holders wait for each other, or a single one for itself.
fn cycle(evidence: Evidence<'_>, histories: &LockHistories, holders: &[[usize; 2]]) -> Vec<Link> {
    let &[[taking, wait]] = holders else {
        let mut links = holders.to_vec();
        let first = (0..links.len()).min_by_key(|&it| evidence.actor(links[it][0]).task);
        links.rotate_left(first.unwrap_or(0));
        return vec![Link::CircularWait { links }];
    };
    let handling = evidence.handler_of(wait).filter(|&it| it > taking);
    let mut chain = vec![handling.map_or(Link::Held { taking, outcome: Some(wait) }, |handling| {
        Link::InHandler { taking, handling, wait }
    })];
    // If nobody has ever given it back, it may be a signal that another process owes.
    let lock = evidence.record.trace[taking].lock_event().and_then(|it| histories.get(it.lock));
    if handling.is_none() && lock.is_some_and(|it| !it.is_given_back()) {
        chain.extend(ends::early_end(evidence, taking, |_| true));
    }
    chain
}

/// Of a semaphore, a condition variable or a barrier that nobody holds.
fn unposted(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    all: &[Wait],
    waiter: Actor,
    (lock, history): (Lock, &LockHistory),
) -> Vec<Link> {
    let posts = Vec::from_iter(history.items().iter().filter(|it| it.is_post()));
    let (setting, takings) =
        (history.start().map(|it| it.0), history.with(LockVerb::Takes).count());
    let state = match evidence.site(waiter).primitive() {
        Primitive::Barrier => too_few(evidence, all, lock),
        Primitive::Condition if !evidence.record.sees_private_locks => None,
        Primitive::Semaphore | Primitive::Condition => {
            let posts = posts.iter().map(|it| it.entry).collect();
            let is_condition = evidence.site(waiter).primitive() == Primitive::Condition;
            let unmet = is_condition.then(|| conditions::unmet(evidence, history, waiter.task));
            unmet.flatten().or(Some(Link::Posts { waiter, lock, setting, posts, takings }))
        }
        _ => None,
    };
    // A process could have posted it if it has done so before, or if nobody has.
    let could_post =
        |process: ProcessId| posts.is_empty() || posts.iter().any(|it| it.actor.process == process);
    let mut further = ends::early_end(evidence, setting.unwrap_or(0), could_post);
    if further.is_empty() && posts.is_empty() && takings == 0 {
        let mut unheard = locks::unheard_posts(histories, waiter).map(|it| it.0);
        let of_the_ended = unheard.find(|it| evidence.end_of(it.actor.process).is_some());
        further.extend(of_the_ended.map(|it| Link::OtherPost { post: it.entry }));
    }
    state.into_iter().chain(further).collect()
}

fn too_few(evidence: Evidence<'_>, all: &[Wait], lock: Lock) -> Option<Link> {
    let waiters = Vec::from_iter(all.iter().filter(|it| it.waiter.awaited.lock() == Some(lock)));
    let Awaited::Word { value: count, .. } = waiters.first()?.waiter.awaited else { return None };
    let (setting, come) = (setup_of(evidence, lock), waiters.len());
    (come < count as usize).then_some(Link::TooFew { lock, setting, count, come })
}
