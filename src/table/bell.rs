//! A process-shared POSIX semaphore with exactly one waiter.
//!
//! With two waiters on one glibc semaphore, killing one can leave the other asleep after a post.
//! So each process has a bell of its own, which anyone may ring.

use std::cell::UnsafeCell;

use nix::errno::Errno;
use nix::libc;

/// Aligned so that no two bells share a cache line or a prefetched pair of them.
#[repr(C, align(128))]
pub struct Bell(UnsafeCell<libc::sem_t>);

impl Bell {
    /// Makes this a silent semaphore, whatever its bytes were. No other process may be using it.
    pub fn reset(&self) -> nix::Result<()> {
        const BETWEEN_PROCESSES: libc::c_int = 1;
        // SAFETY: the pointer is to a live, aligned `sem_t`, which `sem_init` only writes.
        Errno::result(unsafe { libc::sem_init(self.0.get(), BETWEEN_PROCESSES, 0) }).map(drop)
    }

    /// `sem_post`. It fails only on a semaphore that has been written over.
    pub fn ring(&self) -> nix::Result<()> {
        // SAFETY: a `Segment` resets its bells before it lends them out.
        Errno::result(unsafe { libc::sem_post(self.0.get()) }).map(drop)
    }

    /// `sem_wait`: true once rung, false if a signal came first.
    pub fn wait(&self) -> bool {
        // SAFETY: as in `ring`.
        unsafe { libc::sem_wait(self.0.get()) == 0 }
    }

    /// `sem_trywait`: true if it had been rung.
    pub fn try_wait(&self) -> bool {
        // SAFETY: as in `ring`.
        unsafe { libc::sem_trywait(self.0.get()) == 0 }
    }

    /// `sem_getvalue`: the rings that nobody has taken yet.
    pub fn value(&self) -> i32 {
        let mut value = 0;
        // SAFETY: as in `ring`, and `value` outlives the call.
        unsafe { libc::sem_getvalue(self.0.get(), &mut value) };
        value
    }
}
