//! When nobody can get anywhere: can time help, and if not, how does the run end?

use std::time::{Duration, Instant};

use super::state::machine::Machine;
use super::state::signals::Dirty;
use super::state::tasks::task::{State, Task};
use super::syscall::dispatch::Syscalls;
use super::time;
use crate::checkers::sync::model::record::{Awaited, Ending, Waiter};
use crate::checkers::sync::model::step::{Choice, Enabled, Livelock, Outlook};
use crate::support::os::clock::nap;

/// How long the world outside the run gets to end a wait that may be for it.
const OUTSIDE_PATIENCE: Duration = Duration::from_millis(300);
const NAP: Duration = Duration::from_millis(1);

/// `None` while somebody can get further, by itself or by a mere tick.
pub fn find(machine: &Machine) -> Option<Livelock> {
    let tasks = || machine.tasks.all();
    if tasks().any(|task| task.is_ready() && !cycles(task)) {
        return None;
    }
    let movers = tasks().filter(|task| moves(task)).count() as u64;
    let outlook = match time::next_event(machine, |task| !cycles(task)) {
        Some(_) if movers == 0 => return None,
        Some(_) => Outlook::Event,
        None if tasks().any(|it| moves(it) && !it.looping().waits_in_vain()) => Outlook::Endless,
        None => Outlook::Hopeless,
    };
    Some(Livelock { movers, outlook })
}

fn cycles(task: &Task) -> bool {
    task.looping().is_cycling()
}

fn moves(task: &Task) -> bool {
    task.is_ready() || task.deadline().is_some()
}

/// Times a deadlock or a livelock in real time, since something outside may yet end it.
#[derive(Default)]
pub struct HangTimer {
    since: Option<Instant>,
}

impl HangTimer {
    pub fn is_running(&self) -> bool {
        self.since.is_some()
    }

    /// `choice`, which has just been taken, only passes the time while the timer runs.
    pub fn is_only_timed(&self, choice: Choice) -> bool {
        self.is_running() && !matches!(choice, Choice::Kill(_) | Choice::Interrupt)
    }

    pub fn observe(&mut self, enabled: &Enabled) {
        self.since.take_if(|_| enabled.livelock.is_none_or(|it| it.outlook == Outlook::Event));
    }

    /// `timeout` is how long a hang must last.
    pub fn fast_forward(
        &mut self,
        machine: &mut Machine,
        syscalls: &Syscalls,
        timeout: Option<Duration>,
    ) -> Option<Ending> {
        if let Some(next) = time::next_event(machine, |task| !cycles(task)) {
            machine.clock.reach(next);
            return None;
        }
        machine.signals.mark_dirty(Dirty::Signals);
        let Some(since) = self.since else {
            self.since = Some(Instant::now());
            return None;
        };
        if machine.tasks.ids().into_iter().any(|id| syscalls.may_wait_outside(&machine.as_task(id)))
        {
            nap(NAP);
            return (since.elapsed() > OUTSIDE_PATIENCE).then_some(Ending::StoppedEarly);
        }
        let loopers = machine.tasks.all().filter(|it| moves(it) || it.state() == State::Spinning);
        let loopers = Vec::from_iter(loopers.map(Task::actor));
        match timeout.filter(|_| !machine.clock.counts_cpu_time()) {
            _ if loopers.is_empty() => Some(Ending::Blocked(waiters(machine, syscalls))),
            Some(timeout) if since.elapsed() >= timeout => {
                let mut blocked = waiters(machine, syscalls);
                blocked.retain(|waiter| !loopers.contains(&waiter.actor));
                Some(Ending::Looping(loopers, blocked))
            }
            Some(_) => {
                nap(NAP);
                None
            }
            None => Some(Ending::StoppedEarly),
        }
    }
}

fn waiters(machine: &mut Machine, syscalls: &Syscalls) -> Vec<Waiter> {
    let ids = machine.tasks.ids().into_iter();
    let waiters = ids.filter_map(|id| {
        let current = machine.as_task(id);
        let awaited = match current.task().state() {
            State::OnFutex(_) | State::InKernel => syscalls.awaited(&current),
            State::Stopped => Awaited::Continuation,
            State::InVfork(_) => Awaited::Child,
            State::Ready(_)
            | State::Asleep
            | State::Spinning
            | State::Retired
            | State::Unstarted => return None,
        };
        Some(Waiter { actor: current.task().actor(), awaited })
    });
    waiters.collect()
}
