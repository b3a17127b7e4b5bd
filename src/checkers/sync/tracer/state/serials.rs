//! Numbers the kernel's objects in the order in which the run meets them.

use std::cell::RefCell;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use rustc_hash::FxHashMap;

use crate::checkers::sync::model::effect::Serial;
use crate::checkers::sync::model::ids::MemoryId;

/// How the kernel knows an object. It may differ from run to run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KernelId {
    File {
        device: u64,
        inode: u64,
    },
    /// A shared memory that no file gives access to.
    Memory(MemoryId),
    /// The hash of a path, a queue's name or a socket's address.
    Name(u64),
    Key(i32),
    Segment(i32),
    SemaphoreSet(i32),
    MessageQueue(i32),
}

#[derive(Default)]
pub struct Serials(RefCell<FxHashMap<KernelId, Serial>>);

impl KernelId {
    pub fn of_file(file: &Metadata) -> Self {
        Self::File { device: file.dev(), inode: file.ino() }
    }
}

impl Serials {
    pub fn of(&self, id: KernelId) -> Serial {
        let fresh = self.fresh();
        *self.0.borrow_mut().entry(id).or_insert(fresh)
    }

    /// The serial that the next new object will get.
    pub fn fresh(&self) -> Serial {
        Serial(self.0.borrow().len() as u32)
    }
}
