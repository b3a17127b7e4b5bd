//! What the things of a run are called. No name holds a pid or an id, so a report repeats exactly.

use std::env;
use std::path::Path;

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Subject};
use crate::checkers::sync::model::ids::{Actor, Location, Lock, MemoryId, SetMember};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::place::Line;
use crate::checkers::sync::model::record::Backing;
use crate::checkers::sync::model::resource::Resource;
use crate::support::text::{escaped, printable};

impl Evidence<'_> {
    /// The library's function that is called there, or else `otherwise`.
    pub fn callee(self, actor: Actor, otherwise: &str) -> String {
        escaped(self.site(actor).callee.as_deref().unwrap_or(otherwise))
    }

    pub fn memory(self, memory: MemoryId) -> String {
        let place = self.origin(memory);
        match &self.record.memory(memory).backing {
            Backing::Anonymous => format!("the shared memory mapped at {place}"),
            Backing::SystemV { key: 0 } => format!("the System V segment attached at {place}"),
            Backing::SystemV { key } => format!("the System V segment with key {key:#x}"),
            Backing::File(path) => printable(path),
        }
    }

    pub fn quoted_field(self, at: Location) -> Option<String> {
        self.declaration(at).map(|field| format!("`{}`", escaped(&field.path)))
    }

    /// In a word or two.
    pub fn variable(self, at: Location) -> String {
        let named = || match &self.record.memory(at.memory).backing {
            Backing::File(path) => semaphore_name(path),
            _ => None,
        };
        named().or_else(|| self.quoted_field(at)).unwrap_or(format!("offset {}", at.offset))
    }

    /// A lock goes by its pointer, as it does in the calls on it.
    pub fn lock(self, lock: Lock) -> String {
        let name = match lock {
            Lock::Word(at) => self.variable(at),
            Lock::SystemV(member) => format!("semaphore {}", member.number),
            Lock::Private { address, .. } => {
                let name = self.record.names.locks.get(&lock);
                name.map_or(format!("the lock at {address:#x}"), |name| {
                    format!("`{}`", escaped(name))
                })
            }
        };
        if name.starts_with("`*(") { name } else { name.replacen("`*", "`", 1) }
    }

    pub fn set_member(self, SetMember { set, number }: SetMember) -> String {
        let made = self.making(&Resource::SemaphoreSet(set));
        format!(
            "semaphore {number} of {}",
            made.map_or("its set".to_owned(), |at| format!("the set made at {at}"))
        )
    }

    pub fn object(self, object: &Resource) -> String {
        match object {
            Resource::Name(path) | Resource::Obstacle(path) => {
                semaphore_name(path).unwrap_or(printable(path))
            }
            Resource::Segment(_) => "the segment".to_owned(),
            Resource::SemaphoreSet(_) => "the semaphore set".to_owned(),
            Resource::MessageQueue(_) => "the message queue".to_owned(),
            Resource::Queue(name) => escaped(name),
        }
    }

    pub fn subject(self, subject: &Subject) -> String {
        match subject {
            Subject::Name(name) => format!("\"{}\"", escaped(name)),
            Subject::Key(key) => format!("the key {key:#x}"),
            Subject::Object(
                Resource::Segment(-1) | Resource::SemaphoreSet(-1) | Resource::MessageQueue(-1),
            ) => "the id -1".to_owned(),
            Subject::Object(object) => self.object(object),
        }
    }

    fn making(self, wanted: &Resource) -> Option<String> {
        let making = self.facts().find(
            |it| matches!(it.2, Fact::Opens { object, is_new: true, .. } if object == wanted),
        );
        making.map(|it| self.site(it.1).shown()[0].to_string())
    }
}

/// From the current folder, if it lies there.
pub fn short_path(line: &Line) -> &Path {
    line.file.strip_prefix(env::current_dir().unwrap_or_default()).unwrap_or(&line.file)
}

/// The name that `sem_open` was given.
pub fn semaphore_name(path: &Path) -> Option<String> {
    Some(format!("/{}", escaped(path.file_name()?.to_str()?.strip_prefix("sem.")?)))
}

pub const fn noun(kind: Primitive) -> &'static str {
    match kind {
        Primitive::Semaphore => "semaphore",
        Primitive::Mutex => "mutex",
        Primitive::Condition => "condition",
        Primitive::ReadWriteLock => "read-write lock",
        Primitive::SpinLock => "spin lock",
        Primitive::Barrier => "barrier",
        Primitive::Futex => "futex",
    }
}

/// How one that processes share is made.
pub const fn way_to_share(kind: Primitive) -> &'static str {
    match kind {
        Primitive::Semaphore => "give sem_init 1 as its second argument",
        Primitive::Futex => "leave out FUTEX_PRIVATE_FLAG",
        Primitive::SpinLock => "initialise it with PTHREAD_PROCESS_SHARED",
        _ => "initialise it with an attribute that is set to PTHREAD_PROCESS_SHARED",
    }
}
