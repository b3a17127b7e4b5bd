//! What the program has made that would outlive it.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::libc::{O_NOFOLLOW, O_PATH};
use nix::mqueue::mq_unlink;
use nix::unistd::Pid;

use crate::checkers::os::system_v::SystemV;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::record::Leftover;
use crate::checkers::sync::model::resource::Resource;

/// Beyond so many objects, a FIFO or a lock file is left alone, for want of descriptors.
const MOST_PINNED: usize = 256;

struct Made {
    leftover: Leftover,
    contents: Contents,
    maker_pid: Pid,
    /// Of a file, so that somebody else's under the same name is left alone.
    inode: Option<Inode>,
    /// Or a disk would give that inode to the next file.
    _pin: Option<File>,
}

/// Only a file that holds nobody's work is removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Disposable,
    /// It was opened as an ordinary file.
    Unknown,
    /// The same, and it has been used as shared memory and in no other way.
    Mapped,
    Written,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inode(u64, u64);

impl Inode {
    pub fn of(file: &Metadata) -> Self {
        Self(file.dev(), file.ino())
    }
}

/// Dropping it removes them all.
#[derive(Default)]
pub struct Leftovers(Vec<Made>);

/// `None` for a file that is the program's to keep.
pub fn file_resource(path: PathBuf, is_obstacle: bool) -> Option<Resource> {
    let shared = fs::canonicalize("/dev/shm").ok();
    if shared.is_some_and(|shared| path.parent() == Some(&shared)) {
        return Some(Resource::Name(path));
    }
    is_obstacle.then_some(Resource::Obstacle(path))
}

fn path_of(resource: &Resource) -> Option<&Path> {
    if let Resource::Name(path) | Resource::Obstacle(path) = resource { Some(path) } else { None }
}

fn inode_of(resource: &Resource) -> Option<Inode> {
    Some(Inode::of(&path_of(resource)?.symlink_metadata().ok()?))
}

impl Leftovers {
    pub fn add(&mut self, resource: Resource, contents: Contents, maker: Actor, maker_pid: Pid) {
        self.forget(&resource);
        let _pin = match &resource {
            Resource::Obstacle(_) if self.0.len() >= MOST_PINNED => return,
            Resource::Obstacle(path) => {
                File::options().read(true).custom_flags(O_PATH | O_NOFOLLOW).open(path).ok()
            }
            _ => None,
        };
        let inode = inode_of(&resource);
        self.0.push(Made {
            leftover: Leftover { resource, maker },
            contents,
            maker_pid,
            inode,
            _pin,
        });
    }

    pub fn note_written(&mut self, inode: Inode) {
        let files = self
            .0
            .iter_mut()
            .filter(|it| it.inode == Some(inode) && it.contents != Contents::Disposable);
        files.for_each(|made| made.contents = Contents::Written);
    }

    pub fn note_mapped(&mut self, path: &Path) {
        let files = self
            .0
            .iter_mut()
            .filter(|it| matches!(&it.leftover.resource, Resource::Name(name) if name == path));
        files
            .filter(|it| it.contents == Contents::Unknown)
            .for_each(|it| it.contents = Contents::Mapped);
    }

    /// The program has removed it, so the name or the id may now be anybody's.
    pub fn forget(&mut self, resource: &Resource) {
        self.0.retain(|made| made.leftover.resource != *resource);
    }

    pub fn has(&self, resource: &Resource) -> bool {
        self.0.iter().any(|made| made.leftover.resource == *resource)
    }

    /// `None` unless the run has made the file.
    pub fn contents(&self, path: &Path) -> Option<Contents> {
        let made = self.0.iter().find(|made| path_of(&made.leftover.resource) == Some(path))?;
        let is_replaced =
            inode_of(&made.leftover.resource).is_some_and(|now| Some(now) != made.inode);
        (!is_replaced).then_some(made.contents)
    }

    /// A program that has ended by itself meant to leave its ordinary files.
    pub fn spare_ordinary_files(&mut self) {
        self.0
            .retain(|it| !matches!(&it.leftover.resource, Resource::Obstacle(it) if it.is_file()));
    }

    /// Removes those that are still there, and returns the leaks among them.
    pub fn remove(&mut self) -> Vec<Leftover> {
        // The newest first, so that a folder is empty when its turn comes.
        let mut leaks = Vec::from_iter(self.0.drain(..).rev().filter(remove).map(|it| it.leftover));
        leaks.retain(|leftover| !matches!(leftover.resource, Resource::Obstacle(_)));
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

fn remove(Made { leftover, contents, maker_pid, inode, .. }: &Made) -> bool {
    let is_ordinary = matches!(contents, Contents::Unknown | Contents::Written);
    match &leftover.resource {
        Resource::Name(path) | Resource::Obstacle(path)
            if is_ordinary && holds_data(path, *maker_pid) =>
        {
            false
        }
        Resource::Name(path) | Resource::Obstacle(path) => {
            inode_of(&leftover.resource) == *inode
                && fs::remove_file(path).or_else(|_| fs::remove_dir(path)).is_ok()
        }
        Resource::Segment(id) => SystemV::Segment.remove(*id),
        Resource::SemaphoreSet(id) => SystemV::SemaphoreSet.remove(*id),
        Resource::MessageQueue(id) => SystemV::MessageQueue.remove(*id),
        Resource::Queue(name) => mq_unlink(name.as_str()).is_ok(),
    }
}
