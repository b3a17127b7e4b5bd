//! The lessons: one major round on real processes, with a protocol that is short and mostly wrong.
//!
//! Start with `protocols/`. The rest holds each process before each step, so that the user or a
//! seed can choose who goes next, and says what came of it.

mod board;
mod catalogue;
mod player;
mod protocols;
mod record;
mod round;
mod scheduler;
mod step;
mod verdict;

pub use catalogue::{LESSONS, Lesson};
pub use round::{Process, Round, State};
pub use scheduler::Scheduler;
pub use step::{Action, Operation, Step};
pub use verdict::{Bug, Verdict};
