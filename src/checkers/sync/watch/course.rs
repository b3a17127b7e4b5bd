//! The choices that have been made, and who would be next.

use std::collections::VecDeque;
use std::mem;

use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::explore::seeded::Seeded;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::{Choice, Enabled};

pub struct Course {
    seed: u64,
    /// It is asked at every choice, so that following it gives the run of its seed.
    seeded: Seeded,
    /// What is laid out, and then the seed goes on. `None` if the user is the only guide.
    schedule: Option<Vec<Choice>>,
    taken: Vec<Choice>,
    /// The user has made another choice than the proposed one.
    has_left: bool,
    /// What an earlier run took, and this one is yet to.
    to_redo: VecDeque<Choice>,
    /// After how many choices the user had a say, each time.
    halts: Vec<usize>,
}

/// The program does not allow a choice that it has allowed in another run.
#[derive(Debug, PartialEq, Eq)]
pub struct Diverged;

impl Course {
    pub fn new(seed: u64, schedule: Option<&Schedule>) -> Self {
        let (taken, has_left, to_redo, halts) = Default::default();
        let schedule = schedule.map(|it| it.choices().collect());
        Self { seed, seeded: seeded(seed), schedule, taken, has_left, to_redo, halts }
    }

    /// The new run is to get as far as the last one.
    pub fn begin_run(&mut self) {
        self.to_redo =
            mem::take(&mut self.taken).into_iter().chain(self.to_redo.drain(..)).collect();
        (self.seeded, self.has_left) = (seeded(self.seed), false);
    }

    /// What the schedule or the seed would choose. To be asked once before each choice.
    pub fn propose(&mut self, enabled: &Enabled) -> (Option<Choice>, Result<(), Diverged>) {
        let drawn = self.seeded.choose(enabled);
        let laid_out = self.ahead().first().copied().filter(|_| enabled.is_concurrent);
        // A schedule that is written by hand need not say whom a futex wakes.
        if let (Some(Choice::Step(_)), Some(wake @ Choice::Wake(_))) = (laid_out, drawn)
            && let Some(schedule) = &mut self.schedule
        {
            schedule.insert(self.taken.len(), wake);
            return (drawn, Ok(()));
        }
        let mut planned =
            laid_out.iter().chain(self.to_redo.front().filter(|_| enabled.is_concurrent));
        if planned.all(|&it| enabled.allows(it)) {
            (laid_out.or(drawn), Ok(()))
        } else {
            (drawn, Err(Diverged))
        }
    }

    pub fn redo(&mut self) -> Option<Choice> {
        self.to_redo.pop_front()
    }

    pub fn is_redoing(&self) -> bool {
        !self.to_redo.is_empty()
    }

    pub fn take(&mut self, choice: Choice, proposal: Choice) {
        self.has_left |= choice != proposal;
        self.taken.push(choice);
    }

    pub fn taken(&self) -> &[Choice] {
        &self.taken
    }

    pub fn is_on_schedule(&self) -> bool {
        self.schedule.is_some() && !self.has_left
    }

    /// What is left of the schedule, if the run is on it.
    pub fn ahead(&self) -> &[Choice] {
        let schedule = self.schedule.as_ref().filter(|_| !self.has_left);
        schedule.and_then(|it| it.get(self.taken.len()..)).unwrap_or_default()
    }

    /// This run has turned out to be another, so nothing of the earlier ones holds.
    pub fn forget_other_runs(&mut self) {
        (self.schedule, self.to_redo) = (None, VecDeque::new());
    }

    pub fn halt(&mut self) {
        self.halts.retain(|&it| it < self.taken.len());
        self.halts.push(self.taken.len());
    }

    /// Forgets every halt but the first, so that `back` goes to the start.
    pub fn keep_only_the_first_halt(&mut self) {
        self.halts.truncate(1);
    }

    /// Goes back to the halt before, and gives the choice that was made there.
    pub fn back(&mut self) -> Option<Choice> {
        let halt = *self.halts.iter().rfind(|&&it| it < self.taken.len())?;
        self.taken.drain(halt..).next()
    }
}

fn seeded(seed: u64) -> Seeded {
    Seeded::new(seed, None, u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::sync::model::ids::TaskId;
    use crate::checkers::sync::model::step::{Action, Readiness, Step};

    fn enabled(tasks: u32) -> Enabled {
        let (readiness, action) = (Readiness::Busy, Action::Return);
        let steps = (0..tasks).map(|task| Step {
            task: TaskId(task),
            readiness,
            action,
            preview: Default::default(),
        });
        Enabled { steps: steps.collect(), is_concurrent: true, ..Enabled::default() }
    }

    fn take(course: &mut Course, task: u32) {
        course.halt();
        let proposal = course.propose(&enabled(2)).0.unwrap();
        let choice = course.redo().unwrap_or(Choice::Step(TaskId(task)));
        course.take(choice, proposal);
    }

    #[test]
    fn a_step_back_returns_to_the_order() {
        let mut course = Course::new(1, Some(&"1,0,1".parse().unwrap()));
        take(&mut course, 1);
        take(&mut course, 1);
        assert!(!course.is_on_schedule());
        assert_eq!(course.back(), Some(Choice::Step(TaskId(1))));
        course.begin_run();
        take(&mut course, 0);
        assert_eq!(course.ahead(), [0, 1].map(|task| Choice::Step(TaskId(task))));
        assert!(course.back().is_some() && course.back().is_none());
    }

    #[test]
    fn a_choice_that_is_gone_is_a_misfit() {
        let mut course = Course::new(1, None);
        take(&mut course, 1);
        course.begin_run();
        assert_eq!(course.propose(&enabled(1)), (Some(Choice::Step(TaskId(0))), Err(Diverged)));
    }
}
