//! The system calls by which a program could reach past its own run, and what each asks for.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::libc::{self, *};
use nix::unistd::Pid;

use super::arch::{OLDER, OPEN, RENAMEAT};
use super::listener::{Filter, HeldCall, When};
use crate::checkers::os::system_v::SystemV;
use crate::checkers::os::turns::Turn;

pub enum Request {
    /// It needs its turn, but makes nothing that could be removed.
    Use(Vec<Turn>),
    /// If the name is free, the call makes this.
    Make(Name, Kind),
    Link {
        old: Name,
        new: Name,
    },
    Get {
        kind: SystemV,
        key: i32,
        size: usize,
        flags: i32,
    },
    SignalKeeper(i32),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Path(PathBuf),
    /// Of a POSIX message queue, without its slash.
    Queue(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Shared memory, a semaphore, a queue, a FIFO or a socket.
    Ipc,
    /// A folder, or a file that had to be new, made by this thread.
    MaybeLock(u32),
}

impl Name {
    pub fn turn(&self) -> Turn {
        match self {
            Self::Path(path) => Turn::Path(path.clone()),
            Self::Queue(name) => Turn::Queue([b"/", &name[..]].concat()),
        }
    }

    /// Its last part, if it lies directly in `/dev/shm`.
    pub fn in_dev_shm(&self) -> Option<&[u8]> {
        let Self::Path(path) = self else { return None };
        let is_there = path.parent()? == fs::canonicalize("/dev/shm").ok()?;
        is_there.then_some(path.file_name()?.as_bytes())
    }
}

const WRITING: i32 = O_WRONLY | O_RDWR | O_CREAT;

pub fn filter(keeper: Pid) -> Filter {
    let files = [SYS_mkdirat, SYS_mknodat, SYS_linkat, SYS_unlinkat, SYS_renameat2, SYS_bind];
    let objects = [SYS_mq_open, SYS_mq_unlink, SYS_shmget, SYS_semget, SYS_msgget];
    let mut held = Vec::from_iter(files.iter().chain(&objects).map(|&it| (it, When::Always)));
    held.push((SYS_openat, When::HasAnyBit { argument: 2, bits: WRITING }));
    held.extend(OLDER.iter().map(|&(call, ..)| match OPEN {
        Some(open) if call == open => (call, When::HasAnyBit { argument: 1, bits: WRITING }),
        _ => (call, When::Always),
    }));
    let (process, group) = (When::FirstIs(keeper.as_raw()), When::FirstIs(-keeper.as_raw()));
    held.extend([(RENAMEAT, When::Always), (SYS_rt_sigqueueinfo, process)]);
    held.extend([(SYS_kill, process), (SYS_kill, group)]);
    Filter::new(held)
}

/// `None` if the call concerns nobody else.
#[allow(non_upper_case_globals)]
pub fn request(call: &HeldCall) -> Option<Request> {
    let (number, [a, b, c, d, ..]) = with_folders(call.data.nr.into(), call.data.args);
    if let SYS_kill | SYS_rt_sigqueueinfo = number {
        return Some(Request::SignalKeeper(b as i32));
    }
    let caller = Caller::new(call.pid)?;
    let get = |kind, size: u64, flags: u64| Request::Get {
        kind,
        key: a as i32,
        size: size as usize,
        flags: flags as i32,
    };
    let (lock, flags) = (Kind::MaybeLock(call.pid), c as i32);
    Some(match number {
        SYS_openat => {
            let name = caller.path(a, b)?;
            // Unlike `cp` and `fopen`, `shm_open` refuses links, and `sem_open` has its prefix.
            let is_memory = name.in_dev_shm().is_some_and(|file| {
                flags & O_WRONLY == 0 && (flags & O_NOFOLLOW != 0 || file.starts_with(b"sem."))
            });
            match (flags & O_CREAT != 0, is_memory, flags & O_EXCL != 0) {
                (true, true, _) => Request::Make(name, Kind::Ipc),
                (true, _, true) => Request::Make(name, lock),
                _ => Request::Use(vec![name.turn()]),
            }
        }
        SYS_mkdirat => Request::Make(caller.path(a, b)?, lock),
        SYS_mknodat if c as u32 & S_IFMT == S_IFIFO => Request::Make(caller.path(a, b)?, Kind::Ipc),
        SYS_linkat => Request::Link { old: caller.path(a, b)?, new: caller.path(c, d)? },
        SYS_unlinkat => Request::Use(vec![caller.path(a, b)?.turn()]),
        RENAMEAT | SYS_renameat2 => {
            Request::Use(vec![caller.path(a, b)?.turn(), caller.path(c, d)?.turn()])
        }
        SYS_bind => caller.bind(&caller.bytes(b, size_of::<sockaddr_un>().min(c as usize))?)?,
        SYS_mq_open if b as i32 & O_CREAT != 0 => {
            Request::Make(Name::Queue(caller.text(a)?), Kind::Ipc)
        }
        SYS_mq_open | SYS_mq_unlink => Request::Use(vec![Name::Queue(caller.text(a)?).turn()]),
        SYS_shmget => get(SystemV::Segment, b, c),
        SYS_semget => get(SystemV::SemaphoreSet, b, c),
        SYS_msgget => get(SystemV::MessageQueue, 0, b),
        _ => return None,
    })
}

/// Turns each of x86-64's older calls into its twin that takes a folder.
fn with_folders(number: c_long, arguments: [u64; 6]) -> (c_long, [u64; 6]) {
    let Some(&(_, twin, rest)) = OLDER.iter().find(|it| it.0 == number) else {
        return (number, arguments);
    };
    let [third, fourth] = rest(arguments[1]);
    (twin, [AT_FDCWD as u64, arguments[0], third, fourth, 0, 0])
}

struct Caller {
    in_proc: PathBuf,
    memory: File,
}

impl Caller {
    /// `None` if it has become another user, or its names do not mean what ours do.
    fn new(thread: u32) -> Option<Self> {
        let (in_proc, ours) = (PathBuf::from(format!("/proc/{thread}")), Path::new("/proc/self"));
        let view = |it: &Path| {
            let links = ["ns/ipc", "ns/mnt", "root"].map(|link| it.join(link).read_link().ok());
            (links, it.metadata().ok().map(|it| it.uid()))
        };
        let memory = File::open(in_proc.join("mem")).ok()?;
        (view(&in_proc) == view(ours)).then_some(Self { in_proc, memory })
    }

