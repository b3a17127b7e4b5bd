//! What each task waits for, in a run that is part of a search.

use std::collections::{BTreeMap, BTreeSet};

use crate::checkers::sync::model::effect::{Effect, Object, Part};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::tracer::state::tasks::Tasks;
use crate::checkers::sync::tracer::state::tasks::task::State;

#[derive(Default)]
pub struct Waits {
    /// The objects that each task is blocked on, or that its next step would wait for.
    awaited: BTreeMap<TaskId, Vec<Object>>,
    /// Each object, with every task that has had an enabling condition on it.
    waiters: BTreeSet<(Object, TaskId)>,
    /// The waits that a signal has ended, with the number of tasks that had been created by then.
    interrupted: Vec<(Object, TaskId, u32)>,
    /// The objects that tasks were blocked on in the kernel when time passed, and each task.
    blocked_for_long: BTreeMap<Object, LongWait>,
}

struct LongWait {
    tasks: Vec<TaskId>,
    has_been_woken: bool,
}

impl Waits {
    pub fn of(&self, task: TaskId) -> &[Object] {
        self.awaited.get(&task).map_or(&[], Vec::as_slice)
    }

    pub fn note_condition(&mut self, task: TaskId, object: Object) {
        self.awaited.insert(task, vec![object]);
        self.waiters.insert((object, task));
    }

    /// The task has taken a step, and is now blocked on these objects.
    pub fn note_step(&mut self, task: TaskId, objects: Vec<Object>) {
        self.awaited.insert(task, objects);
    }

    pub fn note_interruption(&mut self, task: TaskId, births: u32) {
        let objects = self.awaited.get(&task).into_iter().flatten();
        self.interrupted.extend(objects.map(|&it| (it, task, births)));
    }

    /// The locks on which a waiter was signalled or killed while there were other waiters. Had it
    /// really slept, it might have taken a wake-up with it.
    pub fn wake_ups_at_risk(&self) -> impl Iterator<Item = Object> {
        let is_at_risk = |&&(object, victim, births): &&(Object, TaskId, u32)| {
            let mut waiters = self.waiters.range((object, TaskId(0))..(object, TaskId(births)));
            matches!(object, Object::Byte(_) | Object::Word(..)) && waiters.any(|it| it.1 != victim)
        };
        self.interrupted.iter().filter(is_at_risk).map(|it| it.0)
    }

    /// Time passes only when all are blocked, so no schedule has their waits begin later.
    pub fn note_time_passing(&mut self, tasks: &Tasks) {
        self.blocked_for_long.clear();
        for task in tasks.all().filter(|it| it.state() == State::InKernel) {
            for &object in self.awaited.get(&task.id()).into_iter().flatten() {
                if matches!(
                    object,
                    Object::Kernel(Part::Contents | Part::Semaphore(_), _) | Object::Sockets
                ) {
                    let wait = LongWait { tasks: Vec::new(), has_been_woken: false };
                    self.blocked_for_long.entry(object).or_insert(wait).tasks.push(task.id());
                }
            }
        }
    }

    /// Whether the step shows that such a wait could have ended in a way that is not searched. The
    /// order of several waiters in the kernel's queue is one that nobody has chosen. And here a woken
    /// reader takes its data at once, where on Linux a second writer may come first.
    pub fn is_late_wake_contested(&mut self, actor: Option<TaskId>, effects: &[Effect]) -> bool {
        let mut is_contested = false;
        self.blocked_for_long.retain(|&object, wait| {
            let mut uses = effects.iter().filter(|it| it.object == object);
            if actor.is_none_or(|it| wait.tasks.contains(&it)) || !uses.any(|it| it.how.writes()) {
                return true;
            }
            is_contested |= wait.tasks.len() > 1 || wait.has_been_woken;
            wait.has_been_woken = true;
            // A System V semaphore is taken for its waiter by the step that posts it.
            !matches!(object, Object::Kernel(Part::Semaphore(_), _))
        });
        is_contested
    }
}
