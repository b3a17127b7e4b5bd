//! Why the kernel is not given a system call.

use std::io;

use nix::errno::Errno;

use crate::support::error::Error;

#[derive(Debug)]
pub enum Withheld {
    /// This is the call's result.
    Answer(i64),
    /// The run is to be made again from its start, with what has been learnt.
    Restart,
    /// The check cannot go on.
    Failed(Error),
}

/// The call fails, as it would in a plain run.
impl From<Errno> for Withheld {
    fn from(errno: Errno) -> Self {
        Self::Answer(-(errno as i64))
    }
}

impl From<Error> for Withheld {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub fn errno_of(cause: &io::Error) -> Errno {
    cause.raw_os_error().map_or(Errno::EINVAL, Errno::from_raw)
}
