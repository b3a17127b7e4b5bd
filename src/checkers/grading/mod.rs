//! Checking a whole class, and reporting the results to an autograder.

pub mod class;
pub mod gradescope;
pub mod junit;
pub mod points;
