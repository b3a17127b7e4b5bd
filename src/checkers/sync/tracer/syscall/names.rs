//! The calls that look at, make and remove names: of files, sockets and POSIX message queues.

use std::ffi::CString;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{
    AF_UNIX, AT_FDCWD, O_ACCMODE, O_CLOEXEC, O_CREAT, O_EXCL, O_NOFOLLOW, O_RDONLY, O_RDWR,
    O_TRUNC, O_WRONLY,
};
use nix::mqueue::{MQ_OFlag, mq_close, mq_open};
use nix::sys::stat::Mode;

use super::call::prelude::*;
use super::files::hash;
use super::paths::PathArgument;
use crate::checkers::os::turns::Shared;
use crate::checkers::sync::model::fact::Chance;
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::tracer::state::files::leftovers::{Contents, file_resource};

/// Of a socket.
const LONGEST_ADDRESS: u64 = 128;

struct Naming {
    verb: Verb,
    /// The name that is made or removed is the last.
    given: Vec<PathArgument>,
    as_given: Option<CString>,
    paths: Vec<PathBuf>,
    /// One that is in no folder: a queue's, or a socket's address.
    other_name: Option<Vec<u8>>,
    /// Where the last name leads, through any links.
    target: Option<PathBuf>,
    /// What is under the name, before the call.
    found: Option<OpenFile>,
    /// The folders whose lists, and the files whose counts of names, it would change.
    altered: Vec<OpenFile>,
    /// What it makes or removes if it succeeds. That is found out while the name is as it was.
    resource: Option<Resource>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Look,
    Open {
        flags: i32,
    },
    /// An obstacle is a FIFO or the like, which would make the next run fail.
    Make {
        is_obstacle: bool,
    },
    Rename,
    Remove,
    Bind {
        address: u64,
        length: u64,
    },
    OpenQueue {
        name: u64,
        flags: i32,
    },
    RemoveQueue {
        name: u64,
    },
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    use Sysno::*;
    let path = |index: usize| PathArgument { folder: AT_FDCWD, address: arguments.0[index], index };
    let path_at = |index: usize| PathArgument { folder: arguments.int(index), ..path(index + 1) };
    let (make, make_node) = (Verb::Make { is_obstacle: false }, Verb::Make { is_obstacle: true });
    let (verb, given) = match number {
        stat | lstat | access => (Verb::Look, vec![path(0)]),
        newfstatat | statx | faccessat | faccessat2 => (Verb::Look, vec![path_at(0)]),
        open => (Verb::Open { flags: arguments.int(1) }, vec![path(0)]),
        openat => (Verb::Open { flags: arguments.int(2) }, vec![path_at(0)]),
        creat => (Verb::Open { flags: O_CREAT }, vec![path(0)]),
        mkdir => (make, vec![path(0)]),
        mkdirat => (make, vec![path_at(0)]),
        mknod => (make_node, vec![path(0)]),
        mknodat => (make_node, vec![path_at(0)]),
        link => (make, vec![path(0), path(1)]),
        linkat => (make, vec![path_at(0), path_at(2)]),
        symlink => (make, vec![path(1)]),
        symlinkat => (make, vec![path_at(1)]),
        rename => (Verb::Rename, vec![path(0), path(1)]),
        renameat | renameat2 => (Verb::Rename, vec![path_at(0), path_at(2)]),
        unlink | rmdir => (Verb::Remove, vec![path(0)]),
        unlinkat => (Verb::Remove, vec![path_at(0)]),
        bind => (Verb::Bind { address: arguments.0[1], length: arguments.0[2] }, vec![]),
        mq_open => (Verb::OpenQueue { name: arguments.0[0], flags: arguments.int(1) }, vec![]),
        mq_unlink => (Verb::RemoveQueue { name: arguments.0[0] }, vec![]),
        _ => return None,
    };
    Some(Box::new(Naming {
        verb,
        given,
        as_given: None,
        paths: Vec::new(),
        other_name: None,
        target: None,
        found: None,
        altered: Vec::new(),
        resource: None,
    }))
}

