//! A call of the C library that a breakpoint has caught, and that has not yet returned.

use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::library::{Function, Primitive};

#[derive(Clone, Copy)]
pub struct Call {
    pub function: Function,
    pub arguments: [u64; 3],
    /// It has had a step.
    pub has_begun: bool,
    /// It is to `pthread_once`, and the routine had not been run when it was made.
    pub may_run_once: bool,
    pub actor: Actor,
    /// The address and the stack pointer with which it returns.
    pub way_back: (u64, u64),
    /// The stack pointer and the address in the program's own code.
    pub caller: (u64, u64),
}

impl Call {
    pub fn primitive(&self) -> Primitive {
        Primitive::of_function(self.function.name)
    }

    pub fn is_made_from(&self, caller: (u64, u64)) -> bool {
        self.caller == caller
    }
}
