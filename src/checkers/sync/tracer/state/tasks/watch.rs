//! What the watch over private memory knows of one task.

use std::ops::Range;

use crate::checkers::sync::model::effect::Object;

/// What one access to another's memory, the heap or a global adds to the cost of watching. Any
/// other access adds 1.
pub const COST_OF_A_STEP: u32 = 8;
/// At this cost with no synchronisation in between, a task is in a long loop.
const FIRST_BUDGET: u32 = 500 * COST_OF_A_STEP;
/// The budget of a task that has been in a long loop before.
const LATER_BUDGET: u32 = 50 * COST_OF_A_STEP;
/// A loop is let run so often, and then the loop around it.
const TRIES_OF_A_LOOP: usize = 3;

#[derive(Default)]
pub struct TaskWatch {
    pub suspension: Option<Suspension>,
    /// What its system call may read or write, for as long as that is in the kernel.
    pub kernel_buffers: Vec<Range<u64>>,
    pub signal_stack: Option<Range<u64>>,
    /// How many signal handlers it is in.
    pub handler_depth: u32,
    /// The read-write locks that it holds for reading.
    pub read_locks: Vec<Object>,
    /// In a wait that ends spuriously: the mutex that it is to take again.
    pub owed_mutex: Option<u64>,
    cost: u32,
    /// How often it has used up its budget since it last synchronised.
    overruns: usize,
    has_overrun: bool,
}

/// A stretch of code that runs with private memory open, and so at full speed.
#[derive(Clone, PartialEq, Eq)]
pub enum Suspension {
    /// A call of a library, until it returns with this address and stack pointer.
    Call {
        way_back: (u64, u64),
        /// The stack pointer and the address in the program's own code.
        caller: (u64, u64),
    },
    /// A long loop, until the task comes to one of its exits or to its next step.
    Loop {
        exits: Vec<u64>,
        /// The breakpoints that were set only for this.
        added: Vec<u64>,
    },
}

impl TaskWatch {
    /// If the budget is now used up, gives which loop to let run: 0 is the innermost.
    pub fn spend(&mut self, cost: u32) -> Option<usize> {
        self.cost += cost;
        if self.cost < if self.has_overrun { LATER_BUDGET } else { FIRST_BUDGET } {
            return None;
        }
        (self.cost, self.has_overrun) = (0, true);
        self.overruns += 1;
        Some((self.overruns - 1) / TRIES_OF_A_LOOP)
    }

    pub fn note_synchronisation(&mut self) {
        (self.cost, self.overruns) = (0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_stays_hot_gives_way_to_the_one_around_it() {
        let mut watch = TaskWatch::default();
        assert_eq!(watch.spend(FIRST_BUDGET - 1), None);
        watch.note_synchronisation();
        assert_eq!(watch.spend(FIRST_BUDGET - 1), None);
        let levels = [1, LATER_BUDGET, LATER_BUDGET, LATER_BUDGET].map(|it| watch.spend(it));
        assert_eq!(levels, [0, 0, 0, 1].map(Some));
        watch.note_synchronisation();
        assert_eq!(watch.spend(LATER_BUDGET), Some(0));
    }
}
