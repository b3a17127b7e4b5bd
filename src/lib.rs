//! Card games played by real Linux processes through POSIX shared memory and semaphores.
//!
//! The crate exports only the programs' entry points. `docs/how-it-works.md` has the layers, and
//! the order to read them in.

#[cfg(not(target_os = "linux"))]
compile_error!("card-table runs on Linux only; build it there, or in a Linux VM or container");

#[cfg(feature = "checkers")]
mod checkers;
mod cli;
mod games;
// A few of its items serve only the checkers. The full build still reports dead code.
#[cfg_attr(not(feature = "checkers"), allow(dead_code))]
mod support;
#[cfg(test)]
mod testing;

pub use cli::{cards, pile_game, referee};
#[cfg(feature = "checkers")]
pub use cli::{pile_check, sync_check, trick_check};
