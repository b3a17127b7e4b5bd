//! A thread that is stopped at a system call, and the arguments of that call.

use std::ffi::{CStr, OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc::{AT_FDCWD, PATH_MAX};
use nix::unistd::Pid;

use super::withheld::{Withheld, errno_of};
use crate::checkers::sync::arch::Sysno;
use crate::support::error::Error;

#[derive(Clone, Copy)]
pub struct Arguments(pub [u64; 6]);

impl Arguments {
    pub fn int(self, index: usize) -> i32 {
        self.0[index] as i32
    }
}

pub trait Caller {
    /// The real id of the thread.
    fn id(&self) -> Pid;

    /// Gives how many bytes could be read.
    fn peek(&self, address: u64, bytes: &mut [u8]) -> nix::Result<usize>;

    fn poke(&mut self, address: u64, bytes: &[u8]) -> nix::Result<()>;

    /// The stack below this address is free.
    fn stack_end(&self) -> u64;

    /// Has the thread make a system call of ours.
    fn call(&mut self, number: Sysno, arguments: &[u64]) -> nix::Result<u64>;
}

impl dyn Caller + '_ {
    pub fn bytes<const N: usize>(&self, address: u64) -> nix::Result<[u8; N]> {
        let mut bytes = [0; N];
        if self.peek(address, &mut bytes)? == N { Ok(bytes) } else { Err(Errno::EFAULT) }
    }

    pub fn int(&self, address: u64) -> nix::Result<i32> {
        self.bytes(address).map(i32::from_ne_bytes)
    }

    pub fn word(&self, address: u64) -> nix::Result<u64> {
        self.bytes(address).map(u64::from_ne_bytes)
    }

    pub fn string(&self, address: u64) -> nix::Result<OsString> {
        let mut bytes = [0; PATH_MAX as usize];
        let count = self.peek(address, &mut bytes)?;
        let too_long = if count == bytes.len() { Errno::ENAMETOOLONG } else { Errno::EFAULT };
        let text = CStr::from_bytes_until_nul(&bytes[..count]).map_err(|_| too_long)?;
        Ok(OsStr::from_bytes(text.to_bytes()).to_owned())
    }

    /// The link in `/proc` to an open file, or with `AT_FDCWD` to the working directory.
    pub fn link_to(&self, descriptor: i32) -> PathBuf {
        match descriptor {
            AT_FDCWD => format!("/proc/{}/cwd", self.id()).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.id()).into(),
        }
    }

    /// The real pid of the thread's process.
    pub fn process_id(&self) -> nix::Result<Pid> {
        self.number_in_proc("status", "Tgid:").map(|it| Pid::from_raw(it as i32))
    }

    /// The offset of an open file.
    pub fn position(&self, descriptor: i32) -> nix::Result<u64> {
        self.number_in_proc(&format!("fdinfo/{descriptor}"), "pos:")
    }

    /// Answers a call that reads from a descriptor: gives it `bytes`, and moves the file's offset.
    pub fn answer_read(&mut self, given: Arguments, bytes: &[u8], position: u64) -> Withheld {
        let [descriptor, buffer, ..] = given.0;
        let done = self
            .poke(buffer, bytes)
            .and_then(|()| self.call(Sysno::lseek, &[descriptor, position]));
        done.map_or_else(Withheld::from, |_| Withheld::Answer(bytes.len() as i64))
    }

    fn number_in_proc(&self, file: &str, label: &str) -> nix::Result<u64> {
        let text = fs::read(format!("/proc/{}/{file}", self.id())).map_err(|it| errno_of(&it))?;
        let text = String::from_utf8_lossy(&text);
        text.lines().find_map(|it| it.strip_prefix(label)?.trim().parse().ok()).ok_or(Errno::EIO)
    }
}

/// The arguments that the kernel gets in place of the program's.
#[derive(Default)]
pub struct Replacements {
    /// Each argument's index, and its new value.
    pub arguments: Vec<(usize, u64)>,
    stack_used: u64,
}

impl Replacements {
    pub fn applied_to(&self, mut arguments: [u64; 6]) -> [u64; 6] {
        self.arguments.iter().for_each(|&(index, value)| arguments[index] = value);
        arguments
    }

    /// Puts `bytes` below the caller's stack, and gives their address.
    pub fn push(&mut self, caller: &mut dyn Caller, bytes: &[u8]) -> Result<u64, Withheld> {
        self.stack_used += bytes.len().next_multiple_of(8) as u64;
        let address = caller.stack_end().wrapping_sub(self.stack_used);
        // A stack grows only when its own thread writes below it, as this call makes it do.
        let written = caller.poke(address, bytes).or_else(|_| {
            caller.call(Sysno::rt_sigpending, &[address, 8])?;
            caller.poke(address, bytes)
        });
        match written {
            Ok(()) => Ok(address),
            Err(Errno::ESRCH) => Err(Errno::ESRCH.into()),
            Err(cause) => {
                let way_out = "give the program a larger stack";
                Err(Error::system("put a path on the program's stack", cause, way_out).into())
            }
        }
    }
}
