//! The waiting policy. It decides how fast a hand-off is, never who gets the turn: the protocol
//! can be read without it, and `--wait sleep` skips all of it.
//!
//! Waking a process on an idle CPU costs far more than a context switch. `auto` avoids that in one
//! of two ways:
//!
//! - A small table on a quiet machine is *spread* over the CPUs and stays awake. A process spins if
//!   its turn comes first on its CPU, and yields if another's does.
//! - Any other table is *gathered* on one CPU and sleeps, since only one process runs at a time.

mod hints;
mod waiter;

pub use hints::Hints;
pub use waiter::{Tuning, WaitMode};
