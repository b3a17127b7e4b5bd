//! The inode numbers that a run sees. `ftok` makes a key of them, so they must not change.

use std::env;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inode {
    pub device: u64,
    pub number: u64,
}

impl Inode {
    pub fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), number: file.ino() }
    }
}

/// What each file in a scratch folder shows as its inode.
#[derive(Default)]
pub struct ShownInodes {
    shown: FxHashMap<Inode, Inode>,
    new_files: u64,
}

impl ShownInodes {
    pub fn note_copy(&mut self, copy: &Metadata, original: &Metadata) {
        self.shown.insert(Inode::of(copy), Inode::of(original));
    }

    /// A copy shows its original's inode. New files get the same numbers in every run.
    pub fn shown(&mut self, actual: Inode) -> Inode {
        *self.shown.entry(actual).or_insert_with(|| {
            self.new_files += 1;
            Inode { number: first_new_number() + self.new_files, ..actual }
        })
    }
}

/// It depends on the folder, so that the programs of a class need not take turns with one key.
fn first_new_number() -> u64 {
    let mut hasher = DefaultHasher::new();
    env::current_dir().ok().hash(&mut hasher);
    (1 << 31) + hasher.finish() % (1 << 30)
}
