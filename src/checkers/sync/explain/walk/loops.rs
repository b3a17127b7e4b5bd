//! Why a loop never ends: what it looks at, and why that stays as it is.

use super::{ends, locks, signals, waits};
use crate::checkers::sync::detect::failed_calls;
use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::model::bug::Wait;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Passage};
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::trace::{Direction, Note};

/// One round of a loop has no more entries.
const ROUND: usize = 40;

pub fn walk(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    all: &[Wait],
    looper: Actor,
) -> Vec<Link> {
    let trace = &evidence.record.trace;
    let round =
        (0..trace.len()).rev().filter(|&it| trace[it].actor.task == looper.task).take(ROUND);
    let round = Vec::from_iter(round.take_while(|&it| trace[it].note() != Some(Note::Spins)));
    let accesses = Vec::from_iter(round.iter().filter_map(|&it| Some((it, trace[it].access()?))));
    let is_closed = |&it: &usize| {
        matches!(
            trace[it].fact(),
            Some(
                Fact::GetsHangUp | Fact::Passes { passage: Passage::Receives { bytes: 0, .. }, .. }
            )
        )
    };
    let data = accesses.iter().filter(|it| it.1.is_on_data());
    if let Some(step) = round.iter().copied().find(is_closed) {
        vec![Link::Closed { step }]
    } else if let Some(&(read, _)) = data.min_by_key(|it| it.1.direction == Direction::Write) {
        variable(evidence, read)
    } else if let Some(at) = accesses.iter().map(|it| it.1.at).min() {
        waits::on_lock(evidence, histories, all, looper, Lock::Word(at))
    } else if let Some(&failure) = round.iter().find(|&&it| evidence.failure(it).is_some()) {
        failed_calls::chain(evidence, failure)
    } else {
        let asks_the_kernel =
            round.iter().any(|&it| evidence.is_step(it) && !evidence.is_sleep(it));
        let private = (!asks_the_kernel).then_some(Link::PrivateLoop { looper });
        signals::unreaped(evidence, looper).or(private).into_iter().collect()
    }
}

/// The last write to the variable that the loop reads, and what has become of its writer.
fn variable(evidence: Evidence<'_>, read: usize) -> Vec<Link> {
    let (at, looper) = (evidence.access(read).at, evidence.actor(read));
    // A spin lock writes the word again in each round.
    let is_elsewhere = |it: &usize| evidence.actor(*it).site != looper.site;
    let write = evidence.writes_before(read).find(is_elsewhere);
    let further = match locks::twins(evidence, at.memory) {
        Some(twins) => vec![twins],
        None => ends::early_end(evidence, write.unwrap_or(0), |_| true),
    };
    [vec![Link::Polls { read, write }], further].concat()
}
