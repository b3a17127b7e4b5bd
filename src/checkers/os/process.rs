//! What the kernel says of a process, in `/proc`.

use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::time::Duration;

use nix::libc::{FIONREAD, O_NONBLOCK, S_IRUSR, S_IWUSR, SIGKILL};
use nix::unistd::Pid;
use procfs::process::{MemoryMap, ProcState, Process, Stat, StatFlags, Status};
use procfs::{ProcError, ProcResult};

/// `None` if it is gone. A thread's id gives that thread's.
pub fn status(pid: Pid) -> Option<Status> {
    Process::new(pid.as_raw()).and_then(|process| process.status()).ok()
}

/// It is `Sleeping` a moment before the thread sleeps, and may be for one that then need not.
pub fn kernel_state(pid: Pid) -> Option<ProcState> {
    Process::new(pid.as_raw()).and_then(|process| process.stat()?.state()).ok()
}

/// The thread has been killed, is on its way out, or is gone.
pub fn is_dying(thread: Pid) -> bool {
    let leaving = StatFlags::PF_SIGNALED | StatFlags::PF_EXITING;
    match thread_stat(thread) {
        Ok(it) => it.flags & leaving.bits() != 0 || it.signal & 1 << (SIGKILL - 1) != 0,
        Err(cause) => matches!(cause, ProcError::NotFound(_)),
    }
}

/// That of one thread.
pub fn cpu_time(thread: Pid) -> Duration {
    let ticks = thread_stat(thread).map_or(0, |stat| stat.utime + stat.stime);
    Duration::from_millis(ticks * 1000 / procfs::ticks_per_second())
}

fn thread_stat(thread: Pid) -> ProcResult<Stat> {
    Process::new(thread.as_raw())?.task_from_tid(thread.as_raw())?.stat()
}

/// Empty if it is gone.
pub fn memory_maps(pid: Pid) -> Vec<MemoryMap> {
    let maps = Process::new(pid.as_raw()).and_then(|process| process.maps());
    maps.map(|maps| maps.0).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Descriptor {
    pub number: i32,
    pub device: u64,
    pub inode: u64,
    pub kind: FileKind,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Or a FIFO.
    Pipe,
    Socket,
    Other,
}

pub fn descriptors(process: Pid) -> Vec<Descriptor> {
    let links = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let descriptor = |link: fs::DirEntry| {
        let (file, number) =
            (link.path().metadata().ok()?, link.file_name().to_str()?.parse().ok()?);
        let kind = match file.file_type() {
            kind if kind.is_fifo() => FileKind::Pipe,
            kind if kind.is_socket() => FileKind::Socket,
            _ => FileKind::Other,
        };
        // The link's permissions are those with which it was opened.
        let mode = link.metadata().ok()?.mode();
        Some(Descriptor {
            number,
            device: file.dev(),
            inode: file.ino(),
            kind,
            reads: mode & S_IRUSR != 0,
            writes: mode & S_IWUSR != 0,
        })
    };
    links.filter_map(descriptor).collect()
}

/// Whether a call on it returns at once. False if it is not open.
pub fn is_nonblocking(process: Pid, descriptor: i32) -> bool {
    let info =
        fs::read_to_string(format!("/proc/{process}/fdinfo/{descriptor}")).unwrap_or_default();
    let flags = info
        .lines()
        .find_map(|line| i32::from_str_radix(line.strip_prefix("flags:")?.trim(), 8).ok());
    flags.is_some_and(|it| it & O_NONBLOCK != 0)
}

/// In a pipe that the process has open, for reading unless somebody else reads it.
pub fn bytes_in_pipe(process: Pid, descriptor: i32) -> Option<i32> {
    let pipe = fs::File::options()
        .read(true)
        .custom_flags(O_NONBLOCK)
        .open(format!("/proc/{process}/fd/{descriptor}"))
        .ok()?;
    let mut count = 0;
    // SAFETY: the kernel writes one `int`.
    (unsafe { nix::libc::ioctl(pipe.as_raw_fd(), FIONREAD, &mut count) } == 0).then_some(count)
}

/// Whether a process has kept the limits on processes and memory that it has inherited from us.
pub fn has_our_limits(process: Pid) -> bool {
    let limits = |process: Pid| {
        let all = Process::new(process.as_raw()).and_then(|it| it.limits()).ok()?;
        Some([all.max_processes, all.max_address_space].map(|it| format!("{it:?}")))
    };
    limits(process) == limits(Pid::this())
}
