//! The logic of order, with no process in it.

pub mod races;
pub mod schedule;
mod shadow;
#[cfg(test)]
mod tests;
pub mod trace;
mod vector_clock;
