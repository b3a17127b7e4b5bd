//! The seed's random bytes.

use super::Current;

pub trait UsesRandom {
    fn fill_at_random(&mut self, bytes: &mut [u8]);
}

impl UsesRandom for Current<'_> {
    fn fill_at_random(&mut self, bytes: &mut [u8]) {
        self.machine.random.fill(self.id, bytes);
    }
}
