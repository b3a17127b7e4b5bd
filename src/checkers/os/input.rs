//! Another program's stdin. A file, unlike a pipe, needs nobody to feed it.

use std::fs::File;
use std::io::{self, Read, Seek};

use nix::sys::memfd::{MFdFlags, memfd_create};

/// All that `source` gives, in a file with no name, ready to be read.
pub fn file_in_memory(mut source: impl Read) -> io::Result<File> {
    let mut file = File::from(memfd_create("stdin", MFdFlags::MFD_CLOEXEC)?);
    io::copy(&mut source, &mut file)?;
    file.rewind()?;
    Ok(file)
}
