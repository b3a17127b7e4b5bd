//! The memory of one address space, read and written in spite of the protection that we gave it.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use nix::errno::Errno;
use rangemap::RangeSet;

use crate::checkers::os::tracing::tracee::Tracee;

pub struct RealMemory {
    /// Any living thread of the address space.
    tracee: Cell<Tracee>,
    /// The private pages whose permissions we have taken away.
    forbidden: RefCell<RangeSet<u64>>,
    /// The private pages that are watched, whether they are forbidden at the moment or not.
    watched: RefCell<RangeSet<u64>>,
    /// `/proc/PID/mem`, which ignores permissions but is slower.
    file: OnceCell<Option<File>>,
}

impl RealMemory {
    pub fn of(tracee: Tracee) -> Self {
        let (forbidden, watched, file) = Default::default();
        Self { tracee: Cell::new(tracee), forbidden, watched, file }
    }

    pub fn reach_through(&self, tracee: Tracee) {
        self.tracee.set(tracee);
    }

    pub fn forbidden(&self) -> Ref<'_, RangeSet<u64>> {
        self.forbidden.borrow()
    }

    pub fn note_protection(&self, pages: Range<u64>, is_forbidden: bool) {
        let mut forbidden = self.forbidden.borrow_mut();
        match is_forbidden {
            _ if pages.is_empty() => {}
            true => forbidden.insert(pages),
            false => forbidden.remove(pages),
        }
    }

    pub fn watched(&self) -> Ref<'_, RangeSet<u64>> {
        self.watched.borrow()
    }

    pub fn note_watched(&self, pages: RangeSet<u64>) {
        self.watched.replace(pages);
    }

    /// Gives how many bytes could be read.
    pub fn read_some(&self, address: u64, bytes: &mut [u8]) -> nix::Result<usize> {
        if !self.is_partly_forbidden(address, bytes.len()) {
            return self.tracee.get().read_some(address, bytes);
        }
        self.file()?.read_at(bytes, address).ok().filter(|&count| count > 0).ok_or(Errno::EFAULT)
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> nix::Result<()> {
        if self.read_some(address, bytes)? == bytes.len() { Ok(()) } else { Err(Errno::EFAULT) }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        if !self.is_partly_forbidden(address, bytes.len()) {
            return self.tracee.get().write(address, bytes);
        }
        self.file()?.write_all_at(bytes, address).map_err(|_| Errno::EFAULT)
    }

    /// Whether the kernel lets us reach a page that has no permissions, as the one at `address`.
    pub fn can_force(&self, address: u64) -> bool {
        self.file().is_ok_and(|file| file.read_exact_at(&mut [0], address).is_ok())
    }

    fn is_partly_forbidden(&self, address: u64, length: usize) -> bool {
        let forbidden = self.forbidden.borrow();
        !forbidden.is_empty()
            && forbidden.overlaps(&(address..address.saturating_add(length as u64)))
    }

    fn file(&self) -> nix::Result<&File> {
        let path = || format!("/proc/{}/mem", self.tracee.get().0);
        let open = || File::options().read(true).write(true).open(path()).ok();
        self.file.get_or_init(open).as_ref().ok_or(Errno::EACCES)
    }
}
