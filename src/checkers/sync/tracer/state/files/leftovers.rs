//! What the program has made that would outlive a plain run of it.

use std::path::{Path, PathBuf};

use nix::mqueue::mq_unlink;

use crate::checkers::os::system_v::SystemV;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::record::Leftover;
use crate::checkers::sync::model::resource::Resource;

struct Made {
    leftover: Leftover,
    /// It is a file in `/dev/shm` that has not been used as shared memory or as a semaphore.
    is_ordinary_file: bool,
}

/// Dropping it removes the System V objects and the queues. The names go with the run's files.
#[derive(Default)]
pub struct Leftovers {
    made: Vec<Made>,
    /// What was there before the run, and what the run has asked for by its key.
    inherited: Vec<Resource>,
}

impl Leftovers {
    pub fn add(&mut self, resource: Resource, maker: Actor, is_ordinary_file: bool) {
        self.forget(&resource);
        self.made.push(Made { leftover: Leftover { resource, maker }, is_ordinary_file });
    }

    pub fn note_inherited(&mut self, resource: Resource) {
        if !self.inherited.contains(&resource) {
            self.inherited.push(resource);
        }
    }

    pub fn note_mapped(&mut self, path: &Path) {
        let name = Resource::Name(path.to_owned());
        for made in self.made.iter_mut().filter(|it| it.leftover.resource == name) {
            made.is_ordinary_file = false;
        }
    }

    /// A file that the run has made gets a further name.
    pub fn link(&mut self, from: &Resource, to: Resource, maker: Actor) {
        if let Some(made) = self.made.iter().find(|it| it.leftover.resource == *from) {
            self.add(to, maker, made.is_ordinary_file);
        }
    }

    /// The program has removed it, so the name or the id may now be anybody's.
    pub fn forget(&mut self, resource: &Resource) {
        self.made.retain(|made| made.leftover.resource != *resource);
    }

    pub fn has(&self, resource: &Resource) -> bool {
        self.made.iter().any(|made| made.leftover.resource == *resource)
    }

    /// Whether the run has made it or asked for it. Anything else may belong to another check.
    pub fn is_known(&self, resource: &Resource) -> bool {
        self.has(resource) || self.inherited.contains(resource)
    }

    /// Gives the leaks, and removes them. `actual` gives the file that has a name in the run.
    pub fn remove(&mut self, actual: impl Fn(&Path) -> PathBuf) -> Vec<Leftover> {
        let is_leak = |made: &Made| match &made.leftover.resource {
            // An ordinary file with something in it is the program's result.
            Resource::Name(path) => actual(path)
                .symlink_metadata()
                .is_ok_and(|it| !(made.is_ordinary_file && it.is_file() && it.len() > 0)),
            other => remove(other),
        };
        self.made.drain(..).filter(is_leak).map(|it| it.leftover).collect()
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        self.made.iter().for_each(|made| _ = remove(&made.leftover.resource));
    }
}

/// True if it was still there.
fn remove(resource: &Resource) -> bool {
    match resource {
        Resource::Name(_) | Resource::File(_) => false,
        Resource::Segment(id) => SystemV::Segment.remove(*id),
        Resource::SemaphoreSet(id) => SystemV::SemaphoreSet.remove(*id),
        Resource::MessageQueue(id) => SystemV::MessageQueue.remove(*id),
        Resource::Queue(name) => mq_unlink(name.as_os_str()).is_ok(),
    }
}
