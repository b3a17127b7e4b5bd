//! The files that a task has open or names.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::sync::model::footprint::{Object, Part, Use};
use crate::checkers::sync::model::trace::SyncObject;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::files::leftovers::Inode;

/// For whom a call may sleep in the kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitsFor {
    /// A disk or a file server at most, so it is waited for.
    Nobody,
    TheRun,
    Anyone,
}

pub struct OpenFile {
    /// As in `/proc/PID/fd`.
    name: String,
    metadata: Metadata,
}

/// The two ends of a socket are different files, so all sockets count as one.
pub const SOCKETS: SyncObject = SyncObject::File(0);

impl OpenFile {
    pub fn of(current: &Current<'_>, descriptor: i32) -> Option<Self> {
        let link = descriptor_path(current.tracee(), descriptor);
        Some(Self {
            name: link.read_link().ok()?.to_string_lossy().into_owned(),
            metadata: link.metadata().ok()?,
        })
    }

    pub fn at(path: &Path) -> Option<Self> {
        Some(Self { name: path.to_string_lossy().into_owned(), metadata: path.metadata().ok()? })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn inode(&self) -> Inode {
        Inode::of(&self.metadata)
    }

    pub fn is_regular(&self) -> bool {
        self.metadata.is_file()
    }

    pub fn is_pipe(&self) -> bool {
        self.metadata.file_type().is_fifo()
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn data(&self) -> SyncObject {
        match &self.name {
            name if name.starts_with("socket:") || name.starts_with("/dev/pt") => SOCKETS,
            name if name.starts_with("/proc/") || name == "anon_inode:inotify" => {
                SyncObject::AnyCall
            }
            _ => SyncObject::File(hash(self.inode())),
        }
    }

    /// For a search: a call uses what is in it.
    pub fn mark(&self, current: &mut Current<'_>, how: Use) {
        self.mark_part(current, Part::Contents, how);
        if how == Use::Write && (self.is_regular() || self.metadata.is_dir()) {
            self.mark_part(current, Part::Status, how);
        }
    }

    pub fn mark_part(&self, current: &mut Current<'_>, part: Part, how: Use) {
        let own = format!("/proc/{}/", current.leader().0);
        match &self.name {
            name if current.files().output().is_named(name) => {}
            name if name.starts_with("/proc/")
                && !name.starts_with(&own)
                && name.as_bytes()[6..].first().is_some_and(u8::is_ascii_digit) =>
            {
                current.mark(Object::Everything, Use::Write);
            }
            _ if self.data() == SOCKETS => current.mark(Object::Sockets, how),
            _ if self.metadata.file_type().is_char_device() => {}
            _ => current.mark_in_kernel(part, self.metadata.ino(), how),
        }
        if how == Use::Write && !self.is_regular() && !current.files().output().is_named(&self.name)
        {
            current.mark(Object::Streams, Use::Add);
        }
    }

    /// For what flows against the data: room to write, and locks.
    pub fn room(&self) -> SyncObject {
        SyncObject::File(hash(self.data()))
    }

    /// When it is opened, read or written.
    pub fn waits(&self, current: &Current<'_>) -> WaitsFor {
        let is_remote = self.name.starts_with("socket:") || self.name == "anon_inode:inotify";
        match self.metadata.file_type() {
            _ if is_remote && current.files().reaches_outside() => WaitsFor::Anyone,
            _ if self.name.starts_with("anon_inode:") => WaitsFor::TheRun,
            kind if kind.is_file() || kind.is_dir() => WaitsFor::Nobody,
            kind if kind.is_char_device() => WaitsFor::Anyone,
            _ => WaitsFor::TheRun,
        }
    }
}

/// The task changes an open file in a way that any call on it may show.
pub fn announce(current: &mut Current<'_>, descriptor: i32) {
    if let Some(file) = OpenFile::of(current, descriptor).filter(|_| current.is_concurrent()) {
        current.release([file.data(), file.room(), SyncObject::AnyFile]);
    }
}

pub fn descriptor_path(tracee: Tracee, descriptor: i32) -> PathBuf {
    format!("/proc/{}/fd/{descriptor}", tracee.0).into()
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// For a search: another process or thread may move its offset.
pub fn shares_offset(current: &Current<'_>, descriptor: i32) -> bool {
    current.has_siblings() || is_inherited(current, descriptor)
}

/// It was open at a `fork`, and another process has the same file under the same number.
pub fn is_inherited(current: &Current<'_>, descriptor: i32) -> bool {
    let Some(file) = OpenFile::of(current, descriptor).filter(OpenFile::is_regular) else {
        return false;
    };
    if current.tasks().has_opened(current.process(), descriptor, file.inode()) {
        return false;
    }
    let others = current.tasks().all().filter(|task| task.actor().process != current.process());
    let mut theirs = others
        .filter_map(|task| OpenFile::at(&descriptor_path(task.thread().tracee(), descriptor)));
    theirs.any(|other| other.inode() == file.inode())
}
