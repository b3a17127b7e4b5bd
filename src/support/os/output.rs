//! Buffered output whose writes a signal can cut short.
//!
//! `write_all` would retry after each signal, and a process blocked on a full pipe would then
//! notice neither Ctrl-C nor a dead child.

use std::os::fd::AsFd;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, io};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::sys::stat::{FileStat, SFlag, fstat, stat};

use super::signals;
use crate::support::error::Error;
use crate::support::text::printable;

pub(super) const FILE_SIZE_ADVICE: &str = "raise the limit on file size (ulimit -f)";

/// What stdout and stderr have yet to write, if they go to one place. A write can stop in the
/// middle of a line, and with one queue the other's line comes after the rest of it.
static COMMON_QUEUE: LazyLock<Option<Mutex<Vec<u8>>>> =
    LazyLock::new(|| (FileId::of(io::stdout()) == FileId::of(io::stderr())).then(Mutex::default));

pub struct Output {
    file: Box<dyn AsFd>,
    name: String,
    /// What has not been written yet.
    pub buffer: Vec<u8>,
    queue: Option<&'static Mutex<Vec<u8>>>,
}

impl Output {
    /// How much is worth a write.
    const FULL: usize = 64 * 1024;

    pub fn new(file: impl AsFd + 'static, name: impl Into<String>) -> Self {
        Self { file: Box::new(file), name: name.into(), buffer: Vec::new(), queue: None }
    }

    pub fn stdout() -> Self {
        Self { queue: COMMON_QUEUE.as_ref(), ..Self::new(io::stdout(), "stdout") }
    }

    pub fn stderr() -> Self {
        Self { queue: COMMON_QUEUE.as_ref(), ..Self::new(io::stderr(), "stderr") }
    }

    /// From now on, what is in the buffer comes before anything else that is sent to the same place.
    pub fn take_place_in_queue(&mut self) {
        if let Some(queue) = self.queue {
            queue.lock().unwrap_or_else(PoisonError::into_inner).append(&mut self.buffer);
        }
    }

    pub fn is_full(&self) -> bool {
        self.buffer.len() >= Self::FULL
    }

    /// Writes once, which blocks until the next tick at most. True if nothing is left.
    pub fn write_some(&mut self) -> Result<bool, Error> {
        self.take_place_in_queue();
        let mut queue =
            self.queue.map(|queue| queue.lock().unwrap_or_else(PoisonError::into_inner));
        let unwritten = queue.as_deref_mut().unwrap_or(&mut self.buffer);
        if !unwritten.is_empty() {
            match nix::unistd::write(&self.file, unwritten) {
                Ok(count) => _ = unwritten.drain(..count),
                Err(Errno::EINTR) => {}
                Err(Errno::EAGAIN) => _ = has_room(&self.file, PollTimeout::NONE),
                Err(Errno::EPIPE) => return Err(Error::Quit(Signal::SIGPIPE)),
                Err(cause) => {
                    let way_out = match cause {
                        Errno::EFBIG => FILE_SIZE_ADVICE,
                        _ => "make room, or send it elsewhere",
                    };
                    return Err(Error::system(
                        format_args!("write to {}", self.name),
                        cause,
                        way_out,
                    ));
                }
            }
        }
        Ok(unwritten.is_empty())
    }

    /// Writes everything. After a signal to quit, only what a file or a reader takes at once.
    pub fn drain(&mut self) -> Result<(), Error> {
        loop {
            if let Err(quit) = signals::check_quit() {
                let is_done = has_room(&self.file, PollTimeout::ZERO) && self.write_some()?;
                return if is_done { Ok(()) } else { Err(quit) };
            }
            if self.write_some()? {
                return Ok(());
            }
        }
    }

    pub fn print(&mut self, text: &str) -> Result<(), Error> {
        self.buffer.extend_from_slice(text.as_bytes());
        self.drain()
    }
}

fn has_room(file: impl AsFd, timeout: PollTimeout) -> bool {
    poll(&mut [PollFd::new(file.as_fd(), PollFlags::POLLOUT)], timeout) == Ok(1)
}

/// A file, by whatever name it is reached. Nothing is opened, which would block on a FIFO.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    device: nix::libc::dev_t,
    inode: nix::libc::ino_t,
    /// A terminal or the like, which keeps nothing that could be lost.
    pub is_device: bool,
}

impl FileId {
    pub fn of(file: impl AsFd) -> Option<Self> {
        fstat(file).ok().map(Self::new)
    }

    pub fn at(path: &Path) -> Option<Self> {
        stat(path).ok().map(Self::new)
    }

    fn new(file: FileStat) -> Self {
        let is_device = file.st_mode & SFlag::S_IFMT.bits() == SFlag::S_IFCHR.bits();
        Self { device: file.st_dev, inode: file.st_ino, is_device }
    }
}

/// Puts a message on stderr, under the program's name. The program goes on even if that fails.
pub fn say(message: &str) {
    let path = env::args_os().next().unwrap_or_default();
    let program = printable(Path::new(Path::new(&path).file_name().unwrap_or_default()));
    _ = Output::stderr().print(&format!("{program}: {message}\n"));
}
