//! The system calls: one small, safe owner for each thing of the kernel's.

pub mod affinity;
pub mod atomics;
pub mod children;
pub mod clock;
pub mod memory;
pub mod output;
pub mod process;
pub mod segment;
pub mod semaphore;
pub mod signals;
pub mod terminal;
