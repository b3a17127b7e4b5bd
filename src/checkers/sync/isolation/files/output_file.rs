//! `--output`: the file in which the program leaves its results.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::libc::O_NONBLOCK;

use super::overlay::{Kept, Overlay};

pub struct OutputPath(PathBuf);

impl OutputPath {
    /// Makes the file absent for this run, so that no old result is taken for the run's.
    pub fn hide(path: &Path, overlay: &mut Overlay, keeps_files: bool) -> io::Result<Self> {
        let path = with_real_folder(&std::path::absolute(path)?)?;
        if path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        if path.symlink_metadata().is_ok() {
            if !keeps_files {
                overlay.make_private(&path, Kept::Nothing)?;
            }
            fs::remove_file(overlay.actual(&path))?;
        }
        Ok(Self(path))
    }

    /// The file as the run sees it now. `None` if the run has not made it, as an ordinary file.
    pub fn open(&self, overlay: &Overlay) -> io::Result<Option<File>> {
        // Opening a FIFO would block.
        match File::options().read(true).custom_flags(O_NONBLOCK).open(overlay.actual(&self.0)) {
            Ok(file) => Ok(file.metadata()?.is_file().then_some(file)),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(cause) => Err(cause),
        }
    }
}

/// The path with no link and no `..` before its last name. The run may have yet to make its folders.
fn with_real_folder(path: &Path) -> io::Result<PathBuf> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Ok(path.to_owned());
    };
    match folder.canonicalize() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => with_real_folder(folder),
        real => real,
    }
    .map(|folder| folder.join(name))
}
