//! The pids that a run sees. Each is translated wherever the kernel takes or gives one.
//!
//! The C library's own copy of a thread's id stays real, since the kernel compares it with the
//! word of a robust or priority-inheriting mutex.

mod calls;
mod numbers;
pub mod proc;

pub use numbers::Pids;
