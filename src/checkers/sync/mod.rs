//! `sync-check`: runs another program in many schedules of its processes, and reports what goes wrong.
//!
//! One thread of the program goes at a time. The others are held before a *step*: an access to
//! shared memory, or a system call. Read `run.rs` next, and then `tracer/execution.rs`.
//!
//! | Part | Job |
//! |---|---|
//! | `model` | Plain data, and the only thing that the next three have in common |
//! | `tracer` | Holds the real processes, offers their steps, and takes the one that is chosen |
//! | `explore` | Chooses: each way of doing so is a `Scheduler`. Pure. |
//! | `detect` | From the record of a run to its bugs. Pure. |
//! | `explain` | From a bug to its cause and a tested fix, by further runs |
//! | `report` | From bugs to words, as text or JSON |
//! | `symbols` | From addresses to lines, names and types |
//! | `arch` | All that depends on the processor |
//! | `settings`, `input`, `output_file` | What the user has asked for; the program's stdin, and the file of its results |
//! | `run`, `runner`, `check` | One run; the input and time that it gets; the loop over the runs |
//! | `class`, `judge` | The grades of one program or of many; the user's own test of a run |
//! | `watch` | `--watch`: the keyboard as one more scheduler |
//!
//! `docs/sync-check-code.md` has each part's invariant, and says how to add a system call.

mod arch;
mod check;
pub mod class;
mod detect;
mod explain;
mod explore;
mod input;
mod isolation;
mod judge;
pub mod model;
mod output_file;
mod report;
mod run;
mod runner;
pub mod settings;
mod symbols;
mod tracer;
mod watch;

pub use arch::IS_SUPPORTED;
pub use check::check;
pub use watch::watch;
