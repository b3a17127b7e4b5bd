//! Card games played by real Linux processes through POSIX shared memory and semaphores.
//!
//! The crate exports only the three programs' entry points. The source reads best in this order:
//! `list`, `trick::rules`, `pile::rules`, `table`, then each game's `player` and `referee`.

#[cfg(not(target_os = "linux"))]
compile_error!("card-table runs on Linux only; build it there, or in a Linux VM or container");

mod cli;
mod error;
#[allow(unsafe_code)]
mod list;
mod live;
mod observe;
mod pile;
mod report;
#[allow(unsafe_code)]
mod table;
#[cfg(test)]
mod testing;
mod trick;

pub use cli::{cards, pile_game, referee};
