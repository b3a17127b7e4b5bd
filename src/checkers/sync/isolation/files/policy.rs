//! Decides, for each path of a call, whether the call gets the real file or a private copy.
//!
//! The invariant: a call that changes a file, or makes one, never gets a real path. The only
//! exceptions are those of [`Policy::is_used_in_place`].

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_TMPFILE, O_TRUNC, S_ISVTX};
use nix::unistd::{AccessFlags, Pid, access, geteuid};

use super::calls::Intent;
use super::overlay::{Kept, Overlay};
use super::scratch::{DEV_SHM, Scratch};
use crate::checkers::os::tracing::tracer::pause_alarms;
use crate::checkers::os::turns::Turn;
use crate::checkers::sync::isolation::turns::TurnTaker;
use crate::checkers::sync::isolation::withheld::Withheld;
use crate::support::error::Error;
use crate::support::os::signals::check_quit;
use crate::support::text::printable;

/// What looks like files here is the kernel's own state.
const KERNEL_FOLDERS: [&str; 4] = ["/proc", "/sys", "/dev/pts", "/dev/mqueue"];

/// It lasts for all the runs of a check.
#[derive(Default)]
pub struct Policy {
    pub keeps_files: bool,
    /// Files that were already open when a run came to change them. A descriptor would go on
    /// showing the original, so each run has these copied before it starts.
    pub copied_at_start: BTreeSet<PathBuf>,
    /// Every file that a run changes is added to `copied_at_start`, open or not.
    pub copies_all_at_start: bool,
    /// Shared memory and semaphores that were there before, and that a run has opened.
    old_objects: BTreeSet<PathBuf>,
}

/// What one call does at one path.
pub struct PathUse<'a> {
    pub path: &'a Path,
    pub found: Option<&'a Metadata>,
    pub intent: Intent,
    /// The processes that may have the file open.
    pub processes: &'a [Pid],
}

impl Policy {
    /// Copies what needs it, and gives the path that the kernel is to get.
    pub fn prepare(
        &mut self,
        overlay: &mut Overlay,
        turns: &mut TurnTaker,
        it: &PathUse<'_>,
    ) -> Result<PathBuf, Withheld> {
        let (&PathUse { path, found, intent, .. }, _paused) = (it, pause_alarms());
        let changes = intent.changes(found.is_some());
        if found.is_some_and(|file| overlay.has_copy_of(file)) {
            overlay.make_private(path, Kept::All).map_err(|cause| cannot_copy(path, cause))?;
        }
        if overlay.is_private(path) || KERNEL_FOLDERS.iter().any(|it| path.starts_with(it)) {
            return Ok(overlay.actual(path));
        } else if self.is_used_in_place(it) {
            let is_device = found.is_some_and(|it| it.file_type().is_char_device());
            if !is_device && (changes || !self.keeps_files || is_object(path, intent)) {
                turns.take(Turn::Path(path.to_owned()))?;
            }
            self.old_objects.extend(is_object(path, intent).then(|| path.to_owned()));
            return Ok(path.to_owned());
        } else if changes {
            self.copy_before_change(overlay, it)?;
        } else if intent == Intent::Watch
            && found.is_some()
            && access(path, AccessFlags::W_OK).is_ok()
        {
            self.copy_before_change(overlay, &PathUse { intent: Intent::Change, ..*it })?;
        }
        // A lock on a folder works only if all its users open the same one.
        let opens_folder =
            matches!(intent, Intent::Open { flags } if flags & O_TMPFILE != O_TMPFILE);
        Ok(if opens_folder { overlay.actual(path) } else { overlay.actual_status(path) })
    }

    /// Before a call changes the status of `path` through a descriptor of the real file.
    pub fn prepare_descriptor(&mut self, path: &Path) -> Result<(), Withheld> {
        let is_kernels = KERNEL_FOLDERS.iter().any(|it| path.starts_with(it));
        if self.keeps_files || is_kernels || self.old_objects.contains(path) {
            Ok(())
        } else if self.copied_at_start.insert(path.to_owned()) {
            Err(Withheld::Restart)
        } else {
            Err(cannot_copy(path, Errno::EBUSY.into()).into())
        }
    }

    /// Devices, and FIFOs, shared memory and semaphores that were there before, may have users
    /// outside the run. With `--keep-files`, so is everything but new shared memory and semaphores.
    fn is_used_in_place(&self, &PathUse { path, found, intent, .. }: &PathUse<'_>) -> bool {
        match (found, intent) {
            (None, _) => self.keeps_files && !is_object(path, intent),
            _ if self.keeps_files => true,
            (Some(file), Intent::Open { .. }) if file.is_file() => is_object(path, intent),
            (Some(file), Intent::Open { .. }) => !file.is_dir() && !file.is_symlink(),
            (Some(_), Intent::Unlink | Intent::Change) => self.old_objects.contains(path),
            _ => false,
        }
    }

