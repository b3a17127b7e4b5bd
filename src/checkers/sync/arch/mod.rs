//! All that depends on the processor. The names here are what an architecture must give.

// The one that is not this machine's is built for its unit tests.
#[cfg(any(test, not(target_arch = "x86_64")))]
#[cfg_attr(target_arch = "x86_64", allow(dead_code))]
mod aarch64;
mod alias;
mod decoded;
pub mod emulation;
pub mod flow;
mod native;
pub mod result;
#[cfg(target_arch = "x86_64")]
mod x86_64;

pub use decoded::{Callee, Exclusive, Operand, Reference};
pub use native::frames::{
    FRAME_POINTER, LEAF_FRAME, RETURN_ADDRESS, SPARE, STACK_POINTER, VENDOR, without_signature,
};
pub use native::instruction::{Instruction, LONGEST_INSTRUCTION};
pub use native::platform::{
    BREAKPOINT, RUNS_AHEAD, SMALLEST_GUARD, TRAPS_COUNTER, hidden_features, remote_address,
};
pub use native::registers::Registers;
pub use native::routine::{
    callee, destination, is_outlined_atomic, leads_to_exclusive_store, reach_of_load, references,
    synchronises,
};
/// System calls go by the names of x86-64, which has them all. Only `Registers` knows numbers.
pub use syscalls::x86_64::Sysno;

pub const IS_SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));

pub fn page_size() -> u64 {
    procfs::page_size()
}
