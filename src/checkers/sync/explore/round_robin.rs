//! The plainest schedule, which needs no seed: a task goes on while it is busy, and then the next.

use super::patience::LoopTimer;
use super::scheduler::Scheduler;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::{Choice, Enabled, Readiness, Time};

/// So that a task that is busy for ever does not starve the others.
pub const LONGEST_TURN: u32 = 1000;

#[derive(Default)]
pub struct RoundRobin {
    /// Who went last, and how often in a row.
    latest: Option<(TaskId, u32)>,
    patience: LoopTimer,
    has_fast_forwarded: bool,
}

impl RoundRobin {
    /// Takes note of a choice, its own or another scheduler's.
    pub fn follow(&mut self, choice: Choice) {
        self.has_fast_forwarded = choice == Choice::FastForward;
        if let Choice::Step(task) = choice {
            let so_far = self.latest.filter(|&(latest, _)| latest == task).map_or(0, |it| it.1);
            self.latest = Some((task, so_far + 1));
        }
    }

    fn next(&self, enabled: &Enabled) -> Option<TaskId> {
        let (latest, count) = self.latest.unwrap_or((TaskId(0), 0));
        let is_preempted = count >= LONGEST_TURN;
        let only_busy = enabled.has(Readiness::Busy) && !is_preempted;
        let steps = enabled.steps.iter().filter(|it| it.readiness == Readiness::Busy || !only_busy);
        let tasks = Vec::from_iter(steps.map(|step| step.task));
        let comes_next = |task: &&TaskId| **task > latest || (**task == latest && only_busy);
        tasks.iter().find(comes_next).or(tasks.first()).copied()
    }
}

impl Scheduler for RoundRobin {
    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        let choice = match (enabled.waiters.first(), self.next(enabled)) {
            (Some(&longest), _) => Choice::Wake(longest),
            _ if enabled.time == Time::Due => Choice::Tick,
            _ if !self.has_fast_forwarded && self.patience.is_spent(enabled) => Choice::FastForward,
            (_, Some(task)) => {
                self.patience.count_turn();
                Choice::Step(task)
            }
            _ if enabled.time == Time::Ahead => Choice::Tick,
            _ => Choice::FastForward,
        };
        self.follow(choice);
        Some(choice)
    }
}
