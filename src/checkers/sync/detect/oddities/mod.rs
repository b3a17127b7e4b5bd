//! All that is out of the ordinary in a run, whatever its bugs. Some of it explains one of them,
//! and some of it is a warning by itself.

mod calls;
mod children;
mod locks;
mod memory;

pub use calls::is_on_ipc_or_exec;
pub use locks::open_lock;

use super::lock_history::LockHistories;
use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;

pub fn oddities(evidence: Evidence<'_>, histories: &LockHistories) -> Vec<Clue> {
    [
        calls::failures(evidence),
        memory::find(evidence),
        locks::find(histories),
        calls::ends(evidence),
        children::find(evidence),
    ]
    .concat()
}
