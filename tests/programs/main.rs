//! Tests of the real programs, driven from outside. One crate, so that they share their support.

mod endings;
mod faults;
mod help;
mod lessons;
mod live_view;
mod observers;
#[cfg(feature = "checkers")]
mod pile_check;
mod pile_game;
mod released;
// Release builds have no sabotage points.
#[cfg(debug_assertions)]
mod sabotage;
mod slow_motion;
mod support;
#[cfg(all(feature = "checkers", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod sync_check;
#[cfg(feature = "checkers")]
mod trick_check;
mod trick_game;
mod waiting;
