//! The names that have been found for the memories and locks of a run.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checkers::sync::model::ids::{Lock, MemoryId, SiteId};
use crate::checkers::sync::model::layouts::Pointer;
use crate::checkers::sync::model::record::Names;

const MOST_POINTERS: usize = 4096;

#[derive(Clone, Default)]
pub struct KnownNames {
    tried: FxHashSet<(SiteId, MemoryId)>,
    pointers: Vec<Pointer>,
    locks: FxHashMap<Lock, Option<String>>,
}

impl KnownNames {
    /// False if the variables of this site are not worth another look.
    pub fn begin_try(&mut self, site: SiteId, memory: MemoryId) -> bool {
        self.pointers.len() < MOST_POINTERS && self.tried.insert((site, memory))
    }

    pub fn add_pointer(&mut self, pointer: Pointer) {
        if !self.pointers.iter().any(|it| it.target == pointer.target && it.path == pointer.path) {
            self.pointers.push(pointer);
        }
    }

    pub fn has_tried(&self, lock: Lock) -> bool {
        self.locks.contains_key(&lock)
    }

    pub fn add_lock(&mut self, lock: Lock, name: Option<String>) {
        self.locks.insert(lock, name);
    }

    pub fn close(self) -> Names {
        let locks = self.locks.into_iter().filter_map(|(lock, name)| Some((lock, name?)));
        Names { pointers: self.pointers, locks: locks.collect() }
    }
}
