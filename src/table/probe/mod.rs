//! All that watches or disturbs a wait, a write or a post.

mod hooks;
pub mod journal;
mod notes;
mod sabotage;

pub use hooks::{Operation, Probe};
pub use notes::{Notes, Stopwatch, Wake};
pub use sabotage::Sabotage;
