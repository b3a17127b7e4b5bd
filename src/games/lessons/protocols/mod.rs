//! A player's whole life, six times over. The live view shows these files as they are.

pub mod hand_off;
pub mod lost_wakeup;
pub mod no_semaphores;
pub mod one_lock;
pub mod post_early;
pub mod two_locks;
