//! The files as a run sees them: the real ones, overlaid by those in the scratch folders.
//!
//! A path is made *private* before a call changes it. What is there is copied, and from then on
//! only the scratch folder says what is at that path and below it. Making a path private changes
//! nothing that the run can see, so the kernel can then do the call on the copy, or refuse it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::{copy_file, copy_status};
use super::inodes::{Inode, ShownInodes};
use super::scratch::{PREFIX, Scratch};
use crate::checkers::os::tracing::tracer::pause_alarms;

#[derive(Default)]
pub struct Overlay {
    scratch: Scratch,
    private: FxHashSet<PathBuf>,
    /// Real folders whose mode and times are those of their copy, though not all their files are.
    changed_folders: FxHashSet<PathBuf>,
    /// For each copied file with several names: a link to the copy, for its other names.
    hard_links: FxHashMap<Inode, PathBuf>,
    pub inodes: ShownInodes,
}

/// How much of a file the next call leaves, and so how much is worth copying.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    All,
    /// The call truncates the file.
    Status,
    /// The call removes the name.
    Nothing,
}

impl Overlay {
    /// Drops all the run's changes.
    pub fn clear(&mut self) -> io::Result<()> {
        let is_used = !(self.private.is_empty() && self.changed_folders.is_empty());
        *self = Self { scratch: std::mem::take(&mut self.scratch), ..Self::default() };
        let _paused = pause_alarms();
        if is_used { self.scratch.empty() } else { Ok(()) }
    }

    pub fn is_private(&self, path: &Path) -> bool {
        !self.private.is_empty() && path.ancestors().any(|it| self.private.contains(it))
    }

    /// Where the file that the run sees at `path` really is.
    pub fn actual(&self, path: &Path) -> PathBuf {
        if self.is_private(path) { self.scratch.copy_of(path) } else { path.to_owned() }
    }

    /// The same as [`Self::actual`], but a changed folder is its copy too.
    pub fn actual_status(&self, path: &Path) -> PathBuf {
        if self.changed_folders.contains(path) {
            self.scratch.copy_of(path)
        } else {
            self.actual(path)
        }
    }

    /// The inverse of [`Self::actual`].
    pub fn shown(&self, actual: &Path) -> PathBuf {
        self.scratch.original_of(actual).unwrap_or_else(|| actual.to_owned())
    }

    pub fn is_in_scratch(&self, actual: &Path) -> bool {
        self.scratch.original_of(actual).is_some()
    }

    /// Whether this real file has been copied under another of its names.
    pub fn has_copy_of(&self, file: &Metadata) -> bool {
        self.hard_links.contains_key(&Inode::of(file))
    }

    /// The names in a folder. No check's scratch folder is among them.
    pub fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, fs::DirEntry>> {
        let (mut names, _paused) = (BTreeMap::new(), pause_alarms());
        let is_overlaid = self.private.iter().any(|it| it.parent() == Some(folder));
        let copy = (is_overlaid && !self.is_private(folder)).then(|| self.scratch.copy_of(folder));
        for source in copy.into_iter().chain([self.actual(folder)]) {
            for entry in fs::read_dir(&source)? {
                let entry = entry?;
                let name = entry.file_name();
                let is_seen = self.actual(&folder.join(&name)) == entry.path();
                if is_seen && !name.as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
                    names.insert(name, entry);
                }
            }
        }
        Ok(names)
    }

    /// Makes a path private, whether anything is there or not. A folder is copied with all in it.
    pub fn make_private(&mut self, path: &Path, kept: Kept) -> io::Result<()> {
        if self.is_private(path) {
            return Ok(());
        }
        let _paused = pause_alarms();
        let status = match path.symlink_metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            status => Some(status?),
        };
        match status {
            Some(folder) if folder.is_dir() => {
                self.copy_folder_status(path)?;
                for name in self.list(path)?.into_keys() {
                    self.make_private(&path.join(name), Kept::All)?;
                }
            }
            Some(file) => self.add(path, |this, copy| this.copy_file(path, &file, copy, kept))?,
            None => self.add(path, |_, _| Ok(()))?,
        }
        self.private.insert(path.to_owned());
        Ok(())
    }

    /// Lets a call change the mode or the times of a folder, or the names in it.
    pub fn copy_folder_status(&mut self, folder: &Path) -> io::Result<()> {
        if self.is_private(folder) || self.changed_folders.contains(folder) {
            return Ok(());
        }
        let status = folder.metadata()?;
        self.add(folder, |this, copy| {
            fs::create_dir_all(copy)?;
            this.inodes.note_copy(&copy.metadata()?, &status);
            copy_status(&status, copy)
        })?;
        self.changed_folders.insert(folder.to_owned());
        Ok(())
    }

    /// Lets `make` put the copy of `path` in its place, even in a folder that may not be written.
    fn add(
        &mut self,
        path: &Path,
        make: impl FnOnce(&mut Self, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        self.scratch.prepare_for(path)?;
        let copy = self.scratch.copy_of(path);
        let mut locked = Vec::new();
        for folder in path.ancestors().skip(1).filter(|it| self.changed_folders.contains(*it)) {
            let folder = self.scratch.copy_of(folder);
            let mode = folder.metadata()?.mode();
            if mode & 0o700 != 0o700 {
                fs::set_permissions(&folder, Permissions::from_mode(mode | 0o700))?;
                locked.push((folder, mode));
            }
        }
        fs::DirBuilder::new().recursive(true).mode(0o700).create(copy.parent().unwrap_or(&copy))?;
        make(self, &copy)?;
        locked
            .into_iter()
            .try_for_each(|(it, mode)| fs::set_permissions(it, Permissions::from_mode(mode)))
    }

    fn copy_file(
        &mut self,
        path: &Path,
        status: &Metadata,
        copy: &Path,
        kept: Kept,
    ) -> io::Result<()> {
        let inode = Inode::of(status);
        match (kept, self.hard_links.get(&inode)) {
            (Kept::Nothing, _) => return File::create_new(copy).map(drop),
            (_, Some(earlier)) => return fs::hard_link(earlier, copy),
            (Kept::Status, None) => drop(File::create_new(copy)?),
            (Kept::All, None) => copy_file(path, status, copy)?,
        }
        copy_status(status, copy)?;
        self.inodes.note_copy(&copy.symlink_metadata()?, status);
        if status.nlink() > 1 {
            // The run may remove the name `path`, so the link has one that no run can see.
            let name = format!("{PREFIX}{}-{}", inode.device, inode.number);
            let link = self.scratch.folder_for(path).join(name);
            fs::hard_link(copy, &link)?;
            self.hard_links.insert(inode, link);
        }
        Ok(())
    }
}
