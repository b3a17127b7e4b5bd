//! Doing a thread's instruction for it, which takes a hundredth of the time of a stop.

/// The thread's memory. `None` leaves the instruction to the processor.
pub trait Bus {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()>;
    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()>;
}