    fn bytes(&self, address: u64, most: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; most];
        let count = self.memory.read_at(&mut bytes, address).ok()?;
        bytes.truncate(count);
        Some(bytes)
    }

    fn text(&self, address: u64) -> Option<Vec<u8>> {
        let bytes = self.bytes(address, libc::PATH_MAX as usize)?;
        Some(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes().to_vec())
    }

    fn path(&self, folder: u64, address: u64) -> Option<Name> {
        self.resolve(folder as i32, &self.text(address)?)
    }

    /// `None` for the likes of `/dev/null` and `/dev/fd/1`, which all may use at once.
    fn resolve(&self, folder: i32, path: &[u8]) -> Option<Name> {
        let start = if folder == AT_FDCWD { "cwd".to_owned() } else { format!("fd/{folder}") };
        let path = self.in_proc.join(start).join(OsStr::from_bytes(path));
        let folder = path.parent()?.canonicalize().ok()?;
        let is_special = folder == Path::new("/dev") || folder.starts_with("/proc");
        (!is_special).then_some(Name::Path(folder.join(path.file_name()?)))
    }

    fn bind(&self, address: &[u8]) -> Option<Request> {
        let (family, rest) = address.split_first_chunk()?;
        match (u16::from_ne_bytes(*family).into(), rest) {
            (AF_UNIX, [1..=255, ..]) => {
                let path = rest.split(|&byte| byte == 0).next()?;
                Some(Request::Make(self.resolve(AT_FDCWD, path)?, Kind::Ipc))
            }
            // The kernel picks a free address.
            (AF_UNIX, []) | (AF_INET | AF_INET6, [0, 0, ..]) => None,
            (AF_UNIX | AF_INET | AF_INET6, _) => {
                Some(Request::Use(vec![Turn::Address(address.to_vec())]))
            }
            _ => None,
        }
    }
}
