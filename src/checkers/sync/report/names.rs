//! What the things of a run are called. No name holds a pid or an id, so a report repeats exactly,
//! and no two things have one name.

use std::path::Path;

use super::narrator::Narrator;
use super::phrases::Name;
use crate::checkers::sync::model::fact::{Fact, Subject};
use crate::checkers::sync::model::ids::{Location, Lock, MemoryId, SetMember};
use crate::checkers::sync::model::layouts::{Field, Pointer};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::{Backing, Memory, Segment};
use crate::checkers::sync::model::resource::Resource;
use crate::support::text::{escaped, printable};

impl Narrator<'_> {
    /// The innermost field at `at`, by a path that names nothing else if there is one.
    pub fn leaf(&self, at: Location) -> Option<Field> {
        let best = self.declaration(at)?;
        let unique = Pointer::field(self.unique_pointers(), at);
        let is_better = |it: &Field| it.shape == best.shape && self.is_ambiguous(at, &best);
        Some(unique.filter(is_better).unwrap_or(best))
    }

    /// The name of what lies at `at`, if `path` is how the source has it.
    pub fn named(&self, at: Location, path: &str) -> Name {
        match self.leaf(at) {
            Some(leaf) if self.is_ambiguous(at, &leaf) => {
                Name::Qualified(escaped(path), self.position(at))
            }
            _ => Name::Source(escaped(path)),
        }
    }

    pub fn variable(&self, at: Location) -> Name {
        match (self.semaphore_at(at), self.leaf(at)) {
            (Some(name), _) => Name::Given(name),
            (None, Some(leaf)) => self.named(at, &leaf.path),
            (None, None) => Name::Position(self.position(at)),
        }
    }

    /// A lock goes by its pointer, as it does in the calls on it.
    pub fn lock(&self, lock: Lock) -> Name {
        match lock {
            Lock::Word(at) => match self.leaf(at).filter(|_| self.semaphore_at(at).is_none()) {
                Some(leaf) => self.named(at, as_argument(&leaf.path)),
                None => self.variable(at),
            },
            Lock::SystemV(member) => Name::Given(match self.set_number(member.set) {
                Some(set) => format!("semaphore {} of set {set}", member.number),
                None => format!("semaphore {}", member.number),
            }),
            Lock::Private { address, .. } => self.private_lock(lock, address),
        }
    }

    /// "semaphore 1 of the set made at game.c:28".
    pub fn set_member(&self, member: SetMember) -> String {
        let set = Resource::SemaphoreSet(member.set);
        let making = self
            .facts()
            .find(|it| matches!(it.2, Fact::Opens { object, is_new: true, .. } if *object == set));
        let made = making.map(|it| &self.site(it.1).shown()[0]);
        match (self.lock(Lock::SystemV(member)), self.set_number(member.set), made) {
            (name, None, Some(place)) => format!("{name} of the set made at {place}"),
            (name, Some(_), Some(place)) => format!("{name} (made at {place})"),
            (name, _, None) => name.to_string(),
        }
    }

    /// A whole memory, in full.
    pub fn memory(&self, memory: MemoryId) -> String {
        let place = self.origin(memory);
        match &self.record.memory(memory).backing {
            Backing::Anonymous => format!("the shared memory mapped at {place}"),
            Backing::SystemV { key: 0 } => format!("the System V segment attached at {place}"),
            Backing::SystemV { key } => format!("the System V segment with key {key:#x}"),
            Backing::File(path) => printable(path),
            Backing::Private(Segment::Globals) => "the globals".to_owned(),
            Backing::Private(Segment::Heap) => "the heap".to_owned(),
            Backing::Private(Segment::Stack(owner)) => format!("the stack of thread {}", owner.0),
        }
    }

    /// What a memory is called in a position. `None` if the program has only one.
    pub fn mapping(&self, memory: MemoryId) -> Option<String> {
        let shared = |memories: &[Memory]| memories.iter().filter(|it| !it.is_private()).count();
        let (all, own) = (&self.record.memories, self.record.memory(memory));
        (shared(all) > 1 && !own.is_private())
            .then(|| format!("mapping {}", shared(&all[..=memory.0 as usize])))
    }

    pub fn position(&self, at: Location) -> String {
        match self.mapping(at.memory) {
            _ if self.record.memory(at.memory).is_private() => {
                format!("address {:#x} in {}", at.offset, self.memory(at.memory))
            }
            Some(mapping) => format!("offset {} of {mapping}", at.offset),
            None => format!("offset {}", at.offset),
        }
    }

    pub fn subject(&self, subject: &Subject) -> String {
        match subject {
            Subject::Name(name) => format!("\"{}\"", escaped(name)),
            Subject::Key(key) => format!("the key {key:#x}"),
            Subject::Object(
                Resource::Segment(-1) | Resource::SemaphoreSet(-1) | Resource::MessageQueue(-1),
            ) => "the id -1".to_owned(),
            Subject::Object(resource) => object(resource),
        }
    }

    /// The name that `sem_open` was given, if the memory at `at` is a named semaphore.
    pub fn semaphore_at(&self, at: Location) -> Option<String> {
        let Backing::File(path) = &self.record.memory(at.memory).backing else { return None };
        semaphore_name(path)
    }

    /// Whether the field's path also names memory somewhere else.
    fn is_ambiguous(&self, at: Location, field: &Field) -> bool {
        if self.record.memory(at.memory).is_private() {
            return false;
        } else if self.field(at).is_some_and(|it| it.path == field.path) {
            let size = self.record.memory(at.memory).size;
            return self
                .named
                .iter()
                .any(|&it| it != at.memory && self.record.memory(it).size == size);
        }
        Pointer::field(self.unique_pointers(), at).is_none_or(|it| it.path != field.path)
    }

    fn private_lock(&self, lock: Lock, address: u64) -> Name {
        let names = &self.record.names.locks;
        let Some(name) = names.get(&lock) else {
            return Name::Position(format!("the lock at {address:#x}"));
        };
        let is_elsewhere =
            |other: &Lock| matches!(*other, Lock::Private { address: it, .. } if it != address);
        let text = escaped(as_argument(name));
        if names.iter().any(|(other, its_name)| its_name == name && is_elsewhere(other)) {
            return Name::Qualified(text, format!("{address:#x}"));
        }
        Name::Source(text)
    }

    /// The sets are counted from 1. `None` if the program has only one.
    fn set_number(&self, set: i32) -> Option<usize> {
        let sets = self.semaphore_sets();
        Some(sets.iter().position(|&it| it == set).filter(|_| sets.len() > 1)? + 1)
    }
}

