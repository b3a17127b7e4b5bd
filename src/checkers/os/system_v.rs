//! Makes, looks at and removes the System V objects of another program.

use std::{mem, ptr};

use nix::errno::Errno;
use nix::libc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SystemV {
    Segment,
    SemaphoreSet,
    MessageQueue,
}

impl SystemV {
    /// `shmget`, `semget` or `msgget`. `size` counts bytes, semaphores or nothing.
    pub fn get(self, key: i32, size: usize, flags: i32) -> nix::Result<i32> {
        // SAFETY: these calls touch no memory.
        Errno::result(unsafe {
            match self {
                Self::Segment => libc::shmget(key, size, flags),
                Self::SemaphoreSet => libc::semget(key, size as i32, flags),
                Self::MessageQueue => libc::msgget(key, flags),
            }
        })
    }

    pub fn has_key(self, key: i32) -> bool {
        key != libc::IPC_PRIVATE && self.get(key, 0, 0) != Err(Errno::ENOENT)
    }

    pub fn exists(self, id: i32) -> bool {
        match self {
            Self::Segment => segment_size(id).is_some(),
            Self::SemaphoreSet => semaphore_value(id, 0).is_some(),
            Self::MessageQueue => queue_length(id).is_some(),
        }
    }

    /// True if it was still there.
    pub fn remove(self, id: i32) -> bool {
        // SAFETY: `IPC_RMID` uses no buffer.
        let result = unsafe {
            match self {
                Self::Segment => libc::shmctl(id, libc::IPC_RMID, ptr::null_mut()),
                Self::SemaphoreSet => libc::semctl(id, 0, libc::IPC_RMID),
                Self::MessageQueue => libc::msgctl(id, libc::IPC_RMID, ptr::null_mut()),
            }
        };
        result == 0
    }
}

pub fn segment_size(id: i32) -> Option<u64> {
    // SAFETY: zeroes are a valid `shmid_ds`, and the call only fills it in.
    unsafe {
        let mut status: libc::shmid_ds = mem::zeroed();
        (libc::shmctl(id, libc::IPC_STAT, &mut status) == 0).then_some(status.shm_segsz as u64)
    }
}

pub fn semaphore_value(set: i32, number: u16) -> Option<i32> {
    // SAFETY: `GETVAL` uses no buffer.
    Errno::result(unsafe { libc::semctl(set, number.into(), libc::GETVAL) }).ok()
}

/// Adds 1 to a semaphore. False if that has failed.
pub fn post_semaphore(set: i32, number: u16) -> bool {
    let mut operation = libc::sembuf { sem_num: number, sem_op: 1, sem_flg: 0 };
    // SAFETY: the call only reads the one operation that it is given.
    unsafe { libc::semop(set, &mut operation, 1) == 0 }
}

pub fn queue_length(id: i32) -> Option<i32> {
    // SAFETY: zeroes are a valid `msqid_ds`, and the call only fills it in.
    unsafe {
        let mut status: libc::msqid_ds = mem::zeroed();
        (libc::msgctl(id, libc::IPC_STAT, &mut status) == 0).then_some(status.msg_qnum as i32)
    }
}
