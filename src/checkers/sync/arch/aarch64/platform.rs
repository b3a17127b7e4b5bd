//! What Linux and its C library do in their own way on aarch64. See `x86_64` for the meanings.

use nix::libc::{AT_HWCAP, AT_HWCAP2};

pub const RUNS_AHEAD: bool = false;
/// Not before Linux 6.12.
pub const TRAPS_COUNTER: bool = false;
pub const SMALLEST_GUARD: u64 = 64 << 10;
/// `brk #0`.
pub const BREAKPOINT: [u8; 4] = 0xd420_0000_u32.to_le_bytes();

/// A kernel gives from 39 to 48 bits of address, and puts every stack near their end, ours too.
pub(super) fn end_of_addresses() -> u64 {
    let on_the_stack = 0u8;
    (std::ptr::from_ref(&on_the_stack) as u64).next_power_of_two()
}

/// Above the shadow memory of AddressSanitizer, and below the program.
pub fn remote_address() -> u64 {
    end_of_addresses() / 4
}

/// With these, the C library would copy memory by instructions that the decoder does not know.
pub fn hidden_features(entry: u64) -> u64 {
    const SVE: u64 = 1 << 22;
    const SVE2: u64 = 1 << 1;
    const MOPS: u64 = 1 << 43;
    match entry {
        AT_HWCAP => SVE,
        AT_HWCAP2 => SVE2 | MOPS,
        _ => 0,
    }
}
