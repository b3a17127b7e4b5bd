//! What is kept for one task while private memory is watched.

use std::ops::Range;

use crate::checkers::sync::model::effect::Object;

/// The costs of watching, where an access that is no step costs 1.
pub const COST_OF_A_STEP: u32 = 8;
/// The tracer cannot do a floating-point or vector instruction itself, so that takes several stops.
pub const COST_OF_A_VECTOR_STEP: u32 = 32;
pub const COST_OF_A_CALL: u32 = 4;
/// At this cost with no synchronisation in between, a task is in a long loop.
const FIRST_BUDGET: u32 = 500 * COST_OF_A_STEP;
/// The budget of a task that has been in a long loop before.
const LATER_BUDGET: u32 = 50 * COST_OF_A_STEP;
/// A loop is let run so often, and then the loop around it.
const TRIES_OF_A_LOOP: usize = 3;

#[derive(Default)]
pub struct Tracking {
    pub suspension: Option<Suspension>,
    /// What its system call may read or write, for as long as that is in the kernel.
    pub kernel_buffers: Vec<Range<u64>>,
    pub signal_stack: Option<Range<u64>>,
    /// The signal handlers that it is in.
    pub handlers: Vec<Handler>,
    /// A signal has ended its system call, and none of its own code has run since.
    pub is_interrupted: bool,
    /// The read-write locks that it holds for reading.
    pub read_locks: Vec<Object>,
    /// In a wait that ends spuriously: the mutex that it is to take again.
    pub owed_mutex: Option<u64>,
    cost: u32,
    /// How often it has used up its budget since it last synchronised.
    overruns: usize,
    has_overrun: bool,
}

/// A signal handler that has been entered.
#[derive(Clone, Copy, Default)]
pub struct Handler {
    /// A proof depends on its using only watched data.
    pub is_checked: bool,
    /// The address and the value of `errno`, if a proof depends on its leaving that as it is.
    pub errno: Option<(u64, i32)>,
    pub first_entry: usize,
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
    Loop { exits: Vec<u64> },
}

impl Tracking {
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
        let mut tracking = Tracking::default();
        assert_eq!(tracking.spend(FIRST_BUDGET - 1), None);
        tracking.note_synchronisation();
        assert_eq!(tracking.spend(FIRST_BUDGET - 1), None);
        let levels = [1, LATER_BUDGET, LATER_BUDGET, LATER_BUDGET].map(|it| tracking.spend(it));
        assert_eq!(levels, [0, 0, 0, 1].map(Some));
        tracking.note_synchronisation();
        assert_eq!(tracking.spend(LATER_BUDGET), Some(0));
    }
}
