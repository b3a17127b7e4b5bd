//! The table: shared memory, semaphores and forked players. It knows nothing of cards.
//!
//! The referee writes a *route*, the seats that are to act in order, and sends the turn along it.
//! Each player does its step and rings the next one's *bell*, a semaphore; the last rings the
//! referee, which checks what was written. Start reading at [`route`], then [`supervisor`].

mod affinity;
mod bell;
mod child;
pub mod clock;
mod fault;
mod game;
pub mod journal;
mod player;
mod referee;
mod route;
pub mod sabotage;
mod seat;
mod segment;
mod shared;
pub mod signals;
pub mod snapshot;
mod supervisor;
mod wait;
mod watchdog;

pub use fault::Fault;
pub use game::{Audience, Deed, Foul, Game, Garbled, Pace, Plan, Player, Readiness};
pub use route::MAX_STEPS;
pub use seat::{MAX_PLAYERS, Seat, Seats};
pub use supervisor::{OnFault, Options, supervise};
pub use wait::{WaitMode, Wake};
pub use watchdog::Pulse;
