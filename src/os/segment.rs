//! A POSIX shared-memory segment: a `T`, then some semaphores.
//!
//! Its name is removed as soon as it is mapped. Children inherit the mapping through `fork`, and
//! the kernel frees it with the last of them, however they end.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU8;
use std::{fs, io, process, slice};

use nix::errno::Errno;
use nix::fcntl::{OFlag, posix_fallocate};
use nix::sys::mman::shm_open;
use nix::sys::signal::kill;
use nix::sys::stat::Mode;
use nix::unistd::Pid;
use shared_memory::{Shmem, ShmemConf, ShmemError};

use super::atomics::AtomicsOnly;
use super::semaphore::Semaphore;
use crate::error::Error;

const PREFIX: &str = "card-table-";

pub struct Segment<T: AtomicsOnly> {
    mapping: Shmem,
    /// How many semaphores are initialised.
    ready: usize,
    holds: PhantomData<T>,
}

impl<T: AtomicsOnly> Segment<T> {
    pub const SEMAPHORES_OFFSET: usize = size_of::<T>().next_multiple_of(align_of::<Semaphore>());

    /// The data and the semaphores all start at 0.
    pub fn create(semaphores: usize) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= 4096, "a mapping is only aligned to a page") };
        remove_stale_names();
        let size = Self::SEMAPHORES_OFFSET + semaphores * size_of::<Semaphore>();
        let mapping = map(size).map_err(|cause| {
            let attempt = format!("create {} KiB of shared memory", size.div_ceil(1024));
            Error::system(attempt, cause, "check that /dev/shm is writable and has room")
        })?;
        let mut segment = Self { mapping, ready: 0, holds: PhantomData };
        segment.renew_semaphores()?;
        Ok(segment)
    }

    /// Destroys the semaphores and makes new ones. End the processes that use them first.
    pub fn renew_semaphores(&mut self) -> Result<(), Error> {
        self.destroy_semaphores();
        for index in 0..self.slots().len() {
            // SAFETY: those from `ready` on are new or destroyed.
            unsafe { self.slots()[index].init() }.map_err(|cause| {
                Error::system("create a semaphore", cause, "run on a system with POSIX semaphores")
            })?;
            self.ready += 1;
        }
        Ok(())
    }

    fn destroy_semaphores(&mut self) {
        // SAFETY: these are initialised, and with `&mut self` none of them is lent out.
        self.semaphores().iter().for_each(|semaphore| unsafe { semaphore.destroy() });
        self.ready = 0;
    }

    pub fn data(&self) -> &T {
        // SAFETY: the mapping starts with room for a `T`, is aligned for it and lives as long as
        // `self`. A `T` is atomics only, so it is valid whatever another process writes.
        unsafe { &*self.mapping.as_ptr().cast() }
    }

    /// The same memory as [`Self::data`].
    pub fn data_bytes(&self) -> &[AtomicU8] {
        // SAFETY: as in `data`.
        unsafe { slice::from_raw_parts(self.mapping.as_ptr().cast(), size_of::<T>()) }
    }

    pub fn semaphores(&self) -> &[Semaphore] {
        &self.slots()[..self.ready]
    }

    fn slots(&self) -> &[Semaphore] {
        let count = (self.size() - Self::SEMAPHORES_OFFSET) / size_of::<Semaphore>();
        // SAFETY: `create` mapped this many at this aligned offset, and a `sem_t` is plain bytes.
        unsafe {
            slice::from_raw_parts(self.mapping.as_ptr().add(Self::SEMAPHORES_OFFSET).cast(), count)
        }
    }

    pub fn name(&self) -> &str {
        self.mapping.get_os_id()
    }

    pub fn size(&self) -> usize {
        self.mapping.len()
    }
}

impl<T: AtomicsOnly> Drop for Segment<T> {
    fn drop(&mut self) {
        self.destroy_semaphores();
    }
}

fn map(size: usize) -> io::Result<Shmem> {
    loop {
        // Containers can share /dev/shm and still repeat pids, so the pid alone would not do.
        let name = format!("/{PREFIX}{}-{:08x}", process::id(), rand::random::<u32>());
        let mut mapping = ShmemConf::new().os_id(&name).size(size).create().map_err(os_error)?;
        // Claim the pages now, or a full /dev/shm would be a SIGBUS at the first write.
        let claimed = shm_open(name.as_str(), OFlag::O_RDWR, Mode::empty())
            .and_then(|file| posix_fallocate(file, 0, size as nix::libc::off_t));
        match claimed {
            // A tick came, or a process in another container took our name for a stale one.
            Err(Errno::EINTR | Errno::ENOENT) => continue,
            other => other?,
        }
        mapping.set_owner(false);
        _ = nix::sys::mman::shm_unlink(name.as_str());
        return Ok(mapping);
    }
}

fn os_error(error: ShmemError) -> io::Error {
    match error {
        ShmemError::MapCreateFailed(code) | ShmemError::UnknownOsError(code) => {
            io::Error::from_raw_os_error(code.cast_signed())
        }
        other => io::Error::other(other.to_string()),
    }
}

/// Removes the names of processes that were killed between creating a segment and unlinking it.
fn remove_stale_names() {
    for entry in fs::read_dir("/dev/shm").into_iter().flatten().flatten() {
        let name = entry.file_name();
        let owner = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.split('-').next());
        let owner = owner.and_then(|pid| pid.parse().ok()).map(Pid::from_raw);
        if owner.is_some_and(|pid| pid == Pid::this() || kill(pid, None) == Err(Errno::ESRCH)) {
            // Another user's name cannot be removed, and does no harm.
            _ = fs::remove_file(entry.path());
        }
    }
}
