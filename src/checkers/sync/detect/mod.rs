//! From the record of a run to its bugs, as data. `findings` is the way in.

mod blocked;
mod causes;
pub mod conflicts;
pub mod crossings;
pub mod findings;
mod gaps;
mod guards;
mod happens_before;
mod keys;
pub mod known;
mod lead_up;
pub mod lock_history;
mod mixups;
mod oddities;
mod output;
mod races;
mod shadow;
#[cfg(test)]
pub mod tests;
pub mod too_soon;
mod vector_clock;
mod waits;
pub mod warnings;
