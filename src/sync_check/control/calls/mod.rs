//! What each system call means to us, one subject to a file.

pub mod futex;
pub mod kinds;
pub mod mappings;
pub mod objects;
pub mod ordering;
pub mod pointers;
pub mod signals;
pub mod timeouts;
pub mod timers;
pub mod virtual_time;
