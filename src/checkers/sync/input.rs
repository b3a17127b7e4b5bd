//! `--input`: the same bytes on stdin in every run.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::path::Path;

use crate::checkers::os::input::file_in_memory;
use crate::support::error::Error;
use crate::support::text::printable;

/// Of a pipe, which can be read only once and so is copied.
const MOST_COPIED: u64 = 64 << 20;

pub struct Input(File);

impl Input {
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = path else { return File::open("/dev/null").map(Self).map_err(unreadable) };
        let name = printable(path);
        let refused = |cause: io::Error| {
            Error::system(format_args!("read {name}"), cause, "give --input a file")
        };
        let file = File::open(path).map_err(refused)?;
        if file.metadata().map_err(refused)?.is_file() {
            return Ok(Self(file));
        }
        let copy = file_in_memory(file.take(MOST_COPIED + 1)).map_err(refused)?;
        if copy.metadata().map_err(refused)?.len() > MOST_COPIED {
            return Err(Error::Failed(format!(
                "{name} gives more than 64 MiB; save what is needed in a file"
            )));
        }
        Ok(Self(copy))
    }

    /// Opened anew, so that it is at its start whatever the last run did.
    pub fn for_a_run(&self) -> Result<File, Error> {
        File::open(format!("/proc/self/fd/{}", self.0.as_raw_fd())).map_err(unreadable)
    }
}

fn unreadable(cause: io::Error) -> Error {
    Error::system("open the program's input", cause, "check that /proc and /dev are mounted")
}
