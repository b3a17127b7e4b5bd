//! The watched memory of a run, and the address spaces that have it.

pub mod actions;
pub mod breakpoints;
pub mod known_names;
pub mod private;
pub mod shared_copy;
pub mod space;
pub mod stored_pointers;
pub mod task_memory;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::{Index, IndexMut};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use procfs::process::{MMapPath, MemoryMap};

use self::known_names::KnownNames;
use self::shared_copy::SharedCopy;
use self::stored_pointers::StoredPointers;
use super::memory::space::Space;
use super::serials::KernelId;
use crate::checkers::sync::model::ids::{MemoryId, SiteId};
use crate::checkers::sync::model::record::{Backing, Memory, Segment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SpaceId(usize);

/// The device and the inode. A System V segment has its id for the latter.
type FileIdentity = ((i32, i32), u64);

#[derive(Default)]
pub struct WatchedMemory {
    memories: Vec<(FileIdentity, Memory)>,
    spaces: Vec<Space>,
    /// The file behind each memory that was mapped from one.
    files: BTreeMap<MemoryId, KernelId>,
    is_open: bool,
    copy: SharedCopy,
    names: KnownNames,
    pointers: StoredPointers,
    /// How many more accesses to private memory inside library calls are looked at.
    library_budget: u32,
}

impl Index<SpaceId> for WatchedMemory {
    type Output = Space;

    fn index(&self, space: SpaceId) -> &Space {
        &self.spaces[space.0]
    }
}

impl IndexMut<SpaceId> for WatchedMemory {
    fn index_mut(&mut self, space: SpaceId) -> &mut Space {
        &mut self.spaces[space.0]
    }
}

impl WatchedMemory {
    pub fn new(library_budget: u32) -> Self {
        Self { library_budget, ..Self::default() }
    }

    /// False once the budget for looking into library calls is used up.
    pub fn spend_on_library(&mut self) -> bool {
        let is_left = self.library_budget > 0;
        self.library_budget -= u32::from(is_left);
        is_left
    }

    /// The memory that stands for one segment of an address space in the trace.
    pub fn private(&mut self, space: SpaceId, segment: Segment) -> MemoryId {
        if let Some(memory) = self[space].private().memory(segment) {
            return memory;
        }
        let (memory, backing) = (MemoryId(self.memories.len() as u32), Backing::Private(segment));
        // No file has such an inode.
        let inode = u64::MAX - u64::from(memory.0);
        let mapped_at = SiteId::default();
        self.memories.push((((0, 0), inode), Memory { backing, size: u64::MAX, mapped_at, inode }));
        self[space].private_mut().note_memory(segment, memory);
        memory
    }

    pub fn is_private(&self, memory: MemoryId) -> bool {
        self.memories[memory.0 as usize].1.is_private()
    }

    /// Whether some process has the file with this inode mapped as shared memory.
    pub fn has_file(&self, inode: u64) -> bool {
        self.memories
            .iter()
            .any(|(_, it)| it.inode == inode && matches!(it.backing, Backing::File(_)))
    }

    /// Whether some process has a private view of the file with this inode.
    pub fn is_viewed(&self, inode: u64) -> bool {
        self.spaces.iter().any(|space| space.views_file(inode))
    }

    pub fn add_space(&mut self, space: Space) -> SpaceId {
        self.spaces.push(space);
        SpaceId(self.spaces.len() - 1)
    }

    /// The first thread is alone and has much to set up, so nothing is forbidden until it forks.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn set_open(&mut self, is_open: bool) {
        self.is_open = is_open;
    }

    pub fn note_file(&mut self, memory: MemoryId, file: KernelId) {
        self.files.insert(memory, file);
    }

    /// The object that a system call changes if it changes the memory's contents.
    pub fn kernel_id(&self, memory: MemoryId) -> KernelId {
        self.files.get(&memory).copied().unwrap_or(KernelId::Memory(memory))
    }

    /// Then a process outside the run may have it too.
    pub fn has_a_name(&self, memory: MemoryId) -> bool {
        !matches!(self.memories[memory.0 as usize].1.backing, Backing::Anonymous)
    }

    pub fn count(&self) -> usize {
        self.memories.len()
    }

    /// What the kernel lists as `mapping`, which is new unless some process has mapped it before.
    pub fn identify(&mut self, mapping: &MemoryMap, size: u64, mapped_at: SiteId) -> MemoryId {
        let backing = match &mapping.pathname {
            MMapPath::Vsys(key) => Backing::SystemV { key: *key },
            MMapPath::Path(path) if !path.to_string_lossy().starts_with("/dev/zero") => {
                let name = path.as_os_str().as_bytes();
                Backing::File(
                    OsStr::from_bytes(name.strip_suffix(b" (deleted)").unwrap_or(name)).into(),
                )
            }
            _ => Backing::Anonymous,
        };
        let (identity, kind) = ((mapping.dev, mapping.inode), std::mem::discriminant);
        let is_it =
            |it: &(FileIdentity, Memory)| it.0 == identity && kind(&it.1.backing) == kind(&backing);
        let index = self.memories.iter().position(is_it).unwrap_or(self.memories.len());
        if index == self.memories.len() {
            self.memories
                .push((identity, Memory { backing, size, mapped_at, inode: mapping.inode }));
        }
        MemoryId(index as u32)
    }

    /// `sem_open` maps a file under a temporary name, and only then gives it the real one.
    pub fn rename(&mut self, from: &Path, to: &Path) {
        let old = Backing::File(from.to_owned());
        for (_, memory) in self.memories.iter_mut().filter(|(_, it)| it.backing == old) {
            memory.backing = Backing::File(to.to_owned());
        }
    }

    pub fn so_far(&self) -> Vec<Memory> {
        self.memories.iter().map(|(_, memory)| memory.clone()).collect()
    }

    /// Drops the cached contents, since something that the tracer did not see may have written.
    pub fn forget_contents(&self) {
        self.copy.forget();
    }

    pub fn names(&self) -> &KnownNames {
        &self.names
    }

    pub fn names_mut(&mut self) -> &mut KnownNames {
        &mut self.names
    }

    pub fn pointers(&mut self) -> &mut StoredPointers {
        &mut self.pointers
    }
}
