//! The bugs in which nobody gets any further: deadlocks, orphans and hangs.

use super::lock_history::LockHistories;
use super::waits::unshared;
use crate::checkers::sync::model::bug::{Symptom, Wait};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::record::Waiter;

/// A deadlock, or if the first process has ended, an orphan.
pub fn blocked(evidence: Evidence<'_>, waiters: &[Waiter]) -> Symptom {
    Symptom::Blocked {
        is_orphan: evidence.record.status.is_some(),
        waits: waits(evidence, waiters),
    }
}

pub fn hang(evidence: Evidence<'_>, loopers: &[Actor], waiters: &[Waiter]) -> Symptom {
    Symptom::Hang { loopers: loopers.to_vec(), waits: waits(evidence, waiters) }
}

fn waits(evidence: Evidence<'_>, waiters: &[Waiter]) -> Vec<Wait> {
    let histories = LockHistories::of(evidence);
    let wait = |waiter: &Waiter| {
        let history = waiter.awaited.lock().and_then(|lock| histories.get(lock));
        let taker = history.and_then(|it| it.with(LockVerb::Takes).next_back()).map(|it| it.actor);
        Wait { waiter: waiter.clone(), unshared: unshared(evidence, &histories, waiter), taker }
    };
    let mut waits = Vec::from_iter(waiters.iter().map(wait));
    waits.sort_by_key(Wait::is_for_child);
    waits
}
