//! The scratch folders. The copy of `/a/b` is `SCRATCH/a/b`.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::checkers::os::temporary::TemporaryFolder;

/// The name of every check's scratch folder begins with this.
pub const PREFIX: &str = "sync-check-scratch-";

/// Where the C library keeps named shared memory and semaphores.
pub static DEV_SHM: LazyLock<PathBuf> =
    LazyLock::new(|| Path::new("/dev/shm").canonicalize().unwrap_or("/dev/shm".into()));

/// Each folder is made when it is first needed.
#[derive(Default)]
pub struct Scratch {
    /// This one is in `/dev/shm`, so that shared memory stays in memory.
    for_dev_shm: Option<TemporaryFolder>,
    for_files: Option<TemporaryFolder>,
}

impl Scratch {
    /// The folder that holds the scratch folder for `path`.
    pub fn parent_for(path: &Path) -> PathBuf {
        if path.starts_with(&*DEV_SHM) { DEV_SHM.clone() } else { env::temp_dir() }
    }

    /// Makes the scratch folder for `path`, if it is not there yet.
    pub fn prepare_for(&mut self, path: &Path) -> io::Result<()> {
        let folder =
            if path.starts_with(&*DEV_SHM) { &mut self.for_dev_shm } else { &mut self.for_files };
        if folder.is_none() {
            *folder = Some(TemporaryFolder::new(&Self::parent_for(path), PREFIX)?);
        }
        Ok(())
    }

    /// The scratch folder for `path`, after [`Self::prepare_for`].
    pub fn folder_for(&self, path: &Path) -> &Path {
        let folder = if path.starts_with(&*DEV_SHM) { &self.for_dev_shm } else { &self.for_files };
        folder.as_ref().expect("the folder has been made").path()
    }

    /// Where the copy of `path` belongs.
    pub fn copy_of(&self, path: &Path) -> PathBuf {
        let mut copy = self.folder_for(path).to_owned();
        copy.extend(path.iter().skip(1));
        copy
    }

    /// The path that `copy` stands for. `None` if it is not in a scratch folder.
    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        let inside = self.folders().find_map(|it| copy.strip_prefix(it.path()).ok())?;
        Some(Path::new("/").join(inside))
    }

    pub fn empty(&self) -> io::Result<()> {
        self.folders().try_for_each(TemporaryFolder::empty)
    }

    fn folders(&self) -> impl Iterator<Item = &TemporaryFolder> {
        self.for_dev_shm.iter().chain(&self.for_files)
    }
}
