//! The registers of a call, as DWARF numbers them.

use gimli::{Register, Vendor, X86_64};

pub const VENDOR: Vendor = Vendor::Default;
pub const STACK_POINTER: Register = X86_64::RSP;
pub const FRAME_POINTER: Register = X86_64::RBP;
pub const RETURN_ADDRESS: Register = X86_64::RA;
/// The one register in which a routine may keep its return address, as `vfork` does.
pub const SPARE: Register = X86_64::RDI;
/// For a routine that has pushed nothing: its frame's size, and where in it the return address is.
pub const LEAF_FRAME: (i64, Option<i64>) = (8, Some(-8));

/// Return addresses are not signed here.
pub fn without_signature(return_address: u64) -> u64 {
    return_address
}
