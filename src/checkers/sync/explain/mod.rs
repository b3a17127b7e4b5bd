//! From a finding to its cause and its fix. `diagnosis` is the way in.
//!
//! A fact belongs in a cause only if the bug depends on it, and a fix is given only if it has been
//! tried. Every further run goes through `trial`.
//!
//! | Part | Job |
//! |---|---|
//! | `shrink` | Takes out the context switches that the bug does not need |
//! | `conflicts` | Finds the pairs of steps that could be swapped |
//! | `order` | Swaps one pair of steps at a time, and runs again |
//! | `walk` | Follows what the last step depends on, back through one run |
//! | `fix` | Proposes changes to the synchronisation, and tries each on the running program |
//! | `false_alarm` | Knows a run that has gone wrong only because the clocks have jumped |

mod conflicts;
pub mod diagnosis;
pub mod false_alarm;
mod fix;
mod follower;
mod last_steps;
mod order;
mod shrink;
pub mod trial;
pub mod walk;
