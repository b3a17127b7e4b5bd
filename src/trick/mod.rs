//! The team trick game. Start reading at [`rules`].

mod board;
pub mod card;
pub mod deal;
pub mod pbn;
mod player;
pub mod referee;
pub mod rules;
pub mod team;