impl Syscall for Naming {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let changes_names = self.may_change_names() && exit.is_none_or(|it| it.result >= 0);
        let paths = self.paths.iter().chain(&self.target).map(hash);
        let names = paths.chain(self.other_name.iter().map(hash));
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
        self.read_names(current, request)?;
        self.given.iter().for_each(|it| self.target = it.look_up(current));
        // `sem_open` picks a name at random for its first file, and any other will do.
        let is_scratch = current.site().calls("sem_open")
            && matches!(self.verb, Verb::Open { flags } if flags & O_EXCL != 0);
        let is_contested = |path: &&PathBuf| {
            !is_scratch
                && self.could_disturb(path)
                && current.files().leftovers().contents(path).is_none()
        };
        let contested = Vec::from_iter(self.paths.iter().filter(is_contested));
        if !(contested.into_iter().all(|it| current.take_turn(Shared::Path(it)))
            && self.other_name.iter().all(|it| current.take_turn(Shared::Name(it))))
        {
            return Ok(Route::Sleep);
        }
        self.resource = self.resource(current);
        if self.may_change_names() {
            self.find_altered();
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        if exit.result < 0 || self.verb == Verb::Look {
            return Ok(Progress::None);
        }
        self.tell(current);
        let (process, descriptor) = (current.process(), exit.result as i32);
        if matches!(self.verb, Verb::Open { .. }) {
            current.tasks_mut().note_descriptor(process, descriptor, true);
        }

        let is_opened_as_memory = match (self.verb, &self.paths[..]) {
            (Verb::Open { flags }, [path]) => is_shared_memory(current, path, flags),
            _ => false,
        };
        let leftovers = current.files_mut().leftovers_mut();
        match (self.verb, self.resource.take(), &self.paths[..]) {
            (Verb::Remove | Verb::RemoveQueue { .. }, Some(removed), _) => {
                leftovers.forget(&removed)
            }
            (_, Some(made), [from, to]) => {
                let contents = leftovers.contents(from).unwrap_or(Contents::Unknown);
                current.note_made(made, contents);
                current.watched_mut().rename(from, to);
            }
            (Verb::Open { .. }, Some(made), [_]) if !is_opened_as_memory => {
                current.note_made(made, Contents::Unknown)
            }
            (_, Some(made), _) => current.note_made(made, Contents::Disposable),
            (Verb::Open { .. }, None, [path])
                if leftovers.contents(path).is_none()
                    && file_resource(path.clone(), false).is_some() =>
            {
                current.journal_mut().add_caveat(Caveat::OldName(path.clone()));
            }
            _ => {}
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
        let queue = self.other_name.as_deref().filter(|_| !matches!(self.verb, Verb::Bind { .. }));
        let name = queue.or(self.as_given.as_ref().map(|it| it.as_bytes()))?;
        Some(Subject::Name(String::from_utf8_lossy(name).into_owned()))
    }

    fn waits(&self, current: &Current<'_>) -> WaitsFor {
        let opened = self.found.as_ref().filter(|_| matches!(self.verb, Verb::Open { .. }));
        opened.map_or(WaitsFor::Nobody, |file| file.waits(current))
    }
}

impl Naming {
    fn read_names(&mut self, current: &Current<'_>, request: &mut Request) -> nix::Result<()> {
        match self.verb {
            Verb::OpenQueue { name, .. } | Verb::RemoveQueue { name } => {
                // The C library takes the slash off.
                self.other_name =
                    current.memory().text(name).map(|name| [b"/", name.as_bytes()].concat());
                if let Some(private) = self
                    .other_name
                    .as_ref()
                    .and_then(|it| current.files().private_names().queue(it))
                {
                    request.set_text(current, 0, &private[1..])?;
                    self.other_name = Some(private);
                }
            }
            Verb::Bind { address, length } => {
                let mut bytes = vec![0; length.min(LONGEST_ADDRESS) as usize];
                _ = current.memory().read_some(address, &mut bytes);
                match bytes.strip_prefix(&(AF_UNIX as u16).to_ne_bytes()) {
                    Some([1..=255, ..]) => {
                        self.given =
                            vec![PathArgument { folder: AT_FDCWD, address: address + 2, index: 1 }]
                    }
                    // With port 0 the kernel picks a free one.
                    _ => self.other_name = Some(bytes).filter(|it| it.get(2..4) != Some(&[0, 0])),
                }
            }
            _ => {}
        }
        self.as_given = self.given.last().and_then(|it| current.memory().text(it.address));
        self.paths.clear();
        for (index, path) in
            self.given.iter().filter_map(|it| Some((it.index, it.resolve(current)?)))
        {
            let private = current.files().private_names().path(&path);
            private.iter().try_for_each(|it| {
                request.set_text(current, index, it.as_os_str().as_encoded_bytes())
            })?;
            self.paths.push(private.unwrap_or(path));
        }
        self.found = match (self.paths.last(), self.given.last()) {
            (Some(path), _) => OpenFile::at(path),
            // That is how `fstat` comes.
            (None, Some(empty)) if self.verb == Verb::Look => OpenFile::of(current, empty.folder),
            (None, _) => None,
        };
        Ok(())
    }

    fn may_change_names(&self) -> bool {
        match self.verb {
            Verb::Look => false,
            Verb::Open { flags } => flags & O_CREAT != 0 && self.found.is_none(),
            _ => true,
        }
    }

    fn find_altered(&mut self) {
        let Some(target) = &self.target else { return };
        let paths = self.paths.iter().chain([target]).flat_map(|it| it.ancestors().take(2));
        let is_plain = |file: &OpenFile| file.is_regular() || file.metadata().is_dir();
        self.altered = paths.filter_map(OpenFile::at).filter(is_plain).collect();
    }

