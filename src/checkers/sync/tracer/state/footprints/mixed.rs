//! A thread's plain accesses to its own stack are no steps, since a wrong order shows as a data race.
//! It does not if another thread uses the word atomically, as that word then counts as atomic.

use std::collections::BTreeSet;

use crate::checkers::sync::model::ids::{Location, TaskId};
use crate::checkers::sync::model::trace::{Access, AccessKind};

/// The private words that have been used, each with its user and whether that was atomically.
#[derive(Default)]
pub struct MixedUses(BTreeSet<(Location, bool, TaskId)>);

impl MixedUses {
    /// True if one thread has used the word atomically, and another plainly without a step.
    pub fn add(&mut self, task: TaskId, access: Access) -> bool {
        let is_atomic = access.kind == AccessKind::Atomic;
        if !is_atomic && !access.continues {
            return false;
        }
        self.0.insert((access.at, is_atomic, task));
        let other_kind = |task: u32| (access.at, !is_atomic, TaskId(task));
        self.0.range(other_kind(0)..other_kind(u32::MAX)).any(|it| it.2 != task)
    }
}
