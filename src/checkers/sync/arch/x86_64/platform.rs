//! What Linux and its C library do in their own way on x86-64.

/// Whether the tracer can do a thread's ordinary instructions, to save it a stop.
pub const RUNS_AHEAD: bool = true;
/// Whether a thread can be made to fault when it reads the processor's counter of time.
pub const TRAPS_COUNTER: bool = true;
/// Below a thread's stack, if a page is not more.
pub const SMALLEST_GUARD: u64 = 4 << 10;
pub const BREAKPOINT: [u8; 1] = [0xcc];

/// Far from anything else in an address space, so that a stray pointer does not find it.
pub fn remote_address() -> u64 {
    0x2000_0000_0000
}

/// The bits of an entry of the auxiliary vector that a program is not to see.
pub fn hidden_features(_: u64) -> u64 {
    0
}
