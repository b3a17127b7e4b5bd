//! Waits on condition variables, and the tests that they depend on.

use crate::checkers::sync::detect::lock_history::LockHistory;
use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::{Actor, TaskId};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::Direction;

/// No more reads of one test are looked at.
const MOST_READS: usize = 8;

/// Why a task still waits, by the variable that it has tested. `None` if its test was not seen, or
/// if the variable has changed and no signal has come for that.
pub fn unmet(evidence: Evidence<'_>, history: &LockHistory, task: TaskId) -> Option<Link> {
    let wait = history.with(LockVerb::Blocks).rfind(|it| it.actor.task == task)?.entry;
    let read = test_before(evidence, wait)?;
    let at = evidence.access(read).at;
    let mut writes = evidence.accesses().filter(|it| it.0 > read && it.1.at == at && it.1.changes);
    let Some((write, _)) = writes.next() else {
        return Some(Link::Tests { read, write: evidence.writes_before(read).next() });
    };
    if write < wait {
        return Some(Link::OutdatedTest { read, write });
    }
    let last = writes.next_back().map_or(evidence.access(write), |it| it.1);
    if last.value == evidence.access(read).value {
        return None;
    }
    wrong_waiter(evidence, history, wait)
}

/// The last signal has come during `wait`, and has woken a task that waits on another line.
fn wrong_waiter(evidence: Evidence<'_>, history: &LockHistory, wait: usize) -> Option<Link> {
    let signal = history.with(LockVerb::Signals).next_back().filter(|it| it.entry > wait)?;
    let place = |actor: Actor| evidence.site(actor).shown().first();
    let has_waited = |task: TaskId| {
        history.with(LockVerb::Blocks).any(|it| it.actor.task == task && it.entry < signal.entry)
    };
    let woken = history.with(LockVerb::Blocks).find(|it| {
        it.entry > signal.entry
            && it.actor.task != signal.actor.task
            && has_waited(it.actor.task)
            && place(it.actor) != place(evidence.actor(wait))
    })?;
    let link = Link::WrongWaiter { signal: signal.entry, woken: woken.entry, passed_over: wait };
    evidence.site(signal.actor).calls("pthread_cond_signal").then_some(link)
}

/// Of the reads in the `while` or `if` just before a wait, the one whose variable was written last.
fn test_before(evidence: Evidence<'_>, wait: usize) -> Option<usize> {
    let (trace, waiter) = (&evidence.record.trace, evidence.actor(wait));
    let place = |entry: usize| evidence.site(trace[entry].actor).place();
    let is_read = |entry: usize| {
        trace[entry].access().is_some_and(|it| it.is_on_data() && it.direction == Direction::Read)
    };
    let earlier = (0..wait).rev().filter(|&it| trace[it].actor.task == waiter.task);
    let section = earlier
        .skip_while(|&it| place(it) == place(wait) && !is_read(it))
        .take_while(|&it| trace[it].lock_event().is_none());
    let mut reads = section
        .filter(|&it| is_read(it))
        .filter(|&it| {
            evidence.site(trace[it].actor).mentions(|word| ["while", "if"].contains(&word))
        })
        .peekable();
    let line = place(*reads.peek()?);
    let last_write = |&read: &usize| {
        let at = evidence.access(read).at;
        evidence.accesses().rfind(|it| it.1.at == at && it.1.changes).map(|it| it.0)
    };
    reads.take_while(|&it| place(it) == line).take(MOST_READS).max_by_key(last_write)
}

/// The task has come back from a wait, and has gone on without reading again what it had
/// tested before the wait.
pub fn no_retest(evidence: Evidence<'_>, symptom: &Symptom, task: TaskId) -> Option<Link> {
    let trace = &evidence.record.trace;
    let own = || (0..trace.len()).filter(|&it| trace[it].actor.task == task);
    let is_read = |&it: &usize| {
        trace[it].access().is_some_and(|it| it.is_on_data() && it.direction == Direction::Read)
    };
    let is_return = |&it: &usize| {
        trace[it].lock_event().is_some_and(|it| it.verb == LockVerb::Takes)
            && evidence.site(trace[it].actor).primitive() == Primitive::Condition
    };
    let wait = own().rfind(is_return)?;
    let place = |entry: usize| evidence.site(trace[entry].actor).place();
    let is_untested = match own().take_while(|&it| it < wait).filter(is_read).last() {
        Some(test) => {
            let mut section = evidence
                .steps_after(wait, task)
                .take_while(|&it| trace[it].access().is_some_and(|it| it.is_on_data()));
            evidence.steps_after(wait, task).next().is_some()
                && !section.any(|it| place(it) == place(test))
        }
        // Its reads are not seen, but it has crashed before it has done anything more with a lock.
        None => {
            matches!(symptom, Symptom::Crash { actor, .. } if actor.task == task)
                && own().rfind(|&it| trace[it].lock_event().is_some()) == Some(wait)
        }
    };
    is_untested.then_some(Link::NoRetest { wait })
}
