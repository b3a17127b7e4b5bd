//! The system calls that only the checkers need, behind safe types.

pub mod input;
pub mod mapped_file;
pub mod pipe;
pub mod process;
pub mod program;
pub mod stack;
pub mod system_v;
pub mod temporary;
#[cfg(target_pointer_width = "64")]
pub mod tracing;
pub mod turns;
