//! A wait on a condition variable whose condition is not tested again.

use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::Direction;

/// The task has come back from such a wait, and has gone on without reading again what it had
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
