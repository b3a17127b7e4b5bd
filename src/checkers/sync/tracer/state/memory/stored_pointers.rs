//! The addresses that are stored in shared memory, and what each meant to its writer.

use rustc_hash::FxHashMap;

use crate::checkers::sync::model::ids::{Location, ProcessId};

const MOST_FOLLOWED: usize = 4096;
const MOST_TOLD: usize = 16;

#[derive(Default)]
pub struct StoredPointers {
    stored: FxHashMap<Location, Stored>,
    told: usize,
}

#[derive(Clone, Copy)]
pub struct Stored {
    pub writer: ProcessId,
    pub entry: usize,
    pub address: u64,
    /// To the writer, when it was last looked at.
    pub meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Shared(Location),
    Bytes([u8; 8]),
}

impl StoredPointers {
    pub fn store(&mut self, at: Location, stored: Stored) {
        if self.stored.len() < MOST_FOLLOWED {
            self.stored.insert(at, stored);
        }
    }

    /// `None` once enough strays have been told of.
    pub fn at(&self, at: Location) -> Option<Stored> {
        self.stored.get(&at).copied().filter(|_| self.told < MOST_TOLD)
    }

    pub fn count_stray(&mut self) {
        self.told += 1;
    }

    pub fn written_by(&mut self, writer: ProcessId) -> impl Iterator<Item = &mut Stored> {
        self.stored.values_mut().filter(move |it| it.writer == writer)
    }
}
