//! The programs that check a user's own program. The games use none of this.

pub mod grading;
#[allow(unsafe_code)]
pub mod os;
pub mod pile;
#[cfg(target_pointer_width = "64")]
pub mod sync;
pub mod trick;