    /// A folder can be removed or replaced only if it is empty.
    fn looks_into(&self, file: &OpenFile) -> bool {
        self.verb == Verb::Look
            || (matches!(self.verb, Verb::Remove | Verb::Rename) && file.metadata().is_dir())
    }

    /// The call has succeeded.
    fn tell(&self, current: &mut Current<'_>) {
        let is_fifo = self.found.as_ref().is_some_and(OpenFile::is_pipe);
        let old = match (self.verb, self.subject()) {
            (Verb::OpenQueue { .. }, Some(Subject::Name(name))) => Some(Resource::Queue(name)),
            _ => self.paths.last().and_then(|path| file_resource(path.clone(), is_fifo)),
        };
        let is_new = self.resource.is_some();
        let is_old = !is_new && old.as_ref().is_some_and(|it| !current.files().leftovers().has(it));
        let (names, object) = (current.files().private_names(), self.resource.clone().or(old));
        let object = object.map(|it| names.public(it));
        let is_by_library =
            current.task().call().is_some_and(|it| it.function.purpose == Purpose::Open);
        match (&object, self.verb) {
            (Some(Resource::Queue(name)), Verb::OpenQueue { .. }) if is_new => {
                names.note_made(Shared::Name(name.as_bytes()))
            }
            (Some(Resource::Name(path)), verb)
                if is_new
                    && is_by_library
                    && (matches!(verb, Verb::Make { .. }) || current.site().calls("shm_open")) =>
            {
                names.note_made(Shared::Path(path))
            }
            _ => {}
        }

        match (self.verb, object) {
            (Verb::Remove | Verb::RemoveQueue { .. }, Some(object)) => {
                current.tell(Fact::Removes(object))
            }
            (Verb::OpenQueue { .. }, Some(queue)) if is_old => {
                current.tell(Fact::Inherits { subject: Subject::Object(queue), holding: None });
            }
            (_, Some(object)) => current.tell(Fact::Opens { object, key: None, is_new }),
            _ if self.paths.iter().any(|it| {
                it.starts_with("/dev") && (it.ends_with("urandom") || it.ends_with("random"))
            }) =>
            {
                current.tell(Fact::Draws(Chance::RandomDevice));
            }
            _ => {}
        }
    }

    /// Or be disturbed by another check that uses the path.
    fn could_disturb(&self, path: &Path) -> bool {
        let only_reads = match self.verb {
            Verb::Open { flags } => flags & (O_ACCMODE | O_CREAT) == O_RDONLY,
            verb => verb == Verb::Look,
        };
        let is_system = path.starts_with("/dev") || path.starts_with("/proc");
        file_resource(path.to_owned(), false).is_some() || !(only_reads || is_system)
    }

    fn resource(&self, current: &Current<'_>) -> Option<Resource> {
        let (last, queue) =
            (self.paths.last(), || String::from_utf8(self.other_name.clone()?).ok());
        match self.verb {
            // To give a new name to somebody else's file is not to make it.
            _ if self.paths.len() > 1
                && current.files().leftovers().contents(&self.paths[0]).is_none() =>
            {
                None
            }
            Verb::Open { flags } if flags & O_CREAT != 0 => new_file(last?, flags & O_EXCL != 0),
            Verb::Make { is_obstacle } => new_file(last?, is_obstacle),
            Verb::Rename => new_file(last.filter(|_| self.paths.len() > 1)?, false),
            Verb::Remove => file_resource(last?.clone(), true),
            Verb::Bind { .. } => new_file(last?, true),
            Verb::OpenQueue { flags, .. } if flags & O_CREAT != 0 => {
                let found = mq_open(queue()?.as_str(), MQ_OFlag::O_RDONLY, Mode::empty(), None);
                queue()
                    .filter(|_| found.and_then(mq_close) == Err(Errno::ENOENT))
                    .map(Resource::Queue)
            }
            Verb::RemoveQueue { .. } => queue().map(Resource::Queue),
            _ => None,
        }
    }
}

/// It is opened as by `shm_open` or `sem_open`, and not as a file that may hold somebody's work.
fn is_shared_memory(current: &Current<'_>, path: &Path, flags: i32) -> bool {
    // Only where the C library cannot be recognised do the flags have to tell.
    if !current.space().breakpoints().is_empty() {
        return current.task().call().is_some_and(|it| it.function.purpose == Purpose::Open);
    }
    const OF_SHM_OPEN: i32 = O_NOFOLLOW | O_CLOEXEC;
    let is_semaphore =
        path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"sem."));
    let is_like_it = flags & OF_SHM_OPEN == OF_SHM_OPEN || (is_semaphore && flags & O_RDWR != 0);
    flags & O_ACCMODE != O_WRONLY && is_like_it && file_resource(path.to_owned(), false).is_some()
}

fn new_file(path: &Path, is_obstacle: bool) -> Option<Resource> {
    path.symlink_metadata().is_err().then(|| file_resource(path.to_owned(), is_obstacle))?
}
