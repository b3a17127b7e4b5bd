//! What the kernel says of a process, in `/proc`.
//!
//! Its files hold names and paths, which need not be UTF-8, so they are read as bytes. A process
//! that is gone gives `ESRCH`, and no other error is taken for an empty answer.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::{FIONREAD, O_NONBLOCK, S_IRUSR, S_IWUSR, SIGKILL};
use nix::unistd::Pid;
use procfs::FromRead;
use procfs::process::{MMapPath, MemoryMap, ProcState, Stat, StatFlags};

/// The signal masks of a thread, in which signal n is bit n - 1.
pub struct SignalStatus {
    /// Those sent to the thread or to its process.
    pub pending: u64,
    pub ignored: u64,
    pub handled: u64,
}

pub fn signal_status(thread: Pid) -> nix::Result<SignalStatus> {
    let status = read(thread, "status")?;
    let mask = |name: &str| field(&status, name, 16);
    Ok(SignalStatus {
        pending: mask("SigPnd:")? | mask("ShdPnd:")?,
        ignored: mask("SigIgn:")?,
        handled: mask("SigCgt:")?,
    })
}

/// It is `Sleeping` a moment before the thread sleeps, and may be for one that then need not.
pub fn kernel_state(thread: Pid) -> nix::Result<ProcState> {
    stat(thread)?.state().map_err(|_| Errno::EBADMSG)
}

/// Whether the thread has been killed, is on its way out, or is gone.
pub fn is_dying(thread: Pid) -> nix::Result<bool> {
    let leaving = StatFlags::PF_SIGNALED | StatFlags::PF_EXITING;
    match stat(thread) {
        Ok(it) => Ok(it.flags & leaving.bits() != 0 || it.signal & 1 << (SIGKILL - 1) != 0),
        Err(Errno::ESRCH) => Ok(true),
        Err(cause) => Err(cause),
    }
}

/// The processor time that one thread has used.
pub fn cpu_time(thread: Pid) -> nix::Result<Duration> {
    let stat = stat(thread)?;
    Ok(Duration::from_millis((stat.utime + stat.stime) * 1000 / procfs::ticks_per_second()))
}

pub fn memory_maps(process: Pid) -> nix::Result<Vec<MemoryMap>> {
    let maps = read(process, "maps")?;
    let lines = maps.split(|&it| it == b'\n').filter(|it| !it.is_empty());
    lines.map(|line| parse_mapping(line).ok_or(Errno::EBADMSG)).collect()
}

/// Whether a process has kept the limits on processes and memory that it has inherited from us.
pub fn has_our_limits(process: Pid) -> bool {
    let limits = |process: Pid| {
        let all =
            procfs::process::Process::new(process.as_raw()).and_then(|it| it.limits()).ok()?;
        Some([all.max_processes, all.max_address_space].map(|it| format!("{it:?}")))
    };
    limits(process) == limits(Pid::this())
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
    /// A pipe or a FIFO.
    Pipe,
    Socket,
    Other,
}

/// A process that is gone has none.
pub fn descriptors(process: Pid) -> nix::Result<Vec<Descriptor>> {
    let descriptor = |link: io::Result<fs::DirEntry>| {
        let link = link?;
        let number = link.file_name().to_string_lossy().parse().map_err(|_| Errno::EBADMSG)?;
        let file = link.path().metadata()?;
        let kind = match file.file_type() {
            kind if kind.is_fifo() => FileKind::Pipe,
            kind if kind.is_socket() => FileKind::Socket,
            _ => FileKind::Other,
        };
        // The link's permissions are those with which it was opened.
        let mode = link.metadata()?.mode();
        let (reads, writes) = (mode & S_IRUSR != 0, mode & S_IWUSR != 0);
        Ok(Descriptor { number, device: file.dev(), inode: file.ino(), kind, reads, writes })
    };
    let all =
        fs::read_dir(format!("/proc/{process}/fd")).and_then(|it| it.map(descriptor).collect());
    // The folder of a zombie belongs to root.
    all.map_err(errno).or_else(|cause| if is_dying(process)? { Ok(Vec::new()) } else { Err(cause) })
}

/// Whether a call on the descriptor returns at once.
pub fn is_nonblocking(process: Pid, descriptor: i32) -> nix::Result<bool> {
    let flags = field(&read(process, &format!("fdinfo/{descriptor}"))?, "flags:", 8)?;
    Ok(flags & O_NONBLOCK as u64 != 0)
}

/// How much a pipe holds that the process has open. Somebody must have it open for reading.
pub fn bytes_in_pipe(process: Pid, descriptor: i32) -> nix::Result<i32> {
    let link = format!("/proc/{process}/fd/{descriptor}");
    let pipe = File::options().read(true).custom_flags(O_NONBLOCK).open(link).map_err(errno)?;
    let mut count = 0;
    // SAFETY: the kernel writes one `int`.
    Errno::result(unsafe { nix::libc::ioctl(pipe.as_raw_fd(), FIONREAD, &mut count) })
        .map(|_| count)
}

