//! `--first`: commands that run as in other terminals. Each is let go when those before it wait,
//! the program last of all, and what is left of them gets Ctrl-C at the end.

use std::collections::VecDeque;

use nix::libc::SIGINT;

use super::livelock;
use super::state::machine::Machine;
use super::state::tasks::task::{Next, State, Task};
use super::stepping::life;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::ids::{ProcessId, TaskId};
use crate::checkers::sync::model::step::Outlook;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;

/// After the program's end, a command that never comes to rest gets so many steps.
const LAST_STEPS: u64 = 3000;

/// A loader that searches its path looks like a polling loop too, but not for so many steps.
const STEPS_OF_POLLING: u64 = 300;

#[derive(Default)]
pub struct Terminals {
    /// The tasks that are yet to start, in their order.
    held: VecDeque<TaskId>,
    /// Whether there is anything left to interrupt.
    is_open: bool,
    /// The run's count of steps when the program ended.
    ended_at: Option<u64>,
    /// The run's count of steps when a task last did more than poll.
    busy_at: u64,
}

impl Terminals {
    /// The machine has only the program's first task, and then that of each command.
    pub fn new(machine: &mut Machine) -> Self {
        let [program, _first, others @ ..] = &machine.tasks.ids()[..] else {
            return Self::default();
        };
        let held = VecDeque::from_iter(others.iter().chain([program]).copied());
        held.iter().for_each(|&id| machine.tasks[id].set_state(State::Unstarted));
        Self { held, is_open: true, ..Self::default() }
    }

    /// After each step. True if it has sent a signal.
    pub fn tend(&mut self, machine: &mut Machine) -> bool {
        if !self.is_open {
            return false;
        } else if let Some(&next) = self.held.front() {
            let steps = machine.tasks.steps();
            if machine.tasks.all().any(Task::is_busy) {
                self.busy_at = steps;
            } else if !machine.tasks.all().any(Task::is_ready)
                || steps >= self.busy_at + STEPS_OF_POLLING
                || livelock::find(machine).is_some()
            {
                self.held.pop_front();
                order_before(machine, next, |_| true);
                life::attend(machine, next, |it| {
                    it.hold_before(Next::Run(0));
                    Ok(())
                });
            }
            return false;
        }
        let (tasks, living) = (&machine.tasks, machine.tasks.living_processes());
        if living.iter().any(|&it| tasks.root_of(it) == ProcessId::FIRST) {
            return false;
        }
        let ended_at = *self.ended_at.get_or_insert(tasks.steps());
        let is_at_rest = livelock::find(machine).is_some_and(|it| it.outlook != Outlook::Event);
        if !is_at_rest && machine.tasks.steps() < ended_at + LAST_STEPS {
            return false;
        }
        self.is_open = false;
        for id in machine.tasks.ids() {
            order_before(machine, id, |has_ended| has_ended);
        }
        life::inject(machine, &living, SIGINT);
        true
    }
}

/// The user has seen those processes get as far as they have.
fn order_before(machine: &mut Machine, later: TaskId, is_seen: impl Fn(bool) -> bool) {
    for id in machine.tasks.ids().into_iter().filter(|_| is_seen(false)) {
        let earlier = &mut machine.as_task(id);
        earlier.synchronise(Use::Add.of(Object::Life(earlier.process())));
    }
    let all = (0..machine.tasks.processes_born() as u16).map(ProcessId);
    let seen = Vec::from_iter(
        all.filter(|&it| is_seen(machine.tasks.status(it).is_some())).map(Object::Life),
    );
    life::attend(machine, later, |current| {
        seen.into_iter().for_each(|it| current.synchronise(Use::Read.of(it)));
        Ok(())
    });
}
