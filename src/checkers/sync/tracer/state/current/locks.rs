//! What the kernel keeps for locks.

use super::Current;
use crate::checkers::sync::tracer::state::locks::Locks;

pub trait UsesLocks {
    fn locks(&self) -> &Locks;

    fn locks_mut(&mut self) -> &mut Locks;
}

impl UsesLocks for Current<'_> {
    fn locks(&self) -> &Locks {
        &self.machine.locks
    }

    fn locks_mut(&mut self) -> &mut Locks {
        &mut self.machine.locks
    }
}
