//! `--explain`, `--stats` and `--trace`: three readings of the table's journal.

mod explain;
mod stats;
mod trace;

pub use explain::Explain;
pub use stats::Stats;
pub use trace::Trace;
