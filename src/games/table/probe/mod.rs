//! All that watches or disturbs a wait, a write or a post.

mod gate;
mod hooks;
pub mod journal;
mod notes;
mod sabotage;
mod slow_motion;

pub use gate::{Gate, Gates};
pub use hooks::Probe;
pub use notes::{Notes, Stopwatch, Wake};
pub use sabotage::Sabotage;
pub use slow_motion::{Brake, SlowMotion};
