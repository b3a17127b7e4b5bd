//! Picks this machine's architecture. Any third one builds with aarch64's code, and never runs it.

#[cfg(not(target_arch = "x86_64"))]
pub use super::aarch64::*;
#[cfg(target_arch = "x86_64")]
pub use super::x86_64::*;