fn read(thread: Pid, name: &str) -> nix::Result<Vec<u8>> {
    // The files have no size, so a reader would begin with many tiny reads.
    const LIKELY_SIZE: usize = 8 << 10;
    let mut bytes = Vec::with_capacity(LIKELY_SIZE);
    let file = File::open(format!("/proc/{thread}/{name}"));
    file.and_then(|it| it.take(u64::MAX).read_to_end(&mut bytes)).map_err(errno)?;
    Ok(bytes)
}

fn errno(error: io::Error) -> Errno {
    match error.raw_os_error().map_or(Errno::EIO, Errno::from_raw) {
        Errno::ENOENT => Errno::ESRCH,
        other => other,
    }
}

fn stat(thread: Pid) -> nix::Result<Stat> {
    let text = read(thread, &format!("task/{thread}/stat"))?;
    Stat::from_read(String::from_utf8_lossy(&text).as_bytes()).map_err(|_| Errno::EBADMSG)
}

/// The number on the line that begins with `name`.
fn field(text: &[u8], name: &str, radix: u32) -> nix::Result<u64> {
    let value = text.split(|&it| it == b'\n').find_map(|line| line.strip_prefix(name.as_bytes()));
    let number =
        value.and_then(|it| u64::from_str_radix(str::from_utf8(it).ok()?.trim(), radix).ok());
    number.ok_or(Errno::EBADMSG)
}

/// A line such as `7f00-7f10 r-xp 00001000 08:01 42   /usr/lib/libc.so.6`.
fn parse_mapping(line: &[u8]) -> Option<MemoryMap> {
    let mut words = line.splitn(6, |&it| it == b' ');
    let mut word = || str::from_utf8(words.next()?).ok();
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let pair = |word: &str, between: char| {
        word.split_once(between).and_then(|it| hex(it.0).zip(hex(it.1)))
    };
    Some(MemoryMap {
        address: pair(word()?, '-')?,
        perms: word()?.parse().ok()?,
        offset: hex(word()?)?,
        dev: pair(word()?, ':').map(|(major, minor)| (major as i32, minor as i32))?,
        inode: word()?.parse().ok()?,
        pathname: parse_pathname(words.next().unwrap_or_default().trim_ascii_start())?,
        extension: Default::default(),
    })
}

fn parse_pathname(name: &[u8]) -> Option<MMapPath> {
    const NEWLINE: &[u8] = br"\012";
    let is_segment = name.starts_with(b"/SYSV") && name.ends_with(b" (deleted)");
    if is_segment || !name.starts_with(b"/") {
        return MMapPath::from(&String::from_utf8_lossy(name)).ok();
    }
    // A newline is the only byte that the kernel escapes.
    let mut path = name.to_vec();
    while let Some(start) = path.windows(NEWLINE.len()).position(|it| it == NEWLINE) {
        path.splice(start..start + NEWLINE.len(), [b'\n']);
    }
    Some(MMapPath::Path(OsStr::from_bytes(&path).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapped_path_is_read_byte_for_byte() {
        let pathname = |name: &[u8]| {
            let mapping =
                parse_mapping(&[b"7f00-7f10 r-xp 00001000 fe:01 42     ", name].concat()).unwrap();
            assert_eq!(
                (mapping.address, mapping.dev, mapping.inode),
                ((0x7f00, 0x7f10), (254, 1), 42)
            );
            mapping.pathname
        };
        let path = |bytes: &[u8]| MMapPath::Path(OsStr::from_bytes(bytes).into());
        assert_eq!(pathname(b"/\xdcbung 1/a.out "), path(b"/\xdcbung 1/a.out "));
        assert_eq!(pathname(br"/two\012lines"), path(b"/two\nlines"));
        assert_eq!(pathname(b"/SYSV0000002a (deleted)"), MMapPath::Vsys(42));
        assert_eq!(pathname(b"/SYSVINIT/a.out"), path(b"/SYSVINIT/a.out"));
        assert_eq!(pathname(b""), MMapPath::Anonymous);
        assert!(parse_mapping(b"7f00 r-xp").is_none());
    }

    #[test]
    fn a_process_that_is_gone_is_an_error_and_no_empty_answer() {
        let nobody = Pid::from_raw(i32::MAX);
        assert_eq!(memory_maps(nobody).err(), Some(Errno::ESRCH));
        assert_eq!(signal_status(nobody).err(), Some(Errno::ESRCH));
        assert_eq!(is_dying(nobody), Ok(true));
        assert!(!memory_maps(Pid::this()).unwrap().is_empty());
    }
}
