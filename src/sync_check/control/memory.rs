//! The shared memory of a run, and where each address space has it.

use std::ops::{Index, Range};
use std::path::{Path, PathBuf};

use procfs::process::{MMapPath, MemoryMap};

use crate::sync_check::code::stacks::CodeMap;
use crate::sync_check::order::trace::{Location, MemoryId, SiteId};

pub const PAGE: u64 = 4096;
/// The second mappings lie far from anything else, so that a stray pointer does not find them.
const FIRST_DETOUR: u64 = 0x2000_0000_0000;

#[derive(Clone, PartialEq, Eq)]
pub enum Backing {
    Anonymous,
    SystemV { key: i32 },
    File(PathBuf),
}

pub struct Memory {
    pub backing: Backing,
    /// As the program asked for it, not rounded up to pages.
    pub size: u64,
    pub mapped_at: SiteId,
    /// The device and the inode. A System V segment has its id for the latter.
    identity: ((i32, i32), u64),
}

#[derive(Default)]
pub struct Memories(Vec<Memory>);

impl Index<MemoryId> for Memories {
    type Output = Memory;

    fn index(&self, memory: MemoryId) -> &Memory {
        &self.0[memory.0 as usize]
    }
}

impl Memories {
    /// What the kernel lists as `mapping`, which is new unless some process has mapped it before.
    pub fn identify(&mut self, mapping: &MemoryMap, size: u64, mapped_at: SiteId) -> MemoryId {
        let backing = match &mapping.pathname {
            MMapPath::Vsys(key) => Backing::SystemV { key: *key },
            MMapPath::Path(path) if !path.to_string_lossy().starts_with("/dev/zero") => {
                Backing::File(path.to_string_lossy().trim_end_matches(" (deleted)").into())
            }
            _ => Backing::Anonymous,
        };
        let identity = (mapping.dev, mapping.inode);
        let kind = std::mem::discriminant;
        let is_it = |it: &Memory| it.identity == identity && kind(&it.backing) == kind(&backing);
        let index = self.0.iter().position(is_it).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(Memory { backing, size, mapped_at, identity });
        }
        MemoryId(index as u32)
    }

    /// `sem_open` maps a file under a temporary name, and only then gives it the real one.
    pub fn rename(&mut self, from: &Path, to: &Path) {
        let old = Backing::File(from.to_owned());
        for memory in self.0.iter_mut().filter(|memory| memory.backing == old) {
            memory.backing = Backing::File(to.to_owned());
        }
    }
}

/// Shared memory as the program sees it, with no permissions, and its second mapping.
#[derive(Clone)]
pub struct Mapping {
    pub addresses: Range<u64>,
    pub start: Location,
    pub detour: u64,
    /// What the program believes that it may do.
    pub protection: u64,
}

impl Mapping {
    pub fn location(&self, address: u64) -> Location {
        Location { offset: self.start.offset + (address - self.addresses.start), ..self.start }
    }

    pub fn detour_of(&self, address: u64) -> u64 {
        self.detour + (address - self.addresses.start)
    }

    pub fn length(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    fn part(&self, addresses: Range<u64>) -> Option<Self> {
        let addresses =
            addresses.start.max(self.addresses.start)..addresses.end.min(self.addresses.end);
        (!addresses.is_empty()).then(|| Self {
            start: self.location(addresses.start),
            detour: self.detour_of(addresses.start),
            protection: self.protection,
            addresses,
        })
    }
}

/// An address space. Threads share one, and so does a child of `vfork` until its `exec`.
#[derive(Clone, Default)]
pub struct Space {
    pub mappings: Vec<Mapping>,
    pub code: CodeMap,
    /// Where its latest system call was made.
    pub call_instruction: u64,
    detours_used: u64,
}

impl Space {
    pub fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.addresses.contains(&address))
    }

    pub fn location(&self, address: u64) -> Option<Location> {
        self.mapping(address).map(|mapping| mapping.location(address))
    }

    /// An address at which the same byte is not forbidden.
    pub fn reachable(&self, address: u64) -> u64 {
        self.mapping(address).map_or(address, |mapping| mapping.detour_of(address))
    }

    pub fn reachable_address_of(&self, at: Location) -> Option<u64> {
        self.mappings.iter().filter(|mapping| mapping.start.memory == at.memory).find_map(
            |mapping| {
                let into = at.offset.checked_sub(mapping.start.offset)?;
                (into < mapping.length()).then_some(mapping.detour + into)
            },
        )
    }

    /// The shared parts of these addresses.
    pub fn parts(&self, addresses: Range<u64>) -> impl Iterator<Item = Mapping> {
        self.mappings.iter().filter_map(move |mapping| mapping.part(addresses.clone()))
    }

    /// Forgets those parts, and returns them.
    pub fn forget(&mut self, addresses: Range<u64>) -> Vec<Mapping> {
        let gone: Vec<Mapping> = self.parts(addresses.clone()).collect();
        if !gone.is_empty() {
            let kept = self.parts(0..addresses.start).chain(self.parts(addresses.end..u64::MAX));
            self.mappings = kept.collect();
        }
        gone
    }

    /// With a page left free after it, so that running over the end still crashes.
    pub fn room_for_detour(&mut self, length: u64) -> u64 {
        let address = FIRST_DETOUR + self.detours_used;
        self.detours_used += length + PAGE;
        address
    }
}
