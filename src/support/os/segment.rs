//! A POSIX shared-memory segment: a `T`, then some semaphores.
//!
//! Its name is removed as soon as it is mapped. Children inherit the mapping through `fork`, and
//! the kernel frees it with the last of them, however they end.

use std::marker::PhantomData;
use std::{fs, io, slice};

use nix::errno::Errno;
use nix::fcntl::{OFlag, posix_fallocate};
use nix::sys::mman::shm_open;
use nix::sys::signal::kill;
use nix::sys::stat::{Mode, umask};
use nix::unistd::Pid;
use shared_memory::{Shmem, ShmemConf, ShmemError};

use super::atomics::AtomicsOnly;
use super::output::FILE_SIZE_ADVICE;
use super::semaphore::Semaphore;
use crate::support::error::Error;

const PREFIX: &str = "card-table-";
/// The kernel's `PID_MAX_LIMIT`.
const HIGHEST_PID: i32 = 1 << 22;
/// Far more than any segment of ours.
const LARGEST_SIZE: u64 = 16 << 20;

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
        // The segment's mode is 0600, whatever the user wants for files.
        let users_mask = umask(Mode::S_IRWXG | Mode::S_IRWXO);
        let mapping = map(size);
        umask(users_mask);
        let mapping = mapping.map_err(|cause| {
            let way_out = match cause.raw_os_error().map(Errno::from_raw) {
                Some(Errno::EFBIG) => FILE_SIZE_ADVICE,
                Some(Errno::EMFILE) => "raise the limit on open files (ulimit -n)",
                Some(Errno::ENOMEM) => "free some memory, or raise its limit (ulimit -v)",
                _ => "check that /dev/shm is writable and has room",
            };
            let attempt = format!("create {} KiB of shared memory", size.div_ceil(1024));
            Error::system(attempt, cause, way_out)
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

    /// The same memory as [`Self::data`], for sabotage. Atomics of two sizes must not race, so a
    /// release build has no such view.
    #[cfg(debug_assertions)]
    pub fn data_bytes(&self) -> &[std::sync::atomic::AtomicU8] {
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
        let name = format!("/{}", name_for(Pid::this(), rand::random()));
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

fn name_for(owner: Pid, random: u32) -> String {
    format!("{PREFIX}{owner}-{random:08x}")
}

/// The pid in `name`, if that is exactly what [`name_for`] would give.
fn owner_of(name: &str) -> Option<Pid> {
    let (pid, random) = name.strip_prefix(PREFIX)?.split_once('-')?;
    let pid = Pid::from_raw(pid.parse().ok().filter(|pid| (1..=HIGHEST_PID).contains(pid))?);
    (name == name_for(pid, u32::from_str_radix(random, 16).ok()?)).then_some(pid)
}

/// Removes the names of processes that were killed between creating a segment and unlinking it.
fn remove_stale_names() {
    let is_gone = |pid: Pid| pid == Pid::this() || kill(pid, None) == Err(Errno::ESRCH);
    for entry in fs::read_dir("/dev/shm").into_iter().flatten().flatten() {
        if entry.file_name().to_str().and_then(owner_of).is_some_and(is_gone) && is_blank(&entry) {
            // Another user's name cannot be removed, and does no harm.
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Nothing is written to a segment while it has a name, so a file with contents is not ours.
fn is_blank(entry: &fs::DirEntry) -> bool {
    entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SIZE)
        && fs::read(entry.path()).is_ok_and(|bytes| bytes.iter().all(|&byte| byte == 0))
}
