//! The random bytes that the program gets, which the seed fixes.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::checkers::sync::model::ids::TaskId;

/// The stream that gives the date. Those of the tasks follow it.
const DATE_STREAM: u64 = 1;

/// Each task has its own stream, so what it draws does not depend on the schedule.
pub struct Random {
    seed: u64,
    streams: BTreeMap<TaskId, ChaCha8Rng>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { seed, streams: BTreeMap::new() }
    }

    pub fn date(&self) -> u64 {
        stream(self.seed, DATE_STREAM).next_u64()
    }

    pub fn fill(&mut self, task: TaskId, bytes: &mut [u8]) {
        let number = DATE_STREAM + 1 + u64::from(task.0);
        self.streams.entry(task).or_insert_with(|| stream(self.seed, number)).fill_bytes(bytes);
    }
}

fn stream(seed: u64, number: u64) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    generator.set_stream(number);
    generator
}
