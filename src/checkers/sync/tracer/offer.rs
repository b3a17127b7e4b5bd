//! What can happen next in a run that is at rest, and whether it is over.

use std::time::Instant;

use super::effects::conditions::Woken;
use super::effects::locks;
use super::livelock;
use super::plan::Plan;
use super::state::current::Current;
use super::state::journal::AbortReason;
use super::state::machine::Machine;
use super::state::tasks::task::{Next, State, Task};
use super::stepping::spurious;
use super::stepping::waking;
use super::syscall::dispatch::Syscalls;
use super::time;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::footprint::{EnablingCondition, Footprint, Preview};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::record::{Caveat, Ending};
use crate::checkers::sync::model::step::{Action, Enabled, Readiness, Step};
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::support::error::Error;
use crate::support::os::signals;

const MOST_PROCESSES: usize = 256;
const MOST_THREADS: usize = 1024;
/// These two bound the memory that a run takes. Beyond them it is stopped early.
const MOST_BIRTHS: usize = 2000;
/// A program that writes without end must not fill the disk that other checks use too.
const MOST_WRITTEN: u64 = 1 << 30;
const MOST_ENTRIES: usize = 700_000;

pub fn enabled(machine: &mut Machine, syscalls: &Syscalls, latest: Footprint) -> Enabled {
    let tasks = &machine.tasks;
    let (is_any_busy, mut withholds_a_sleep) = (tasks.all().any(Task::is_busy), false);
    let (limit, timeout) =
        (time::latest_early_wake(machine, is_any_busy), time::latest_early_wake(machine, false));
    let step = |(id, task): (TaskId, &Task)| {
        let action = match task.state() {
            State::Ready(next) => action(machine, syscalls, id, next),
            State::Asleep => Action::EndSleep,
            _ if task.may_expire() => Action::TimeOut,
            _ => return None,
        };
        if !task.is_ready() && !time::may_wake(machine, task, limit) {
            let is_short = task.sleeps_until_step().is_none();
            withholds_a_sleep |= is_short && time::may_wake(machine, task, timeout);
            return None;
        }
        let readiness = match task.is_ready() {
            _ if task.looping().is_polling() => Readiness::Polling,
            true => Readiness::Busy,
            false => Readiness::Sleeping,
        };
        Some(Step { task: id, readiness, action, preview: Preview::default() })
    };
    let mut steps = Vec::from_iter(tasks.iter().filter_map(step));
    steps.iter_mut().for_each(|it| {
        it.preview = preview(&mut machine.as_task(it.task), syscalls).unwrap_or_default()
    });
    Enabled {
        steps,
        waiters: waking::candidates(machine),
        living: machine.tasks.living_processes(),
        time: time::outlook(machine),
        ties: time::ties(machine),
        may_wake_spuriously: spurious::candidates(machine),
        livelock: livelock::find(machine),
        is_concurrent: machine.tasks.births() > 1,
        latest,
        withholds_a_sleep,
    }
}

/// `None` unless the run is part of a search.
fn preview(current: &mut Current<'_>, syscalls: &Syscalls) -> Option<Preview> {
    let id = current.id;
    let has_signal = current.footprints()?.has_signal(id);
    let woken = Woken::of(current).filter(|_| !has_signal);
    let condition = match current.task().state() {
        _ if has_signal => None,
        State::Ready(Next::Access { .. } | Next::Call) => locks::condition(current),
        State::Ready(Next::Syscall) => syscalls.condition(current),
        State::Asleep if current.task().sleeps_until_step().is_some() => {
            Some(EnablingCondition { object: Object::Clock, is_met: false, need: None })
        }
        _ => woken.map(Woken::condition),
    };
    // A wait has the place of the call that has begun it.
    let (place, subject) = current.task().position();
    let is_waiting =
        !matches!(current.task().state(), State::Ready(next) if !matches!(next, Next::Return(_)));
    let footprints = current.footprints()?;
    condition.into_iter().for_each(|it| footprints.note_awaited(id, it.object));
    Some(Preview {
        condition,
        position: place ^ subject.rotate_left(17) ^ u64::from(is_waiting),
        fingerprint: footprints.fingerprint(id),
        has_signal,
        is_inner: woken.is_some_and(Woken::is_inner),
    })
}

fn action(machine: &Machine, syscalls: &Syscalls, id: TaskId, next: Next) -> Action {
    match next {
        Next::Run(_) | Next::InnerAccess(_) => Action::RunOn,
        Next::Access { .. } => Action::Access(machine.site(id).kind),
        Next::Syscall => Action::Syscall(syscalls.name(id)),
        Next::Call => Action::Call,
        Next::Respin | Next::Return(_) | Next::BreakOff | Next::FinishSyscall => Action::Return,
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
    let is_crowded = tasks.count() > MOST_THREADS
        || (tasks.count() > MOST_PROCESSES && tasks.living_processes().len() > MOST_PROCESSES);
    let may_last = is_stuck || tasks.births() == 1;
    let is_too_big = machine.journal.next_entry() > MOST_ENTRIES
        || tasks.processes_born() > MOST_BIRTHS
        || machine.files().written() > MOST_WRITTEN;
    let is_too_long = is_crowded
        || is_too_big
        || Instant::now() > if may_last { limits.last_moment } else { limits.time };
    if is_crowded {
        machine.journal.add_caveat(Caveat::TooManyAtOnce);
    } else if is_too_big {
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
        Some(AbortReason::Failed(error)) => Err(error),
        Some(AbortReason::Restart) => Ok(Some(Ending::StoppedEarly)),
        Some(AbortReason::Crash(actor, signal)) => Ok(Some(Ending::Crashed(actor, signal))),
        None if tasks.count() == 0 => Ok(Some(Ending::Finished)),
        None => Ok(is_too_long.then_some(Ending::StoppedEarly)),
    }
}
