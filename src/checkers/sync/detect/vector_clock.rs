//! Vector clocks: how much of each process's life is known to have come before.

use crate::checkers::sync::model::ids::ProcessId;

/// A stretch of one process's life between two releases.
#[derive(Clone, Copy)]
pub struct Epoch {
    pub process: ProcessId,
    time: u32,
}

#[derive(Clone, Default)]
pub struct VectorClock(Vec<u32>);

impl VectorClock {
    pub fn at_birth(process: ProcessId) -> Self {
        let mut clock = Self(vec![0; process.index() + 1]);
        clock.tick(process);
        clock
    }

    /// `owner` is the process whose clock this is.
    pub fn tick(&mut self, owner: ProcessId) {
        self.0[owner.index()] += 1;
    }

    pub fn epoch(&self, owner: ProcessId) -> Epoch {
        Epoch { process: owner, time: self.0[owner.index()] }
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    pub fn comes_after(&self, epoch: Epoch) -> bool {
        self.0.get(epoch.process.index()).is_some_and(|&known| known >= epoch.time)
    }
}
