//! Buffered output whose writes a signal can cut short.
//!
//! `write_all` would retry after each signal, and a process blocked on a full pipe would then
//! notice neither Ctrl-C nor a dead child.

use std::os::fd::AsFd;
use std::path::Path;
use std::{env, io};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;

use super::signals;
use crate::error::Error;
use crate::text::printable;

pub struct Output {
    file: Box<dyn AsFd>,
    name: String,
    /// What has not been written yet.
    pub buffer: Vec<u8>,
    /// The start of `buffer` that has been.
    written: usize,
}

impl Output {
    /// How much is worth a write.
    const FULL: usize = 64 * 1024;

    pub fn new(file: impl AsFd + 'static, name: impl Into<String>) -> Self {
        Self { file: Box::new(file), name: name.into(), buffer: Vec::new(), written: 0 }
    }

    pub fn stdout() -> Self {
        Self::new(io::stdout(), "stdout")
    }

    pub fn stderr() -> Self {
        Self::new(io::stderr(), "stderr")
    }

    pub fn is_full(&self) -> bool {
        self.buffer.len() >= Self::FULL
    }

    /// Writes once, which blocks until the next tick at most. True if nothing is left.
    pub fn write_some(&mut self) -> Result<bool, Error> {
        if !self.buffer.is_empty() {
            match nix::unistd::write(&self.file, &self.buffer[self.written..]) {
                Ok(count) => self.written += count,
                Err(Errno::EINTR) => {}
                Err(Errno::EAGAIN) => _ = self.has_room(PollTimeout::NONE),
                Err(Errno::EPIPE) => return Err(Error::Quit(Signal::SIGPIPE)),
                Err(cause) => {
                    let attempt = format!("write to {}", self.name);
                    return Err(Error::system(attempt, cause, "make room, or send it elsewhere"));
                }
            }
        }
        if self.written == self.buffer.len() {
            self.buffer.clear();
            self.written = 0;
        }
        Ok(self.buffer.is_empty())
    }

    /// Writes everything. After a signal to quit, only what a file or a reader takes at once.
    pub fn drain(&mut self) -> Result<(), Error> {
        loop {
            if let Err(quit) = signals::check_quit() {
                let is_done = self.has_room(PollTimeout::ZERO) && self.write_some()?;
                return if is_done { Ok(()) } else { Err(quit) };
            }
            if self.write_some()? {
                return Ok(());
            }
        }
    }

    fn has_room(&self, timeout: PollTimeout) -> bool {
        poll(&mut [PollFd::new(self.file.as_fd(), PollFlags::POLLOUT)], timeout) == Ok(1)
    }

    pub fn print(&mut self, text: &str) -> Result<(), Error> {
        self.buffer.extend_from_slice(text.as_bytes());
        self.drain()
    }
}

/// Puts a message on stderr, under the program's name. The program goes on even if that fails.
pub fn say(message: &str) {
    let path = env::args_os().next().unwrap_or_default();
    let program = printable(Path::new(Path::new(&path).file_name().unwrap_or_default()));
    _ = Output::stderr().print(&format!("{program}: {message}\n"));
}
