//! What either architecture's decoder says of an instruction.

use crate::checkers::sync::model::trace::Direction;

/// One that is in memory.
#[derive(Clone, Copy)]
pub struct Operand {
    pub address: u64,
    pub size: u64,
    pub direction: Direction,
    /// The number of the register that its address is counted from.
    pub(super) base: usize,
}

impl Operand {
    pub fn bytes(&self) -> std::ops::Range<u64> {
        self.address..self.address.saturating_add(self.size)
    }
}

/// One half of an atomic update. The store fails if the thread has stopped since the load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(target_arch = "x86_64", allow(dead_code))]
pub enum Exclusive {
    Load,
    Store,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Callee {
    At(u64),
    /// Whatever the loader has put in the slot at this address.
    Imported(u64),
}

/// An address that an instruction names outright, so that it is known without a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reference {
    /// A jump, from the instruction at these addresses.
    Jump {
        from: std::ops::Range<u64>,
        to: u64,
    },
    Call(u64),
    Data {
        address: u64,
        writes: bool,
    },
    /// A thread-local variable, or code that is reached through a pointer.
    Indirect,
}
