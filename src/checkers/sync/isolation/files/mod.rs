//! Gives each run its own view of the files. No call of a run changes a real file, so the files
//! are safe however the check ends, and whatever another program does with them meanwhile.
//!
//! `calls` says which paths a call has, `lookup` follows them through the `overlay`, and `policy`
//! decides what to copy. `listing`, `results` and `sockets` keep the scratch folders out of sight.

pub mod calls;
mod copy;
pub mod inodes;
mod listing;
pub mod lookup;
mod output_file;
mod overlay;
mod policy;
mod results;
mod scratch;
mod sockets;

use std::env;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use calls::{GivenPath, Intent, Slot};
use lookup::FileView;
use nix::errno::Errno;
use nix::libc::msghdr;
use output_file::OutputPath;
use overlay::{Kept, Overlay};
pub use policy::is_object;
use policy::{PathUse, Policy, cannot_copy};
pub use scratch::DEV_SHM;
use sockets::Sockets;

use super::caller::{Arguments, Caller, Replacements};
use super::pids::Pids;
use super::turns::TurnTaker;
use super::withheld::Withheld;
use crate::checkers::sync::arch::Sysno;
use crate::support::error::Error;
use crate::support::text::printable;

#[derive(Default)]
pub struct PrivateFiles {
    overlay: Overlay,
    policy: Policy,
    sockets: Sockets,
    output: Option<OutputPath>,
}

impl PrivateFiles {
    pub(super) fn new(keeps_files: bool, copies_all_at_start: bool) -> Self {
        let mut files = Self::default();
        files.policy.keeps_files = keeps_files;
        files.policy.copies_all_at_start = copies_all_at_start;
        files
    }

    pub(super) fn begin_run(&mut self) -> Result<(), Error> {
        self.policy.copied_at_start.iter().try_for_each(|path| {
            // The program would start in the real folder, and so not go where the copy goes.
            if env::current_dir().is_ok_and(|it| it.starts_with(path)) {
                return Err(Error::Failed(format!(
                    "the program renames or changes {}, in which it runs; start it elsewhere, or allow that with --keep-files",
                    printable(path)
                )));
            }
            self.overlay.make_private(path, Kept::All).map_err(|cause| cannot_copy(path, cause))
        })
    }

    pub(super) fn end_run(&mut self) -> Result<(), Error> {
        self.sockets = Sockets::default();
        self.overlay.clear().map_err(|cause| {
            Error::system(
                "remove the files that a run has made",
                cause,
                "set TMPDIR to another folder",
            )
        })
    }

    /// Makes the file of `--output` absent for the run that has just begun.
    pub fn hide_output(&mut self, path: &Path) -> io::Result<()> {
        self.output = Some(OutputPath::hide(path, &mut self.overlay, self.policy.keeps_files)?);
        Ok(())
    }

    pub fn has_output(&self) -> bool {
        self.output.is_some()
    }

    /// The file of `--output` as the run sees it now. `None` if the run has not made it.
    pub fn open_output(&self) -> io::Result<Option<File>> {
        self.output.as_ref().map_or(Ok(None), |it| it.open(&self.overlay))
    }

    /// Where the file that the run sees at `path` really is. `path` is as in a [`lookup::Lookup`].
    pub fn actual(&self, path: &Path) -> PathBuf {
        self.overlay.actual(path)
    }

    /// The path under which the run knows a file that the kernel calls `actual`.
    pub fn shown(&self, actual: &Path) -> PathBuf {
        self.overlay.shown(actual)
    }

    pub(super) fn paths(
        &self,
        caller: &dyn Caller,
        pids: &Pids,
        number: Sysno,
        given: Arguments,
    ) -> Vec<GivenPath> {
        calls::paths(&FileView { overlay: &self.overlay, pids, caller }, number, given)
    }

