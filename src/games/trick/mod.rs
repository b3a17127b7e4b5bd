//! The team trick game.

mod board;
pub mod card;
pub mod deal;
pub mod pbn;
mod player;
pub mod referee;
pub mod rules;
pub mod team;
