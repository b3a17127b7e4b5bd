//! From the record of a run to its faults, and from those to text and JSON.

pub mod coverage;
mod ends;
pub mod fault;
pub mod findings;
mod json;
mod names;
pub mod printer;
mod races;
mod standstill;
mod steps;
mod text;