    pub(super) fn enter(
        &mut self,
        caller: &mut dyn Caller,
        pids: &Pids,
        turns: &mut TurnTaker,
        (number, given): (Sysno, Arguments),
        paths: &[GivenPath],
    ) -> Result<Replacements, Withheld> {
        self.answer(caller, pids, (number, given), paths)?;
        if let Some(descriptor) = calls::changed_descriptor(number, given, paths)
            && let Ok(file) = caller.link_to(descriptor).read_link()
            && file.is_absolute()
            && file.exists()
            && !self.overlay.is_in_scratch(&file)
        {
            self.policy.prepare_descriptor(&file)?;
        }
        let mut replacements = Replacements::default();
        for path in paths {
            if let Some(actual) = self.redirect(path, pids, turns)? {
                self.replace(caller, given, path, &actual, &mut replacements)?;
            }
        }
        Ok(replacements)
    }

    pub(super) fn leave(
        &mut self,
        caller: &mut dyn Caller,
        (number, given): (Sysno, Arguments),
        paths: &[GivenPath],
        result: i64,
    ) -> Result<(), Error> {
        let (failure, buffer) =
            (Errno::from_raw(-result as i32), results::status_buffer(number, given));
        if result < 0 && matches!(failure, Errno::ENOSPC | Errno::EDQUOT) {
            // The real folder may have had room, so this is not the program's error.
            let copy = self.copy_used_by(caller, given, paths).map(|it| it.0);
            if let Some(path) = copy.filter(|it| !it.starts_with(&*DEV_SHM)) {
                return Err(cannot_copy(&path, failure.into()));
            }
        } else if let (0, Some(buffer)) = (result, buffer) {
            if let Some((_, actual)) = self.copy_used_by(caller, given, paths) {
                results::show_inode(&mut self.overlay, caller, (number, buffer), &actual);
            }
        } else if result >= 0 {
            self.sockets.show_address(caller, number, given);
        }
        Ok(())
    }

    /// Withholds the calls that we answer ourselves, and those that we cannot make harmless.
    fn answer(
        &mut self,
        caller: &mut dyn Caller,
        pids: &Pids,
        (number, given): (Sysno, Arguments),
        paths: &[GivenPath],
    ) -> Result<(), Withheld> {
        use Sysno::*;
        let [_, second, third, fourth, ..] = given.0;
        match (number, paths) {
            (getdents64, _) => listing::answer(&mut self.overlay, pids, caller, given),
            (getcwd, _) => results::answer_getcwd(&self.overlay, pids, caller, given),
            (readlink, [path]) => {
                results::answer_readlink(&self.overlay, pids, caller, path, [second, third])
            }
            (readlinkat, [path]) => {
                results::answer_readlink(&self.overlay, pids, caller, path, [third, fourth])
            }
            (_, [from, to]) if to.intent == Intent::Replace && is_file_onto_folder(from, to) => {
                Err(Errno::EISDIR.into())
            }
            // Every program is ready for a kernel that lacks these.
            (
                openat2 | open_by_handle_at | setxattrat | removexattrat | getxattrat | listxattrat,
                _,
            ) => Err(Errno::ENOSYS.into()),
            (mount | umount2 | move_mount | chroot | pivot_root | swapon | acct, _)
                if !self.policy.keeps_files =>
            {
                Err(Withheld::Failed(Error::Failed(format!(
                    "the program calls {}, whose effect on the files cannot be taken back; allow it with --keep-files",
                    number.name()
                ))))
            }
            _ => Ok(()),
        }
    }

