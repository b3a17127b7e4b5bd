//! A POSIX semaphore that processes share. A [`Segment`](super::segment::Segment) owns it.

use std::cell::UnsafeCell;

use nix::errno::Errno;
use nix::libc;

/// Aligned so that no two share a cache line or a prefetched pair of them.
#[repr(C, align(128))]
pub struct Semaphore(UnsafeCell<libc::sem_t>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waited {
    /// The value was above 0, and is now one less.
    Taken,
    /// A signal's handler ran first.
    Interrupted,
}

impl Semaphore {
    /// `sem_init`, to the value 0.
    ///
    /// # Safety
    /// It is new or destroyed: POSIX leaves a second `sem_init` undefined.
    pub(super) unsafe fn init(&self) -> nix::Result<()> {
        const BETWEEN_PROCESSES: libc::c_int = 1;
        // SAFETY: the pointer is to a live, aligned `sem_t`, and the caller vouches for the rest.
        Errno::result(unsafe { libc::sem_init(self.0.get(), BETWEEN_PROCESSES, 0) }).map(drop)
    }

    /// `sem_destroy`.
    ///
    /// # Safety
    /// It is initialised, and nobody uses it again before another `init`.
    pub(super) unsafe fn destroy(&self) {
        // SAFETY: as in `init`.
        unsafe { libc::sem_destroy(self.0.get()) };
    }

    /// `sem_wait`.
    pub fn wait(&self) -> nix::Result<Waited> {
        // SAFETY: a segment lends out only the semaphores that it has initialised.
        match Errno::result(unsafe { libc::sem_wait(self.0.get()) }) {
            Ok(_) => Ok(Waited::Taken),
            Err(Errno::EINTR) => Ok(Waited::Interrupted),
            Err(cause) => Err(cause),
        }
    }

    /// `sem_post`.
    pub fn post(&self) -> nix::Result<()> {
        // SAFETY: as in `wait`.
        Errno::result(unsafe { libc::sem_post(self.0.get()) }).map(drop)
    }

    /// `sem_trywait`: true if it was taken.
    pub fn try_wait(&self) -> bool {
        // SAFETY: as in `wait`.
        unsafe { libc::sem_trywait(self.0.get()) == 0 }
    }

    /// `sem_getvalue`: the posts that nobody has taken yet.
    pub fn value(&self) -> i32 {
        let mut value = 0;
        // SAFETY: as in `wait`, and `value` outlives the call.
        unsafe { libc::sem_getvalue(self.0.get(), &mut value) };
        value
    }
}
