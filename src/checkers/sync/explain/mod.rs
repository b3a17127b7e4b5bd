//! Further runs of the program, which explain a bug.

pub mod diagnosis;
pub mod false_alarm;
mod shrink;
pub mod trial;
