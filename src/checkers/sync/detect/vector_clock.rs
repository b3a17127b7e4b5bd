//! Vector clocks: how much of each task's life is known to have come before.

use crate::checkers::sync::model::ids::TaskId;

/// A stretch of one task's life between two releases.
#[derive(Clone, Copy)]
pub struct Epoch {
    pub task: TaskId,
    time: u32,
}

#[derive(Clone, Default)]
pub struct VectorClock(Vec<u32>);

impl VectorClock {
    pub fn at_birth(task: TaskId) -> Self {
        let mut clock = Self(vec![0; task.0 as usize + 1]);
        clock.tick(task);
        clock
    }

    /// `owner` is the task whose clock this is.
    pub fn tick(&mut self, owner: TaskId) {
        self.0[owner.0 as usize] += 1;
    }

    pub fn epoch(&self, owner: TaskId) -> Epoch {
        Epoch { task: owner, time: self.0[owner.0 as usize] }
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    pub fn comes_after(&self, epoch: Epoch) -> bool {
        self.0.get(epoch.task.0 as usize).is_some_and(|&known| known >= epoch.time)
    }
}
