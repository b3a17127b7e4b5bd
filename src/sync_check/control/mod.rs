//! One run of the program, with one thread going at a time.
//!
//! Every thread that is not blocked in the kernel is held just before a *step*: a system call, or
//! an access to shared memory. That memory is mapped with no permissions, so each access stops the
//! thread, and is then sent to a second mapping of the same pages.

mod access;
mod buffers;
mod call;
mod calls;
mod clock;
pub mod driver;
mod fingerprint;
mod injection;
pub mod leftovers;
mod life;
mod loops;
pub mod memory;
pub mod output;
pub mod record;
pub mod run;
mod settle;
mod sleepers;
mod spin;
mod step;
mod task;
mod time;
mod waits;
mod world;
