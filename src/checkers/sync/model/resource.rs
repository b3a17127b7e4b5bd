//! What a program can make that outlives its processes.

use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    /// A name in `/dev/shm`.
    Name(PathBuf),
    Segment(i32),
    SemaphoreSet(i32),
    MessageQueue(i32),
    /// A POSIX message queue.
    Queue(OsString),
    /// A FIFO, a socket or a lock file elsewhere. It is no leak.
    File(PathBuf),
}