    /// It refuses what the kernel would refuse on the real file but allow on our copy, and what
    /// would take a needless copy.
    fn copy_before_change(
        &mut self,
        overlay: &mut Overlay,
        it: &PathUse<'_>,
    ) -> Result<(), Withheld> {
        let &PathUse { path, found, intent, processes } = it;
        let failed = |cause: io::Error| Withheld::from(cannot_copy(path, cause));
        let Some(file) = found else {
            if !matches!(intent, Intent::Open { .. } | Intent::Make | Intent::Replace) {
                return Err(Errno::ENOENT.into());
            }
            prepare_folder_of(overlay, path, None)?;
            return overlay.make_private(path, Kept::All).map_err(failed);
        };
        match intent {
            Intent::Make => return Err(Errno::EEXIST.into()),
            Intent::Open { flags } if flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL => {
                return Err(Errno::EEXIST.into());
            }
            Intent::Open { flags } if flags & O_TMPFILE == O_TMPFILE && file.is_dir() => {
                access(&overlay.actual_status(path), AccessFlags::W_OK)?;
                return overlay.copy_folder_status(path).map_err(failed);
            }
            Intent::Open { .. } if file.is_symlink() => return Err(Errno::ELOOP.into()),
            Intent::Open { .. } | Intent::Unlink if file.is_dir() => {
                return Err(Errno::EISDIR.into());
            }
            Intent::Open { flags } if flags & O_DIRECTORY != 0 => return Err(Errno::ENOTDIR.into()),
            Intent::Open { .. } => access(path, AccessFlags::W_OK)?,
            Intent::RemoveFolder if !file.is_dir() => return Err(Errno::ENOTDIR.into()),
            Intent::RemoveFolder | Intent::Replace
                if file.is_dir() && !overlay.list(path).map_err(failed)?.is_empty() =>
            {
                return Err(Errno::ENOTEMPTY.into());
            }
            Intent::Link if file.is_dir() => return Err(Errno::EPERM.into()),
            Intent::Change if !is_ours(file) && access(path, AccessFlags::W_OK).is_err() => {
                return Err(Errno::EPERM.into());
            }
            Intent::Change if file.is_dir() => {
                return overlay.copy_folder_status(path).map_err(failed);
            }
            Intent::Change | Intent::Link => {}
            _ => prepare_folder_of(overlay, path, Some(file))?,
        }
        let kept = match intent {
            Intent::Unlink => Kept::Nothing,
            Intent::Open { flags } if flags & O_TRUNC != 0 => Kept::Status,
            _ => Kept::All,
        };
        let may_be_stale = kept != Kept::Nothing && intent != Intent::Replace;
        let is_in_use = || self.copies_all_at_start || is_open(path, processes);
        if may_be_stale && is_in_use() && self.copied_at_start.insert(path.to_owned()) {
            return Err(Withheld::Restart);
        }
        overlay.make_private(path, kept).map_err(failed)
    }
}

/// Whether the call makes or opens shared memory or a semaphore, and not an ordinary file.
/// `shm_open` always gives `O_NOFOLLOW`, and `sem_open` puts `sem.` before the name.
pub fn is_object(path: &Path, intent: Intent) -> bool {
    let is_semaphore =
        path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"sem."));
    path.parent() == Some(&DEV_SHM)
        && match intent {
            Intent::Open { flags } => is_semaphore || flags & O_NOFOLLOW != 0,
            _ => is_semaphore && intent == Intent::Make,
        }
}

pub fn cannot_copy(path: &Path, cause: io::Error) -> Error {
    check_quit().err().unwrap_or_else(|| {
        let folder = printable(&Scratch::parent_for(path));
        Error::system(
            format_args!("keep the program's changes to {} in {folder}", printable(path)),
            cause,
            "make room there or set TMPDIR, or let the program change the real file with --keep-files",
        )
    })
}

/// A call is to make or remove the name `path`, under which `file` is now.
fn prepare_folder_of(
    overlay: &mut Overlay,
    path: &Path,
    file: Option<&Metadata>,
) -> Result<(), Withheld> {
    let folder = path.parent().ok_or(Errno::EBUSY)?;
    access(&overlay.actual_status(folder), AccessFlags::W_OK | AccessFlags::X_OK)?;
    let is_sticky = folder.metadata().is_ok_and(|it| it.mode() & S_ISVTX != 0 && !is_ours(&it));
    if is_sticky && file.is_some_and(|it| !is_ours(it)) {
        return Err(Errno::EPERM.into());
    }
    Ok(overlay.copy_folder_status(folder).map_err(|cause| cannot_copy(path, cause))?)
}

fn is_ours(file: &Metadata) -> bool {
    geteuid().is_root() || file.uid() == geteuid().as_raw()
}

/// Whether one of the processes has `path`, or anything below it, open, mapped or as its folder.
fn is_open(path: &Path, processes: &[Pid]) -> bool {
    processes.iter().any(|process| {
        // A process that has ended has no such folders.
        let links = ["fd", "map_files"]
            .into_iter()
            .flat_map(|it| fs::read_dir(format!("/proc/{process}/{it}")));
        let links = links.flatten().flatten().map(|it| it.path());
        let mut links = links.chain([format!("/proc/{process}/cwd").into()]);
        links.any(|link| link.read_link().is_ok_and(|it| it.starts_with(path)))
    })
}
