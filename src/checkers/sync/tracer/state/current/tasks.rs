//! The other threads and processes.

use super::Current;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::tracer::state::tasks::Tasks;

pub trait UsesTasks {
    fn tasks(&self) -> &Tasks;

    fn tasks_mut(&mut self) -> &mut Tasks;

    /// Another task, whose state this one's step changes.
    fn other(&mut self, id: TaskId) -> Current<'_>;
}

impl UsesTasks for Current<'_> {
    fn tasks(&self) -> &Tasks {
        &self.machine.tasks
    }

    fn tasks_mut(&mut self) -> &mut Tasks {
        &mut self.machine.tasks
    }

    fn other(&mut self, id: TaskId) -> Current<'_> {
        self.machine.as_task(id)
    }
}
