//! The files that a task has open or names.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::sync::model::effect::{Effect, Object, Part, Use};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::serials::KernelId;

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

impl OpenFile {
    pub fn of(current: &Current<'_>, descriptor: i32) -> Option<Self> {
        let link = descriptor_path(current.tracee(), descriptor);
        let path = current.files().shown(&link.read_link().ok()?);
        Some(Self { name: path.to_string_lossy().into_owned(), metadata: link.metadata().ok()? })
    }

    /// The file that the run sees at `path`, which has no links in it.
    pub fn named(current: &Current<'_>, path: &Path) -> Option<Self> {
        let metadata = current.files().actual(path).metadata().ok()?;
        Some(Self { name: path.to_string_lossy().into_owned(), metadata })
    }

    pub fn name(&self) -> &str {
        &self.name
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

    /// The effect of using a part of the file. `None` if that concerns no other process, as with
    /// the program's output or `/dev/null`.
    pub fn effect(&self, caller: &Current<'_>, part: Part, how: Use) -> Option<Effect> {
        let is_of_a_process = |rest: &str| rest.starts_with(|it: char| it.is_ascii_digit());
        let is_own = |rest: &str| rest.starts_with(&format!("{}/", caller.leader().0));
        match self.name.strip_prefix("/proc/") {
            _ if caller.files().output().is_named(&self.name) => None,
            // What the kernel shows of a traced process is not what it would show otherwise.
            Some(rest) if is_of_a_process(rest) && !is_own(rest) => Some(Effect::UNKNOWN),
            Some(_) => Some(Use::Read.of(Object::Everything)),
            None if self.name == "anon_inode:inotify" => Some(Effect::UNKNOWN),
            None if matches!(part, Part::Closing { .. }) => Some(how.of(self.object(caller, part))),
            None if self.is_socket() => Some(how.of(Object::Sockets)),
            None if self.metadata.file_type().is_char_device() => None,
            None => Some(how.of(self.object(caller, part))),
        }
    }

    /// The effects of a change that any call on the file may show, such as one of its size or flags.
    pub fn effects_of_change(&self, caller: &Current<'_>) -> Vec<Effect> {
        // A private mapping of the file shows the change, and is not watched.
        if caller.search().is_some() && caller.watched().is_viewed(self.metadata.ino()) {
            return vec![Effect::UNKNOWN];
        }
        let parts =
            [(Part::Contents, Use::Write), (Part::Status, Use::Write), (Part::Room, Use::Add)];
        let effects = parts.into_iter().filter_map(|(part, how)| self.effect(caller, part, how));
        let effects =
            effects.map(|it| if it == Effect::UNKNOWN { it } else { it.without_acquire() });
        effects.chain([Use::Add.of(Object::Streams)]).collect()
    }

    /// The effect of `stat`.
    pub fn effect_of_look(&self, caller: &Current<'_>) -> Option<Effect> {
        let is_stored = self.is_regular() || self.metadata.is_dir();
        self.effect(caller, if is_stored { Part::Status } else { Part::Contents }, Use::Read)
    }

    pub fn object(&self, caller: &Current<'_>, part: Part) -> Object {
        caller.kernel_object(part, KernelId::of_file(&self.metadata))
    }

    /// A terminal counts as a socket, since its two ends are different files too.
    pub fn is_socket(&self) -> bool {
        self.name.starts_with("socket:") || self.name.starts_with("/dev/pt")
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

pub fn descriptor_path(tracee: Tracee, descriptor: i32) -> PathBuf {
    format!("/proc/{}/fd/{descriptor}", tracee.0).into()
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether another process or thread may have the same open file, under any number.
pub fn shares_offset(current: &Current<'_>, descriptor: i32) -> bool {
    current.may_have_siblings()
        || !current.tasks().is_sole_descriptor(current.process(), descriptor)
}

/// The threads of a process have their descriptors in common, so one may close another's.
pub fn effect_on_number(caller: &Current<'_>, descriptor: i32, how: Use) -> Option<Effect> {
    caller.may_have_siblings().then(|| how.of(Object::Descriptor(caller.process(), descriptor)))
}
