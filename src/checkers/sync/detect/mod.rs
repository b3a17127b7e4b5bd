//! From the record of a run to its bugs, as data. `findings` is the way in.

pub mod blocked;
pub mod children;
pub mod failed_calls;
pub mod findings;
pub mod happens_before;
pub mod keys;
pub mod known;
pub mod lock_history;
mod output;
mod races;
mod shadow;
pub mod sizes;
#[cfg(test)]
pub mod tests;
pub mod vector_clock;
pub mod warnings;
