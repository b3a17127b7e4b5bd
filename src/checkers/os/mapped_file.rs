//! A file that is read through memory.

use std::fs::File;
use std::io;

use memmap2::Mmap;

/// Only for a program or a library that is running, and only for as long as that runs.
pub fn map_running_code(file: &File) -> io::Result<Mmap> {
    // SAFETY: nobody may write a running program, and the loader trusts its libraries likewise.
    unsafe { Mmap::map(file) }
}
