//! Who holds each lock, in a run that is part of a search.

use std::collections::BTreeMap;

use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::ids::TaskId;

/// The level of a free lock. A reader takes 1 of that, and anybody else all.
pub const FREE: i32 = 1 << 20;

/// The holders of the locks that are no semaphores, and how much each has taken.
#[derive(Default)]
pub struct Holders(BTreeMap<Object, Vec<(TaskId, i32)>>);

impl Holders {
    pub fn level(&self, lock: Object) -> i32 {
        FREE - self.0.get(&lock).into_iter().flatten().map(|it| it.1).sum::<i32>().min(FREE)
    }

    pub fn has(&self, lock: Object, task: TaskId) -> bool {
        self.0.get(&lock).is_some_and(|all| all.iter().any(|it| it.0 == task))
    }

    pub fn take(&mut self, lock: Object, task: TaskId, share: i32) {
        self.0.entry(lock).or_default().push((task, share));
    }

    pub fn release(&mut self, lock: Object, task: TaskId) {
        let all = self.0.entry(lock).or_default();
        if !all.is_empty() {
            all.remove(all.iter().position(|it| it.0 == task).unwrap_or(0));
        }
    }

    /// Its holder is dead, and it is a robust one.
    pub fn forget(&mut self, lock: Object) {
        self.0.remove(&lock);
    }
}
