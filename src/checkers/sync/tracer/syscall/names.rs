//! The calls that look at, make and remove the names of files and sockets.

use std::path::{Path, PathBuf};

use nix::libc::{O_CREAT, O_EXCL, O_TRUNC};

use super::call::prelude::*;
use super::files::hash;
use crate::checkers::os::turns::Turn;
use crate::checkers::sync::isolation::files::calls::Intent;
use crate::checkers::sync::isolation::files::{DEV_SHM, is_object};
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// No socket's address is longer.
const LONGEST_ADDRESS: u64 = 128;

struct Naming {
    verb: Verb,
    /// The last path as the program gave it.
    as_given: Option<PathBuf>,
    /// Where each path leads. The name that is made or removed is the last.
    paths: Vec<PathBuf>,
    /// A socket's address that is no path.
    address: Option<Vec<u8>>,
    /// What is under the last name, before the call.
    found: Option<OpenFile>,
    /// The folders whose lists, and the files whose counts of names, it would change.
    altered: Vec<OpenFile>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Look,
    Open { flags: i32 },
    Make,
    Rename,
    Remove,
    Bind { address: u64, length: u64 },
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    use Sysno::*;
    let verb = match number {
        stat | lstat | access | newfstatat | statx | faccessat | faccessat2 => Verb::Look,
        open => Verb::Open { flags: arguments.int(1) },
        openat => Verb::Open { flags: arguments.int(2) },
        creat => Verb::Open { flags: O_CREAT | O_TRUNC },
        mkdir | mkdirat | mknod | mknodat | link | linkat | symlink | symlinkat => Verb::Make,
        rename | renameat | renameat2 => Verb::Rename,
        unlink | unlinkat | rmdir => Verb::Remove,
        bind => Verb::Bind { address: arguments.0[1], length: arguments.0[2] },
        _ => return None,
    };
    let (as_given, paths, address, found, altered) = Default::default();
    Some(Box::new(Naming { verb, as_given, paths, address, found, altered }))
}

impl Syscall for Naming {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let changes_names = self.may_change_names() && exit.is_none_or(|it| it.result >= 0);
        let paths = self.paths.iter().map(hash);
        let names = paths.chain(self.address.iter().map(hash));
        let objects = names.map(|it| caller.kernel_object(Part::Name, KernelId::Name(it)));
        let mut effects =
            Vec::from_iter(objects.map(|it| if changes_names { Write } else { Read }.of(it)));
        if changes_names {
            // Others may see the change in a folder, in a file's count of names, or by `inotify`.
            effects.extend([Add.of(Object::Names), Add.of(Object::Streams)]);
            effects
                .extend(self.altered.iter().filter_map(|it| it.effect(caller, Part::Status, Add)));
        }
        match (self.verb, &self.found) {
            (_, Some(file)) if self.looks_into(file) => effects.extend(file.effect_of_look(caller)),
            (Verb::Open { flags }, Some(file)) if flags & O_TRUNC != 0 && file.is_regular() => {
                effects.extend(file.effects_of_change(caller));
            }
            // The opening of a FIFO may or may not meet the other end.
            (Verb::Open { .. }, Some(file)) if file.is_pipe() || file.is_socket() => {
                let closing = |of_writer: bool| {
                    Write.of(file.object(caller, Part::Closing { of_writer })).unsynchronised()
                };
                effects.extend(file.effect(caller, Part::Contents, Write));
                effects.extend([closing(false), closing(true), Add.of(Object::Streams)]);
            }
            (Verb::Bind { .. }, _) => effects.push(Write.of(Object::Sockets)),
            _ => {}
        }
        effects
    }

    fn makes_progress(&self) -> bool {
        self.verb != Verb::Look
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        self.read_names(current, request);
        if self.address.clone().is_some_and(|it| !current.take_turn(Turn::Address(it))) {
            return Ok(Route::Sleep);
        }
        if self.may_change_names() && current.is_concurrent() {
            self.find_altered(current);
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        if exit.result < 0 || self.verb == Verb::Look {
            return Ok(Progress::None);
        }
        self.note_objects(current);
        let (process, descriptor) = (current.process(), exit.result as i32);
        if matches!(self.verb, Verb::Open { .. }) {
            current.tasks_mut().note_descriptor(process, descriptor, true);
        }
        if matches!(self.verb, Verb::Bind { .. }) {
            current.files_mut().note_reaching_outside();
        }
        Ok(Progress::Made)
    }

    fn awaited(&self, _: &Current<'_>) -> Option<Awaited> {
        let name = self
            .as_given
            .as_ref()
            .filter(|_| self.found.as_ref().is_some_and(OpenFile::is_pipe))?;
        Some(Awaited::OtherEnd { file: name.to_string_lossy().into_owned() })
    }

    fn subject(&self) -> Option<Subject> {
        Some(Subject::Name(self.as_given.as_ref()?.to_string_lossy().into_owned()))
    }

    fn waits(&self, current: &Current<'_>) -> WaitsFor {
        let opened = self.found.as_ref().filter(|_| matches!(self.verb, Verb::Open { .. }));
        opened.map_or(WaitsFor::Nobody, |file| file.waits(current))
    }
}

