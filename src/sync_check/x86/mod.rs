//! All that depends on the processor.

pub mod execute;
pub mod instruction;
pub mod lap;
pub mod registers;
pub mod routine;
pub mod startup;
