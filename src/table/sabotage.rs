//! Named points at which a test makes a player misbehave. Release builds compile them out.
//!
//! `CARD_TABLE_SABOTAGE="kill after-write 2 5"` makes player-2 kill itself the fifth time that it
//! reaches `after-write`. A fifth word says in how many seatings that happens (one by default).

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(debug_assertions, derive(clap::ValueEnum))]
pub enum Point {
    Seating,
    BeforeWrite,
    /// Between two blocks of a deal.
    MidDeal,
    AfterWrite,
    BeforePost,
    AfterPost,
    /// `cheat` here takes the next player's step.
    KeepTurn,
    /// `cheat` at these three writes something else than the rules say.
    Deal,
    Card,
    Weight,
    /// In the referee, seat 65535, before it checks a step.
    Check,
}

#[cfg(debug_assertions)]
mod armed;
#[cfg(debug_assertions)]
pub use armed::{arm, cheats};

#[cfg(not(debug_assertions))]
pub fn arm<T>(_seat: super::Seat, _reseats: u64, _data: &T) {}

#[cfg(not(debug_assertions))]
pub fn cheats(_point: Point) -> bool {
    false
}

/// Passes a point at which there is no way to cheat.
pub fn reach(point: Point) {
    cheats(point);
}
