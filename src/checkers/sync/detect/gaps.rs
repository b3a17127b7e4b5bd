//! What a task was in the middle of when another's conflicting step came between.

use super::conflicts::{Object, Pair, operation};
use super::lock_history::{LockHistories, LockUse};
use crate::checkers::sync::model::clue::Gap;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::trace::Direction;

/// A process acts on what it has read within so many steps.
const STEPS_TO_ACT: usize = 8;

/// `pairs` decide a bug, and there is at least one.
pub fn find(evidence: Evidence<'_>, pairs: &[Pair]) -> Option<Gap> {
    let histories = LockHistories::of(evidence);
    match operation(evidence, pairs[0][0])? {
        (Object::Data(_), false) => unlocked_before_acting(evidence, &histories, pairs)
            .or_else(|| lost_update(evidence, pairs[0])),
        // What threads do under a lock is not seen, so their holds stand for it.
        (Object::Lock(Lock::Private { .. }), _) => {
            let any = |find: fn(Evidence<'_>, &LockHistories, Pair) -> Option<Gap>| {
                pairs.iter().find_map(|&pair| find(evidence, &histories, pair))
            };
            any(overtaken_waiter).or_else(|| any(two_holds))
        }
        _ => None,
    }
}

fn unlocked_before_acting(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    pairs: &[Pair],
) -> Option<Gap> {
    let [read, write] = pairs[0];
    let task = evidence.actor(read).task;
    let mut next = evidence.steps_after(read, task).take(STEPS_TO_ACT).filter(|&it| it > write);
    let act = next.find(|&it| {
        matches!(operation(evidence, it), Some((Object::Data(_), true)))
            || pairs.iter().any(|pair| pair[1] == it)
    })?;
    histories.all().filter(|it| it.1.is_lock()).find_map(|(_, history)| {
        history.holds(read).iter().find(|it| it.actor.task == task)?;
        let unlock = history
            .with(LockVerb::Gives)
            .find(|it| it.actor.task == task && (read..write).contains(&it.entry))?;
        if !is_in_wait(evidence, unlock) {
            return Some(Gap::BeforeActing { unlock: unlock.entry, act });
        }
        // A loop round a wait on a condition is how that is meant to be used.
        let site = |entry: usize| evidence.site(evidence.actor(entry));
        let is_tested_again = evidence.steps_after(unlock.entry, task).any(|it| {
            matches!(operation(evidence, it), Some((Object::Data(_), false)))
                && site(it).place() == site(read).place()
                && site(it).callee.is_none()
        });
        (!is_tested_again).then_some(Gap::InWait { wait: unlock.entry, act: Some(act) })
    })
}

/// The reader's next access to the variable is a plain write.
fn lost_update(evidence: Evidence<'_>, [read, write]: Pair) -> Option<Gap> {
    let (trace, at) = (&evidence.record.trace, evidence.access(read).at);
    let mut next = evidence.steps_after(read, evidence.actor(read).task).take(STEPS_TO_ACT);
    let overwrite = next.find(|&it| trace[it].access().is_some_and(|it| it.at == at))?;
    (overwrite > write && evidence.access(overwrite).direction == Direction::Write)
        .then_some(Gap::LostUpdate { overwrite })
}

/// It comes back from a wait on a condition, and crashes before it has let the lock go again.
fn overtaken_waiter(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    [_, waking]: Pair,
) -> Option<Gap> {
    let (trace, task) = (&evidence.record.trace, evidence.actor(waking).task);
    let history = histories.get(trace[waking].lock_event()?.lock)?;
    let last = history.items().iter().rfind(|it| it.actor.task == task)?;
    let has_crashed = matches!(evidence.record.ending, Ending::Crashed(it, _) if it.task == task);
    (last.entry == waking && is_in_wait(evidence, *last) && has_crashed)
        .then_some(Gap::InWait { wait: waking, act: None })
}

fn two_holds(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    [first, other]: Pair,
) -> Option<Gap> {
    let (actor, lock) = (evidence.actor(first), evidence.record.trace[first].lock_event()?.lock);
    let later = histories.get(lock).filter(|it| it.is_lock())?.items().iter();
    let mut own = later.filter(|it| it.actor.task == actor.task && it.entry > first);
    let unlock = *own.find(|it| it.verb == LockVerb::Gives)?;
    let taking = *own.find(|it| it.verb == LockVerb::Takes)?;
    // The next time round a loop is another piece of work.
    let is_same_work = evidence.site(taking.actor).place() != evidence.site(actor).place();
    (is_same_work && other < taking.entry && !is_in_wait(evidence, unlock))
        .then_some(Gap::BetweenHolds { unlock: unlock.entry, other, taking: taking.entry })
}

fn is_in_wait(evidence: Evidence<'_>, item: LockUse) -> bool {
    evidence.site(item.actor).primitive() == Primitive::Condition
}
