//! What the program prints, kept within bounds.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};
use std::os::fd::OwnedFd;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::stat::fstat;
use nix::unistd::{pipe2, read};

const KEPT: usize = 4 << 20;
const KEPT_OF_THE_END: usize = 512;

#[derive(Default)]
pub struct Printed {
    /// Its first few megabytes.
    pub start: Vec<u8>,
    end: VecDeque<u8>,
    hasher: DefaultHasher,
}

impl Printed {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.hasher.finish() == other.hasher.finish()
    }

    pub fn last_line(&self) -> Option<String> {
        let end = Vec::from(self.end.clone());
        String::from_utf8_lossy(&end).trim_end().lines().last().map(str::to_owned)
    }

    fn add(&mut self, bytes: &[u8]) {
        self.start.extend(&bytes[..bytes.len().min(KEPT - self.start.len())]);
        self.end.extend(&bytes[bytes.len().saturating_sub(KEPT_OF_THE_END)..]);
        self.end.drain(..self.end.len().saturating_sub(KEPT_OF_THE_END));
        self.hasher.write(bytes);
    }
}

/// Our end of the program's stdout or stderr.
pub struct Pipe {
    reader: OwnedFd,
    /// As `/proc/PID/fd` shows it.
    pub name: String,
    pub printed: Printed,
}

impl Pipe {
    /// Returns the program's end too.
    pub fn open() -> nix::Result<(Self, OwnedFd)> {
        let (reader, writer) = pipe2(OFlag::O_CLOEXEC)?;
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let name = format!("pipe:[{}]", fstat(&reader)?.st_ino);
        Ok((Self { reader, name, printed: Printed::default() }, writer))
    }

    /// Reads once, without blocking. True if there was something.
    pub fn drain(&mut self, room: &mut [u8]) -> bool {
        let count = read(&self.reader, room).unwrap_or(0);
        self.printed.add(&room[..count]);
        count > 0
    }
}
