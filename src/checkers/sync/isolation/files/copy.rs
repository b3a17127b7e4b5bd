//! Copies one file of any kind, with its mode, owner and times.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{Mode, SFlag, UtimensatFlags, mknod, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::{Whence, lseek};

use crate::support::os::signals::check_quit;

/// A signal to quit is looked for after this many bytes.
const PIECE: u64 = 64 << 20;

/// `status` is that of `original`, which is no folder.
pub fn copy_file(original: &Path, status: &Metadata, copy: &Path) -> io::Result<()> {
    if status.is_file() {
        copy_contents(&File::open(original)?, &File::create_new(copy)?)
    } else if status.is_symlink() {
        symlink(original.read_link()?, copy)
    } else {
        let kind = SFlag::from_bits_truncate(status.mode()) & SFlag::S_IFMT;
        Ok(mknod(copy, kind, Mode::empty(), status.rdev())?)
    }
}

pub fn copy_status(status: &Metadata, copy: &Path) -> io::Result<()> {
    // Only root can give a file away. Anybody else then owns the copy, and needs an owner's access.
    let is_same_owner = lchown(copy, Some(status.uid()), None).is_ok();
    _ = lchown(copy, None, Some(status.gid()));
    let as_owner = if status.is_dir() { 0o700 } else { 0o600 };
    if !status.is_symlink() {
        let mode = if is_same_owner { status.mode() } else { status.mode() | as_owner };
        fs::set_permissions(copy, Permissions::from_mode(mode))?;
    }
    let accessed = TimeSpec::new(status.atime(), status.atime_nsec());
    let modified = TimeSpec::new(status.mtime(), status.mtime_nsec());
    Ok(utimensat(AT_FDCWD, copy, &accessed, &modified, UtimensatFlags::NoFollowSymlink)?)
}

/// Holes stay holes, so a large sparse file takes no room.
fn copy_contents(mut original: &File, mut copy: &File) -> io::Result<()> {
    let mut position = 0;
    loop {
        let start = match lseek(original, position, Whence::SeekData) {
            Err(Errno::ENXIO) => return copy.set_len(original.metadata()?.len()),
            start => start?,
        };
        let length = PIECE.min((lseek(original, start, Whence::SeekHole)? - start) as u64);
        original.seek(SeekFrom::Start(start as u64))?;
        copy.seek(SeekFrom::Start(start as u64))?;
        io::copy(&mut original.take(length), &mut copy)?;
        check_quit().map_err(|_| Errno::EINTR)?;
        position = start + length as i64;
    }
}