impl Naming {
    fn read_names(&mut self, current: &Current<'_>, request: &Request) {
        self.as_given = request.paths.last().map(|it| it.text.clone());
        self.paths = request.paths.iter().map(|it| it.lookup.path.clone()).collect();
        self.found = match (request.paths.last(), self.verb) {
            (Some(last), _) => {
                last.found().and_then(|_| OpenFile::named(current, &last.lookup.path))
            }
            // That is how `fstat` comes.
            (None, Verb::Look) => OpenFile::of(current, request.given().int(0)),
            (None, _) => None,
        };
        if let (Verb::Bind { address, length }, []) = (self.verb, &self.paths[..]) {
            let mut bytes = vec![0; length.min(LONGEST_ADDRESS) as usize];
            _ = current.memory().read_some(address, &mut bytes);
            // With port 0 the kernel picks a free one.
            self.address = Some(bytes).filter(|it| it.get(2..4) != Some(&[0, 0]));
        }
    }

    fn may_change_names(&self) -> bool {
        match self.verb {
            Verb::Look => false,
            Verb::Open { flags } => flags & O_CREAT != 0 && self.found.is_none(),
            _ => true,
        }
    }

    fn find_altered(&mut self, current: &Current<'_>) {
        let paths = self.paths.iter().flat_map(|it| it.ancestors().take(2));
        let is_plain = |file: &OpenFile| file.is_regular() || file.metadata().is_dir();
        self.altered =
            paths.filter_map(|it| OpenFile::named(current, it)).filter(is_plain).collect();
    }

    /// A folder can be removed or replaced only if it is empty.
    fn looks_into(&self, file: &OpenFile) -> bool {
        self.verb == Verb::Look
            || (matches!(self.verb, Verb::Remove | Verb::Rename) && file.metadata().is_dir())
    }

    /// The call has succeeded. Notes the shared memory, semaphores, FIFOs and lock files that it
    /// has made, opened or removed.
    fn note_objects(&self, current: &mut Current<'_>) {
        let Some(path) = self.paths.last() else { return };
        let (object, is_new) = (resource(path), self.found.is_none() || self.verb == Verb::Rename);
        let (is_in_dev_shm, maker) = (matches!(object, Resource::Name(_)), current.task().actor());
        let is_ordinary_file = !self.opens_as_memory(current, path);
        let leftovers = current.files_mut().leftovers_mut();
        match (self.verb, &self.paths[..]) {
            (Verb::Remove, _) => {
                leftovers.forget(&object);
                return current.tell(Fact::Removes(object));
            }
            (_, [from, to]) => {
                if is_in_dev_shm {
                    leftovers.link(&resource(from), object.clone(), maker);
                }
                current.watched_mut().rename(from, to);
            }
            _ if !is_in_dev_shm => {}
            _ if is_new => leftovers.add(object.clone(), maker, is_ordinary_file),
            _ if !leftovers.has(&object) && !is_ordinary_file => {
                current.journal_mut().add_caveat(Caveat::OldName(path.clone()));
            }
            _ => {}
        }
        let synchronises = match self.verb {
            Verb::Open { flags } => {
                flags & O_EXCL != 0 || self.found.as_ref().is_some_and(OpenFile::is_pipe)
            }
            verb => verb != Verb::Rename,
        };
        if is_in_dev_shm || synchronises {
            current.tell(Fact::Opens { object, key: None, is_new });
        } else if ["/dev/urandom", "/dev/random"].iter().any(|it| path == Path::new(it)) {
            current.tell(Fact::ReadsRandomDevice);
        }
    }

    /// Whether it is `shm_open` or `sem_open` that opens the file.
    fn opens_as_memory(&self, current: &Current<'_>, path: &Path) -> bool {
        let Verb::Open { flags } = self.verb else { return false };
        // Only where the C library cannot be recognised do the flags have to tell.
        if current.space().breakpoints().is_empty() {
            return is_object(path, Intent::Open { flags });
        }
        current.task().call().is_some_and(|it| it.function.purpose == Purpose::Open)
    }
}

fn resource(path: &Path) -> Resource {
    let is_in_dev_shm = path.parent() == Some(&DEV_SHM);
    if is_in_dev_shm { Resource::Name(path.to_owned()) } else { Resource::File(path.to_owned()) }
}
