//! The registers of a call, as DWARF numbers them. See `x86_64` for the meanings.

use gimli::{AArch64, Register, Vendor};

use super::platform::end_of_addresses;

/// Its tables also say where the return address is signed.
pub const VENDOR: Vendor = Vendor::AArch64;
pub const STACK_POINTER: Register = AArch64::SP;
pub const FRAME_POINTER: Register = AArch64::X29;
pub const RETURN_ADDRESS: Register = AArch64::X30;
pub const SPARE: Register = AArch64::X30;
pub const LEAF_FRAME: (i64, Option<i64>) = (0, None);

/// Pointer authentication keeps its signature in the bits that no address has.
pub fn without_signature(return_address: u64) -> u64 {
    return_address & (end_of_addresses() - 1)
}