    /// Where the kernel is to look for a path. `None` if it can be given the path as it is.
    fn redirect(
        &mut self,
        given: &GivenPath,
        pids: &Pids,
        turns: &mut TurnTaker,
    ) -> Result<Option<PathBuf>, Withheld> {
        let GivenPath { lookup, intent, .. } = given;
        let may_change = intent.changes(true) || intent.changes(false);
        let found = match &lookup.found {
            Ok(found) => found.as_ref(),
            Err(_) if !lookup.is_redirected && (!may_change || self.policy.keeps_files) => {
                return Ok(None);
            }
            // The kernel needs no access to the folders above the one at which a relative path starts.
            Err(Errno::EACCES) if given.text.is_relative() && !is_reachable(&lookup.passed) => {
                return Err(cannot_copy(&lookup.path, ErrorKind::PermissionDenied.into()).into());
            }
            Err(errno) => return Err((*errno).into()),
        };
        let last =
            given.text.as_os_str().as_bytes().rsplit(|&it| it == b'/').find(|it| !it.is_empty());
        match (intent, last) {
            (Intent::RemoveFolder, Some(b".")) => return Err(Errno::EINVAL.into()),
            (Intent::Move | Intent::Replace, Some(b"." | b"..")) => return Err(Errno::EBUSY.into()),
            _ => {}
        }
        let path_use =
            PathUse { path: &lookup.path, found, intent: *intent, processes: pids.all() };
        let mut actual = self.policy.prepare(&mut self.overlay, turns, &path_use)?;
        let is_redirected = lookup.is_redirected || actual != lookup.path;
        if given.text.as_os_str().as_bytes().ends_with(b"/") {
            actual.push("");
        }
        Ok(is_redirected.then_some(actual))
    }

    /// Has the kernel get `actual` in place of `path`.
    fn replace(
        &mut self,
        caller: &mut dyn Caller,
        given: Arguments,
        path: &GivenPath,
        actual: &Path,
        replacements: &mut Replacements,
    ) -> Result<(), Withheld> {
        let failed = |cause: io::Error| cannot_copy(&path.lookup.path, cause);
        let bytes = match path.slot {
            Slot::Argument(_) => [actual.as_os_str().as_bytes(), &[0]].concat(),
            _ => self
                .sockets
                .address_of(actual, &path.text, path.intent == Intent::Make)
                .map_err(failed)?,
        };
        let address = replacements.push(caller, &bytes)?;
        match path.slot {
            Slot::Argument(index) => replacements.arguments.push((index, address)),
            Slot::Address(index) => {
                replacements.arguments.extend([(index, address), (index + 1, bytes.len() as u64)]);
            }
            Slot::Message(index) => {
                let mut message: [u8; size_of::<msghdr>()] = caller.bytes(given.0[index])?;
                message[..8].copy_from_slice(&address.to_ne_bytes());
                message[sockets::ADDRESS_LENGTH..][..4]
                    .copy_from_slice(&(bytes.len() as u32).to_ne_bytes());
                let message = replacements.push(caller, &message)?;
                replacements.arguments.push((index, message));
            }
        }
        Ok(())
    }

    /// If a call's last path, or else its descriptor, is in a scratch folder: the path that the
    /// run sees, and one by which we reach the file.
    fn copy_used_by(
        &self,
        caller: &dyn Caller,
        given: Arguments,
        paths: &[GivenPath],
    ) -> Option<(PathBuf, PathBuf)> {
        let (actual, way_to_it) = match paths
            .last()
            .map(|it| self.overlay.actual_status(&it.lookup.path))
        {
            Some(actual) => (actual.clone(), actual),
            None => (caller.link_to(given.int(0)).read_link().ok()?, caller.link_to(given.int(0))),
        };
        self.overlay.is_in_scratch(&actual).then(|| (self.overlay.shown(&actual), way_to_it))
    }
}

fn is_file_onto_folder(from: &GivenPath, to: &GivenPath) -> bool {
    from.found().is_some_and(|it| !it.is_dir()) && to.found().is_some_and(|it| it.is_dir())
}

/// Whether we can reach, from the root, the folder in which a lookup has begun.
fn is_reachable(passed: &[PathBuf]) -> bool {
    passed.first().and_then(|it| it.parent()).is_some_and(Path::exists)
}