/// `*lock` is passed as `lock`.
pub fn as_argument(path: &str) -> &str {
    path.strip_prefix('*').filter(|rest| !rest.starts_with('(')).unwrap_or(path)
}

pub fn object(object: &Resource) -> String {
    match object {
        Resource::Name(path) | Resource::File(path) => {
            semaphore_name(path).unwrap_or(printable(path))
        }
        Resource::Segment(_) => "the segment".to_owned(),
        Resource::SemaphoreSet(_) => "the semaphore set".to_owned(),
        Resource::MessageQueue(_) => "the message queue".to_owned(),
        Resource::Queue(name) => printable(Path::new(name)),
    }
}

/// The name that `sem_open` was given for this file.
pub fn semaphore_name(path: &Path) -> Option<String> {
    Some(format!("/{}", escaped(path.file_name()?.to_string_lossy().strip_prefix("sem.")?)))
}

pub const fn noun(kind: Primitive) -> &'static str {
    match kind {
        Primitive::Semaphore => "semaphore",
        Primitive::Mutex => "mutex",
        Primitive::Condition => "condition variable",
        Primitive::ReadWriteLock => "read-write lock",
        Primitive::SpinLock => "spin lock",
        Primitive::Barrier => "barrier",
        Primitive::Futex => "futex",
    }
}

/// How to make one of this kind that processes can share.
pub const fn way_to_share(kind: Primitive) -> &'static str {
    match kind {
        Primitive::Semaphore => "give sem_init 1 as its second argument",
        Primitive::Futex => "leave out FUTEX_PRIVATE_FLAG",
        Primitive::SpinLock => "initialise it with PTHREAD_PROCESS_SHARED",
        _ => "initialise it with an attribute that is set to PTHREAD_PROCESS_SHARED",
    }
}
