//! The table: a referee and its forked players, who share memory and hand a turn round.
//!
//! It knows nothing of cards or screens. `docs/how-it-works.md` has the order to read it in.

mod equipment;
mod fault;
mod frontend;
mod game;
mod layout;
mod operations;
mod players;
mod probe;
mod protocol;
mod referee;
mod route;
mod seat;
pub mod snapshot;
mod supervisor;
mod tuning;
mod watchdog;

pub use fault::{Breach, Fault};
pub use frontend::{Frontend, Pace, Readiness};
pub use game::{Foul, Game, Plan, Player, Turn};
pub use probe::{Wake, journal};
pub use route::{MAX_STEPS, RouteKind};
pub use seat::{Seat, Seats};
pub use supervisor::{Ending, OnFault, Options, PostMortem, supervise};
pub use tuning::WaitMode;
pub use watchdog::Heartbeat;
