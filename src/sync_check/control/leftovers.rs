//! What the program has made that would outlive it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::mqueue::mq_unlink;
use nix::unistd::Pid;

use crate::os::tracing::ipc::SystemV;
use crate::sync_check::order::trace::{ProcessId, SiteId};

#[derive(Clone, PartialEq, Eq)]
pub enum Object {
    /// A name in `/dev/shm`.
    Name(PathBuf),
    SystemV(SystemV, i32),
    /// A POSIX message queue.
    Queue(String),
    /// A FIFO, a socket or a lock file elsewhere. It is no leak, but would spoil the next run.
    Obstacle(PathBuf),
}

#[derive(Clone)]
pub struct Leftover {
    pub object: Object,
    pub maker: ProcessId,
    pub site: SiteId,
    /// Of a file, so that somebody else's under the same name is left alone.
    inode: Option<u64>,
    maker_pid: Pid,
}

/// Dropping it removes them all.
#[derive(Default)]
pub struct Leftovers(Vec<Leftover>);

impl Object {
    /// `None` for a file that is the program's to keep.
    pub fn of_file(path: PathBuf, is_obstacle: bool) -> Option<Self> {
        let shared = fs::canonicalize("/dev/shm").ok();
        if shared.is_some_and(|shared| path.parent() == Some(&shared)) {
            return Some(Self::Name(path));
        }
        is_obstacle.then_some(Self::Obstacle(path))
    }

    fn path(&self) -> Option<&Path> {
        if let Self::Name(path) | Self::Obstacle(path) = self { Some(path) } else { None }
    }

    fn inode(&self) -> Option<u64> {
        Some(self.path()?.symlink_metadata().ok()?.ino())
    }
}

impl Leftovers {
    pub fn add(&mut self, object: Object, maker: ProcessId, maker_pid: Pid, site: SiteId) {
        self.forget(&object);
        self.0.push(Leftover { inode: object.inode(), object, maker, maker_pid, site });
    }

    /// The program has removed it, so the name or the id may now be anybody's.
    pub fn forget(&mut self, object: &Object) {
        self.0.retain(|leftover| leftover.object != *object);
    }

    pub fn has(&self, object: &Object) -> bool {
        self.0.iter().any(|leftover| leftover.object == *object)
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.0.iter().any(|leftover| leftover.object.path() == Some(path))
    }

    /// A program that has ended by itself meant to leave its ordinary files.
    pub fn spare_ordinary_files(&mut self) {
        self.0.retain(|it| !matches!(&it.object, Object::Obstacle(path) if path.is_file()));
    }

    /// Removes those that are still there, and returns the leaks among them.
    pub fn remove(&mut self) -> Vec<Leftover> {
        // The newest first, so that a folder is empty when its turn comes.
        let mut leaks: Vec<Leftover> = self.0.drain(..).rev().filter(remove).collect();
        leaks.retain(|leftover| !matches!(leftover.object, Object::Obstacle(_)));
        leaks.reverse();
        leaks
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        self.remove();
    }
}

/// A lock file holds nothing, or its maker's pid. Any other file may be somebody's work.
fn holds_data(path: &Path, maker: Pid) -> bool {
    const LONGEST_PID_LINE: u64 = 16;
    let Some(file) = path.symlink_metadata().ok().filter(|it| it.is_file()) else { return false };
    let is_pid = || fs::read_to_string(path).is_ok_and(|text| text.trim() == maker.to_string());
    file.len() > 0 && !(file.len() <= LONGEST_PID_LINE && is_pid())
}

fn remove(Leftover { object, inode, maker_pid, .. }: &Leftover) -> bool {
    match object {
        Object::Obstacle(path) if holds_data(path, *maker_pid) => false,
        Object::Name(path) | Object::Obstacle(path) => {
            object.inode() == *inode
                && fs::remove_file(path).or_else(|_| fs::remove_dir(path)).is_ok()
        }
        Object::SystemV(kind, id) => kind.remove(*id),
        Object::Queue(name) => mq_unlink(name.as_str()).is_ok(),
    }
}
