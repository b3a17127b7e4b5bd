//! What the games need to know of a process, from `/proc`.

use std::fs;
use std::os::unix::fs::MetadataExt;

use nix::unistd::Pid;

/// The process's state in the kernel's words, such as `S (sleeping)`. `None` if it is gone.
pub fn state(pid: Pid) -> Option<String> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| Some(line.strip_prefix("State:")?.trim().to_owned()))
}

/// A child of `fork` inherits every lock, but no thread that would release one. A release
/// build does not ask, since an emulator or a profiler may add a harmless thread of its own.
pub fn assert_one_thread() {
    // A folder has two links, and one more for each folder in it.
    debug_assert!(
        fs::metadata("/proc/self/task").ok().is_none_or(|threads| threads.nlink() <= 3),
        "only a process with one thread may fork"
    );
}
