//! The POSIX shared-memory segment: a `T`, then one bell for each process.
//!
//! Its name is removed as soon as it is mapped. Players inherit the mapping through `fork`, and
//! the kernel frees it with the last of them, however they end.

use std::marker::PhantomData;
use std::{fs, io, process, slice};

use nix::errno::Errno;
use nix::fcntl::{OFlag, posix_fallocate};
use nix::sys::mman::shm_open;
use nix::sys::signal::kill;
use nix::sys::stat::Mode;
use nix::unistd::Pid;
use shared_memory::{Shmem, ShmemConf, ShmemError};
use zerocopy::FromBytes;

use super::bell::Bell;
use super::seat::{Seat, Seats};
use crate::error::Error;

const PREFIX: &str = "card-table-";

/// `T` is made of atomics, and `FromBytes` proves it valid whatever another process writes.
pub struct Segment<T> {
    mapping: Shmem,
    seats: Seats,
    holds: PhantomData<T>,
}

impl<T: FromBytes + Sync> Segment<T> {
    pub const BELLS_OFFSET: usize = size_of::<T>().next_multiple_of(align_of::<Bell>());

    pub fn create(seats: Seats) -> Result<Self, Error> {
        const { assert!(align_of::<T>() <= 4096, "a mapping is only aligned to a page") };
        remove_stale_names();
        let size = Self::BELLS_OFFSET + seats.processes() * size_of::<Bell>();
        let mapping = map(size).map_err(|cause| {
            let attempt = format!("create {} KiB of shared memory", size.div_ceil(1024));
            Error::system(attempt, cause, "check that /dev/shm is writable and has room")
        })?;
        let mut segment = Self { mapping, seats, holds: PhantomData };
        segment.reset_bells()?;
        Ok(segment)
    }

    /// Silences every bell. No player may be alive.
    pub fn reset_bells(&mut self) -> Result<(), Error> {
        self.bells().iter().try_for_each(Bell::reset).map_err(|cause| {
            Error::system("create a semaphore", cause, "run on a system with POSIX semaphores")
        })
    }

    pub fn data(&self) -> &T {
        // SAFETY: the mapping starts with room for a `T`, is aligned for it and lives as long as
        // `self`. Any bytes are a valid `T`, and other processes change them only atomically.
        unsafe { &*self.mapping.as_ptr().cast() }
    }

    /// `None` for a seat that this table does not have.
    pub fn bell(&self, seat: Seat) -> Option<&Bell> {
        self.bells().get(self.seats.index(seat)?)
    }

    fn bells(&self) -> &[Bell] {
        // SAFETY: `create` mapped this many bells at this aligned offset. A `sem_t` is plain bytes.
        unsafe {
            let first = self.mapping.as_ptr().add(Self::BELLS_OFFSET);
            slice::from_raw_parts(first.cast(), self.seats.processes())
        }
    }

    pub fn seats(&self) -> Seats {
        self.seats
    }

    pub fn name(&self) -> &str {
        self.mapping.get_os_id()
    }

    pub fn size(&self) -> usize {
        self.mapping.len()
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
            // A tick came, or a referee in another container took our name for a stale one.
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

/// Removes the names of referees that were killed between creating a segment and unlinking it.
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
