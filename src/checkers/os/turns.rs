//! Lets checks whose programs use the same name or key take turns.
//!
//! A turn is a lock on one byte of `/dev/null`. Every user has that file, nothing is made or left,
//! and the kernel drops the lock however its holder ends.

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use crate::support::error::Error;
use crate::support::os::clock::nap;
use crate::support::os::signals::check_quit;

const RETRY: Duration = Duration::from_millis(2);

/// What two programs could both use.
#[derive(Hash)]
pub enum Shared<'a> {
    /// From the root, with no links in its folder.
    Path(&'a Path),
    SystemVKey(i32),
    /// The name of a POSIX message queue, or the address of a socket.
    Name(&'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn(i64);

impl From<Shared<'_>> for Turn {
    fn from(shared: Shared<'_>) -> Self {
        let mut hasher = DefaultHasher::new();
        shared.hash(&mut hasher);
        Self((hasher.finish() >> 2) as i64)
    }
}

/// Those that are held. Dropping it gives them back.
pub struct Turns(File);

impl Turns {
    /// Waits for each of `wanted`. All take them in one order, so no two wait for each other.
    pub fn wait_for(wanted: &BTreeSet<Turn>) -> Result<Self, Error> {
        let file = File::options().write(true).open("/dev/null");
        let turns =
            Self(file.map_err(|cause| Error::system("open /dev/null", cause, "mount /dev"))?);
        for &turn in wanted {
            while !turns.try_take(turn) {
                check_quit()?;
                nap(RETRY);
            }
        }
        Ok(turns)
    }

    /// False if another check has it. Then give all back before waiting for it.
    pub fn try_take(&self, Turn(byte): Turn) -> bool {
        let (l_type, l_whence) = (libc::F_WRLCK as i16, libc::SEEK_SET as i16);
        let lock = libc::flock { l_type, l_whence, l_start: byte, l_len: 1, l_pid: 0 };
        fcntl(&self.0, FcntlArg::F_OFD_SETLK(&lock)) != Err(Errno::EAGAIN)
    }
}
