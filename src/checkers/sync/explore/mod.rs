//! Who goes next. There is no process in here: a scheduler sees only what is enabled.

pub mod all;
pub mod guide;
mod patience;
pub mod replay;
pub mod round_robin;
pub mod scheduler;
pub mod seeded;
mod strategy;
#[cfg(test)]
mod tests;
