//! One run of the program, with one thread going at a time.
//!
//! Shared memory is mapped with no permissions, so each access stops its thread, and is then sent
//! to an *alias*: a second mapping of the same pages. Each part uses only those below it:
//!
//! | Part | Job |
//! |---|---|
//! | `execution` | What a run sees: `enabled`, `take` and `finish` |
//! | `snapshot`, `terminals` | What `--watch` sees of a run at rest, and the commands of `--first` |
//! | `offer`, `step`, `settle`, `livelock`, `time` | The parts of `enabled` and `take` |
//! | `syscall/` | What each system call means, one family to a file |
//! | `stepping/` | What else happens to one task: an access, a call of the library, its creation and end |
//! | `effects/` | What a step uses, and whether it would block |
//! | `state/` | All that a run remembers, one owner to a file |
//! | `plan`, `output` | What to run, and where it prints |
//! | `shell` | The judge, which sees the run's files but is not scheduled |

mod effects;
pub mod execution;
mod livelock;
mod next_lock;
mod offer;
mod output;
pub mod plan;
mod settle;
pub mod shell;
mod snapshot;
mod state;
mod step;
mod stepping;
mod syscall;
mod terminals;
mod time;
