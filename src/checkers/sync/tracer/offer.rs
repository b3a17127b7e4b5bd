//! What can happen next in a run that is at rest, and whether it is over.

use std::time::Instant;

use super::livelock;
use super::marking::conditions::Woken;
use super::marking::gates;
use super::plan::Plan;
use super::state::current::Current;
use super::state::journal::AbortReason;
use super::state::machine::Machine;
use super::state::tasks::task::{Next, State, Task};
use super::stepping::waking;
use super::syscall::dispatch::Syscalls;
use super::time;
use crate::checkers::sync::model::footprint::{EnablingCondition, Footprint, Object, Preview};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::record::{Caveat, Ending};
use crate::checkers::sync::model::step::{Action, Enabled, Operation, Readiness, Step};
use crate::checkers::sync::model::trace::AccessKind;
use crate::support::error::Error;
use crate::support::os::signals;

const MOST_PROCESSES: usize = 256;
const MOST_THREADS: usize = 1024;
/// These two bound the memory that a run takes. Beyond them it is cut.
const MOST_BIRTHS: usize = 2000;
const MOST_ENTRIES: usize = 700_000;

pub fn enabled(machine: &mut Machine, syscalls: &Syscalls, latest: Footprint) -> Enabled {
    let tasks = &machine.tasks;
    let (is_any_busy, mut withholds_a_sleep) = (tasks.all().any(Task::is_busy), false);
    let (limit, timeout) =
        (time::latest_early_wake(machine, is_any_busy), time::latest_early_wake(machine, false));
    // A jump of the clock would spoil a deadline that is being worked out.
    let is_timing = is_any_busy && tasks.all().any(Task::is_timing);
    let step = |(id, task): (TaskId, &Task)| {
        let (operation, readiness) = match task.state() {
            State::Ready(next) => (operation(machine, syscalls, id, next), Readiness::Busy),
            State::Asleep if time::may_wake(machine, task, limit) => {
                let must_wait = is_timing && !time::may_wake(machine, task, machine.clock.now());
                (
                    Operation::private(Action::EndSleep),
                    if must_wait { Readiness::Dozing } else { Readiness::Sleeping },
                )
            }
            State::Asleep if task.sleeps_until_step().is_none() => {
                withholds_a_sleep |= time::may_wake(machine, task, timeout);
                return None;
            }
            _ => return None,
        };
        let is_polling = task.looping().is_polling() && readiness != Readiness::Dozing;
        let readiness = if is_polling { Readiness::Polling } else { readiness };
        Some(Step { task: id, readiness, operation, preview: Preview::default() })
    };
    let mut steps = Vec::from_iter(tasks.iter().filter_map(step));
    steps.iter_mut().for_each(|it| {
        it.preview = preview(&mut machine.as_task(it.task), syscalls).unwrap_or_default()
    });
    Enabled {
        steps,
        waiters: waking::rivals(machine),
        living: machine.tasks.living_processes(),
        time: time::outlook(machine),
        ties: time::ties(machine),
        livelock: livelock::find(machine),
        is_concurrent: machine.tasks.births() > 1,
        latest,
        withholds_a_sleep,
    }
}

/// `None` unless the run is part of a search.
fn preview(current: &mut Current<'_>, syscalls: &Syscalls) -> Option<Preview> {
    let id = current.id;
    let is_disturbed = current.footprints()?.is_disturbed(id);
    let woken = Woken::of(current).filter(|_| !is_disturbed);
    let gate = match current.task().state() {
        _ if is_disturbed => None,
        State::Ready(Next::Access { .. } | Next::Call) => gates::gate(current),
        State::Ready(Next::Syscall) => syscalls.gate(current),
        State::Asleep if current.task().sleeps_until_step().is_some() => {
            Some(EnablingCondition { object: Object::Clock, is_open: false, need: None })
        }
        _ => woken.map(Woken::gate),
    };
    // A sleep has the place of the call that has begun it.
    let ((place, subject), is_asleep) = (
        current.task().look(),
        !current.task().is_ready()
            || matches!(current.task().state(), State::Ready(Next::Return(_))),
    );
    let footprints = current.footprints()?;
    gate.into_iter().for_each(|it| footprints.note_awaited(id, it.object));
    let look = place ^ subject.rotate_left(17) ^ u64::from(is_asleep);
    Some(Preview {
        gate,
        look,
        fingerprint: footprints.fingerprint(id),
        is_disturbed,
        is_inner: woken.is_some_and(Woken::is_inner) || footprints.has_false_start(id),
    })
}

fn operation(machine: &Machine, syscalls: &Syscalls, id: TaskId, next: Next) -> Operation {
    match next {
        Next::Run(_) => Operation::private(Action::RunOn),
        Next::Access { at, writes, .. } => {
            let kind = machine.site(id).kind;
            // A primitive begins with a look, and goes on to write in the same step.
            let writes = writes || kind == AccessKind::Primitive;
            Operation { action: Action::Access(kind), object: Object::Byte(at), writes }
        }
        Next::Syscall => syscalls.operation(id),
        Next::Call => Operation { action: Action::Call, object: Object::Everything, writes: true },
        Next::Respin | Next::Return(_) | Next::BreakOff | Next::FinishSyscall => {
            Operation::private(Action::Return)
        }
    }
}

/// `None` while the run goes on.
pub fn ending(
    machine: &mut Machine,
    plan: &Plan<'_>,
    is_stuck: bool,
) -> Result<Option<Ending>, Error> {
    signals::check_quit()?;
    let limits = &plan.limits;
    if let Some(AbortReason::Crash(actor, _)) = machine.journal.abort_reason()
        && (plan.is_crash_ignored)(&machine.program()[actor.site])
    {
        machine.journal.forgive_crash();
    }
    let (tasks, refuse) = (&machine.tasks, |message: &str| Err(Error::Failed(message.to_owned())));
    if tasks.count() > MOST_PROCESSES && tasks.living_processes().len() > MOST_PROCESSES {
        return refuse(
            "the program has more than 256 processes at once; give it a smaller size, or look for a fork in a loop that the children run too",
        );
    }
    if tasks.count() > MOST_THREADS {
        return refuse("the program has more than 1024 threads at once; give it a smaller size");
    }
    let may_last = is_stuck || tasks.births() == 1;
    let is_too_big =
        machine.journal.next_entry() > MOST_ENTRIES || tasks.processes_born() > MOST_BIRTHS;
    let is_too_long =
        is_too_big || Instant::now() > if may_last { limits.last_moment } else { limits.time };
    if is_too_big {
        machine.journal.add_caveat(Caveat::TooBig);
    }
    match machine.journal.abort_reason() {
        Some(AbortReason::Not64Bit) => refuse("the program is a 32-bit one; build it without -m32"),
        Some(AbortReason::UnknownInstruction(site)) => refuse(&format!(
            "cannot follow the instruction that touches shared memory at {}; build the program without -march or -mcpu, and use <stdatomic.h> in place of assembly",
            machine.program()[site].place()
        )),
        Some(AbortReason::Refusal(cause)) => Err(Error::system(
            "control the program",
            cause,
            "run this where all of ptrace and process_vm_readv are allowed, as they are not in gVisor or on a program that changes its user",
        )),
        Some(AbortReason::Rival(_)) => Ok(Some(Ending::StoppedEarly)),
        Some(AbortReason::Crash(actor, signal)) => Ok(Some(Ending::Crashed(actor, signal))),
        None if tasks.count() == 0 => Ok(Some(Ending::Finished)),
        None => Ok(is_too_long.then_some(Ending::StoppedEarly)),
    }
}
