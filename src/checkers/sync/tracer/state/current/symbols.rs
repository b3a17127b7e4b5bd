//! The program's code, and the task's call stack.

use super::Current;
use crate::checkers::sync::symbols::stacks::Symbols;
use crate::checkers::sync::tracer::state::machine::Machine;
use crate::checkers::sync::tracer::state::stack::Stack;

pub trait UsesSymbols {
    fn symbols(&self) -> &Symbols;

    fn stack(&mut self) -> Stack<'_>;

    /// Takes note of where it stands.
    fn locate(&mut self);
}

impl UsesSymbols for Current<'_> {
    fn symbols(&self) -> &Symbols {
        &self.machine.symbols
    }

    fn stack(&mut self) -> Stack<'_> {
        let Machine { tasks, memory, symbols, .. } = &mut *self.machine;
        let task = &tasks[self.id];
        Stack { symbols, thread: task.thread(), code: memory[task.space()].code_mut() }
    }

    fn locate(&mut self) {
        let whereabouts = self.stack().whereabouts();
        self.task_mut().move_to(whereabouts);
    }
}
