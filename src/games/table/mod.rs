//! The table: a referee and its forked players, who share memory and hand a turn round.
//!
//! It knows nothing of cards or screens. `docs/how-it-works.md` has the order to read it in.

mod director;
mod equipment;
mod fault;
mod frontend;
mod game;
mod layout;
mod ledger;
mod operations;
mod players;
mod probe;
mod protocol;
mod referee;
mod route;
mod seat;
pub mod snapshot;
mod step;
mod supervisor;
mod tuning;
mod watchdog;

pub use fault::{Cause, Fault, Violation};
pub use frontend::{Frontend, Pace, Readiness};
pub use game::{Game, Plan, Player, Turn, WrongPlay};
pub use probe::{Gate, Gates, Wake, journal};
pub use route::{MAX_STEPS, RouteKind};
pub use seat::{Seat, Seats};
pub use step::{ListNode, Operation, Step, Walk};
pub use supervisor::{Ending, OnFault, Options, PostMortem, supervise};
pub use tuning::WaitMode;
pub use watchdog::Heartbeat;
