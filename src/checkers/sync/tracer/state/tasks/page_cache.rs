//! A copy of the private memory that the held threads of one address space have used lately.
//! It saves system calls.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::real_memory::RealMemory;
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::sync::arch::{Instruction, LONGEST_INSTRUCTION};

/// No page is smaller.
const PAGE: usize = 4096;
/// So that a thread that roams through much memory does not have it all copied.
const MOST_PAGES: usize = 128;

pub struct PageCache {
    real: RealMemory,
    lines: RefCell<FxHashMap<u64, CachedPage>>,
    /// A store has shown that these pages may be written, so later ones wait for a flush.
    writable: RefCell<FxHashSet<u64>>,
}

struct CachedPage {
    bytes: Box<[u8; PAGE]>,
    /// The bytes that are yet to be written back, if there are any.
    dirty: Option<Range<usize>>,
}

impl PageCache {
    pub fn of(tracee: Tracee) -> Self {
        Self {
            real: RealMemory::of(tracee),
            lines: RefCell::default(),
            writable: RefCell::default(),
        }
    }

    /// The memory behind the cache. Flush the cache before reading that, and forget it before writing.
    pub fn real(&self) -> &RealMemory {
        &self.real
    }

    pub fn load(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        let (first, rest) = bytes.split_at_mut(bytes.len().min(PAGE - address as usize % PAGE));
        self.with_line(address, |line, offset| {
            first.copy_from_slice(&line.bytes[offset..offset + first.len()]);
            Some(())
        })?;
        if rest.is_empty() { Some(()) } else { self.load(address + first.len() as u64, rest) }
    }

    /// `None` also for one that straddles two lines.
    pub fn store(&self, address: u64, bytes: &[u8]) -> Option<()> {
        self.with_line(address, |line, offset| {
            let target = line.bytes.get_mut(offset..offset + bytes.len())?;
            let (start, mut writable) = (address - offset as u64, self.writable.borrow_mut());
            if writable.contains(&start) {
                let (from, to) = (offset, offset + bytes.len());
                let dirty = line.dirty.take().unwrap_or(from..to);
                line.dirty = Some(dirty.start.min(from)..dirty.end.max(to));
            } else {
                self.real.write(address, bytes).ok()?;
                writable.insert(start);
            }
            target.copy_from_slice(bytes);
            Some(())
        })
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.load(address, &mut bytes).map(|()| u64::from_ne_bytes(bytes))
    }

    pub fn instruction(&self, address: u64) -> Option<Instruction> {
        let mut bytes = [0; LONGEST_INSTRUCTION];
        // The code may end just after it.
        let in_line = bytes.len().min(PAGE - address as usize % PAGE);
        self.load(address, &mut bytes).or_else(|| self.load(address, &mut bytes[..in_line]))?;
        Some(Instruction::decode(&bytes, address))
    }

    /// Before the real memory is read. It can only fail for a thread that is dead.
    pub fn flush(&self) {
        for (&start, line) in self.lines.borrow_mut().iter_mut() {
            if let Some(dirty) = line.dirty.take() {
                _ = self.real.write(start + dirty.start as u64, &line.bytes[dirty]);
            }
        }
    }

    /// Before the real memory is written, by us or by the thread.
    pub fn forget(&self) {
        self.flush();
        self.lines.borrow_mut().clear();
    }

    /// Before a system call, which may change what can be written.
    pub fn forget_permissions(&self) {
        self.writable.borrow_mut().clear();
    }

    fn with_line(
        &self,
        address: u64,
        act: impl FnOnce(&mut CachedPage, usize) -> Option<()>,
    ) -> Option<()> {
        if self.lines.borrow().len() > MOST_PAGES {
            self.forget();
        }
        let (offset, mut lines) = (address as usize % PAGE, self.lines.borrow_mut());
        let line = match lines.entry(address - offset as u64) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                let mut bytes = Box::new([0; PAGE]);
                self.real.read(*room.key(), &mut bytes[..]).ok()?;
                room.insert(CachedPage { bytes, dirty: None })
            }
        };
        act(line, offset)
    }
}
