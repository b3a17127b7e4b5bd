//! What sleeps have to do with the order of two steps.

use std::ops::Range;
use std::time::Duration;

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::trace::Note;

/// A busy machine delays a process by less than this all the time.
const NOTABLE: Duration = Duration::from_secs(1);

/// The sleep that a task has made just before `entry`, with nothing since but the taking of a lock.
pub fn sleep_before(evidence: Evidence<'_>, entry: usize) -> Option<usize> {
    let (trace, actor) = (&evidence.record.trace, evidence.actor(entry));
    let is_work = |&it: &usize| {
        let is_on_a_lock = trace[it].access().is_some_and(|it| !it.is_on_data())
            || matches!(trace[it].note(), Some(Note::Calls(_) | Note::Wakes));
        trace[it].actor.task == actor.task && trace[it].actor.site != actor.site && !is_on_a_lock
    };
    evidence
        .steps_before(entry, Some(actor.process))
        .find(is_work)
        .filter(|&it| evidence.is_sleep(it))
}

/// How late the task of `second` must be for `first` to come before it, if that is notable.
///
/// That is by how much the first task has slept longer, since the second was born or last woken.
pub fn lateness(evidence: Evidence<'_>, first: usize, second: usize) -> Option<Duration> {
    let (trace, late) = (&evidence.record.trace, evidence.actor(second).task);
    let own = || (0..second).filter(|&it| trace[it].actor.task == late);
    let blocked = own().rfind(|&it| trace[it].note() == Some(Note::Blocks));
    let since = own()
        .find(|&it| Some(it) > blocked && (blocked.is_none() || trace[it].note().is_some()))?;
    // A process that has yet to take its first step is late from its fork on.
    let is_new = blocked.is_none() && !evidence.record.threads.contains_key(&late);
    let since = evidence.birth(evidence.actor(second).process).filter(|_| is_new).unwrap_or(since);
    let lead = slept(evidence, evidence.actor(first).task, since..first);
    lead.checked_sub(slept(evidence, late, since..second)).filter(|&it| it >= NOTABLE)
}

fn slept(evidence: Evidence<'_>, task: TaskId, entries: Range<usize>) -> Duration {
    let sleeps = evidence.facts().filter(|it| entries.contains(&it.0) && it.1.task == task);
    let times =
        sleeps.filter_map(|it| if let Fact::Sleeps(time) = *it.2 { Some(time) } else { None });
    times.fold(Duration::ZERO, Duration::saturating_add)
}
