//! The steps of one task with no other's between them, in a run that is part of a search. Where they
//! seem to go round, the task's whole state is fingerprinted, so that a polling loop can be proved.

use crate::checkers::sync::model::effect::{Effect, Use};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::tracer::state::tasks::Tasks;
use crate::checkers::sync::tracer::state::tasks::loops::Position;

/// A loop that has not come round by then counts something.
const MOST_FINGERPRINTS: usize = 32;

#[derive(Default)]
pub struct Streak {
    task: Option<TaskId>,
    looks: Vec<Position>,
    fingerprints: usize,
    fingerprint: Option<u64>,
}

impl Streak {
    pub fn fingerprint(&self, task: TaskId) -> Option<u64> {
        self.fingerprint.filter(|_| self.task == Some(task))
    }

    /// `effects` are those of the latest choice.
    pub fn follow(&mut self, tasks: &Tasks, actor: Option<TaskId>, effects: &[Effect]) {
        let has_worked = effects.iter().any(|it| it.how == Use::Write && it.levels[0].is_none());
        if self.task != actor || has_worked {
            *self = Self { task: actor, ..Self::default() };
        }
        let Some(task) = actor.and_then(|it| tasks.get(it)) else { return };
        let (look, is_patient) = (task.position(), self.fingerprints < MOST_FINGERPRINTS);
        let goes_round = task.is_ready() && is_patient && self.looks.contains(&look);
        self.looks.extend((is_patient && !goes_round).then_some(look));
        self.looks.truncate(2 * MOST_FINGERPRINTS);
        self.fingerprints += usize::from(goes_round);
        self.fingerprint = goes_round.then(|| task.thread().fingerprint()).flatten();
    }
}
