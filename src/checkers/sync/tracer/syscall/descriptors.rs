//! What is done with a descriptor, other than reading and writing.

use std::os::unix::fs::MetadataExt;

use nix::libc::{
    F_ADD_SEALS, F_GET_SEALS, F_GETFL, F_GETLK, F_GETPIPE_SZ, F_OFD_GETLK, F_OFD_SETLK,
    F_OFD_SETLKW, F_SETFL, F_SETLK, F_SETLKW, F_SETPIPE_SZ, FIONBIO, FIONREAD, POLLHUP, POLLIN,
    SO_RCVTIMEO, SO_SNDTIMEO, SOL_SOCKET,
};

use super::call::prelude::*;
use super::files::{effect_on_number, shares_offset};
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

const LOCK_COMMANDS: [i32; 6] =
    [F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW];

enum DescriptorCall {
    /// With `None`, any descriptor may be closed.
    Close {
        descriptor: Option<i32>,
    },
    Shutdown,
    Lock {
        descriptor: i32,
        file: Option<OpenFile>,
    },
    /// The limit is argument `index`.
    Poll {
        index: usize,
        limit: Limit,
        /// The address and the length of its array of `struct pollfd`, if it has one.
        entries: Option<[u64; 2]>,
    },
    Measure {
        descriptor: i32,
    },
    /// Asks for its flags, its capacity or how much it holds.
    Inquire {
        descriptor: i32,
    },
    /// Its flags, its capacity or what it watches.
    Adjust {
        descriptor: i32,
    },
    Resize {
        descriptor: i32,
    },
    Seek {
        descriptor: i32,
    },
    Listen,
    Connect,
    Accept,
    /// After it, something outside the run may end a wait.
    ReachOutside,
    /// Gives a socket a timeout, which the kernel keeps in real time.
    LimitWaits,
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let descriptor = arguments.int(0);
    let (inquire, adjust) =
        (DescriptorCall::Inquire { descriptor }, DescriptorCall::Adjust { descriptor });
    let lock = DescriptorCall::Lock { descriptor, file: None };
    let entries =
        matches!(number, Sysno::poll | Sysno::ppoll).then_some([arguments.0[0], arguments.0[1]]);
    let poll = |index: usize, limit: Limit| DescriptorCall::Poll { index, limit, entries };
    Some(Box::new(match number {
        Sysno::close => DescriptorCall::Close { descriptor: Some(descriptor) },
        Sysno::close_range => DescriptorCall::Close { descriptor: None },
        Sysno::dup2 | Sysno::dup3 => DescriptorCall::Close { descriptor: Some(arguments.int(1)) },
        Sysno::shutdown => DescriptorCall::Shutdown,
        Sysno::flock => lock,
        Sysno::fcntl if LOCK_COMMANDS.contains(&arguments.int(1)) => lock,
        Sysno::poll => poll(2, Limit::Millis),
        Sysno::ppoll => poll(2, Limit::Countdown(Fraction::Nanos)),
        Sysno::select => poll(4, Limit::Countdown(Fraction::Micros)),
        Sysno::pselect6 => poll(4, Limit::Countdown(Fraction::Nanos)),
        Sysno::epoll_wait | Sysno::epoll_pwait => poll(3, Limit::Millis),
        Sysno::epoll_pwait2 => poll(3, Limit::Span),
        Sysno::fstat => DescriptorCall::Measure { descriptor },
        Sysno::fcntl => match arguments.int(1) {
            F_GETFL | F_GETPIPE_SZ | F_GET_SEALS => inquire,
            F_SETFL | F_SETPIPE_SZ | F_ADD_SEALS => adjust,
            _ => return None,
        },
        Sysno::ioctl if arguments.0[1] == FIONREAD => inquire,
        Sysno::ioctl if arguments.0[1] == FIONBIO => adjust,
        Sysno::mq_getsetattr if arguments.0[1] == 0 => inquire,
        Sysno::mq_getsetattr | Sysno::epoll_ctl | Sysno::fchmod => adjust,
        Sysno::ftruncate | Sysno::fallocate => DescriptorCall::Resize { descriptor },
        Sysno::lseek => DescriptorCall::Seek { descriptor },
        Sysno::listen => DescriptorCall::Listen,
        Sysno::connect => DescriptorCall::Connect,
        Sysno::accept | Sysno::accept4 => DescriptorCall::Accept,
        Sysno::setsockopt
            if arguments.int(1) == SOL_SOCKET
                && [SO_RCVTIMEO, SO_SNDTIMEO].contains(&arguments.int(2)) =>
        {
            DescriptorCall::LimitWaits
        }
        Sysno::setsockopt | Sysno::inotify_add_watch => DescriptorCall::ReachOutside,
        _ => return None,
    }))
}

impl Syscall for DescriptorCall {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let mut effects = match *self {
            Self::Close { descriptor: None } if caller.may_have_siblings() => vec![Effect::UNKNOWN],
            Self::Close { descriptor } => {
                let number = descriptor.and_then(|it| effect_on_number(caller, it, Write));
                // To put a copy of a file in its own place closes it too, and so drops its locks.
                let searched = descriptor.filter(|_| caller.search().is_some());
                let file = searched.and_then(|it| OpenFile::of(caller, it));
                let closing = file.filter(OpenFile::is_regular).map(|file| {
                    Add.of(file.object(caller, Part::Closing { of_writer: false })).unsynchronised()
                });
                number
                    .into_iter()
                    .chain(closing)
                    .chain([Add.of(Object::Closings), Add.of(Object::Streams)])
                    .collect()
            }
            Self::Poll { .. } => {
                let is_ready = exit.is_some_and(|it| it.result > 0);
                let objects = [Object::Streams, Object::Signals(caller.process())];
                objects.map(|it| Read.of(it).synchronising_if(is_ready)).into()
            }
            // Its address may be a name in a folder.
            Self::Connect => {
                vec![Write.of(Object::Sockets), Add.of(Object::Streams), Read.of(Object::Names)]
            }
            Self::Shutdown
            | Self::Listen
            | Self::Accept
            | Self::ReachOutside
            | Self::LimitWaits => {
                vec![Write.of(Object::Sockets), Add.of(Object::Streams)]
            }
            _ => Vec::new(),
        };
        if let Some(descriptor) = self.descriptor() {
            effects.extend(effect_on_number(caller, descriptor, Read));
            if let Some(file) = OpenFile::of(caller, descriptor) {
                effects.extend(self.effects_on_file(caller, &file));
            }
        }
        effects
    }

    fn makes_progress(&self) -> bool {
        !matches!(
            self,
            Self::Poll { .. } | Self::Measure { .. } | Self::Inquire { .. } | Self::Seek { .. }
        )
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        let (process, id) = (current.process(), current.id);
        match *self {
            Self::Close { descriptor: Some(it) } => {
                current.tasks_mut().note_descriptor(process, it, false)
            }
            Self::Close { descriptor: None } => {
                current.tasks_mut().note_descriptors_shared(process)
            }
            Self::Lock { descriptor, ref mut file } => *file = OpenFile::of(current, descriptor),
            Self::Poll { index, limit, .. } => {
                request.survive_ignored_signals();
                request.limit_time(current, index, limit);
            }
            Self::LimitWaits => current.doubt(Incompleteness::UnknownCall("a socket's timeout")),
            Self::Adjust { descriptor } if current.search().is_some() => {
                if let Some((file, it)) =
                    OpenFile::of(current, descriptor).zip(current.footprints())
                {
                    it.descriptors.note_adjustment(file.metadata().ino(), id);
                }
            }
            _ => {}
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        if let (Self::Poll { entries: Some(entries), .. }, 1..) = (&*self, exit.result)
            && has_only_a_hang_up(current, *entries)
        {
            current.tell(Fact::GetsHangUp);
        }
        if exit.result >= 0 && matches!(self, Self::Connect | Self::ReachOutside | Self::LimitWaits)
        {
            current.files_mut().note_reaching_outside();
        }
        match self {
            Self::Lock { .. } => return Ok(Progress::Locking),
            Self::Resize { descriptor } if exit.result == 0 => {
                if let Some(file) = OpenFile::of(current, *descriptor) {
                    current.tell(Fact::Resizes {
                        inode: file.metadata().ino(),
                        size: file.metadata().len(),
                    });
                }
            }

            _ => {}
        }
        Ok(if self.makes_progress() { Progress::Made } else { Progress::None })
    }

    fn file(&self) -> Option<&OpenFile> {
        if let Self::Lock { file, .. } = self { file.as_ref() } else { None }
    }

    fn waits(&self, current: &Current<'_>) -> WaitsFor {
        match self {
            Self::Poll { .. } if !current.files().reaches_outside() => WaitsFor::TheRun,
            Self::Poll { .. } | Self::Connect | Self::Accept => WaitsFor::Anyone,
            Self::Lock { .. } => WaitsFor::TheRun,
            _ => WaitsFor::Nobody,
        }
    }
}

impl DescriptorCall {
    fn effects_on_file(&self, caller: &Current<'_>, file: &OpenFile) -> Vec<Effect> {
        let effect = |part: Part, how: Use| file.effect(caller, part, how);
        let effects = match *self {
            Self::Seek { descriptor } if file.is_regular() && shares_offset(caller, descriptor) => {
                vec![effect(Part::Contents, Write)]
            }
            Self::Seek { descriptor } => {
                let offset = Write.of(Object::Descriptor(caller.process(), descriptor));
                vec![file.effect_of_look(caller), Some(offset)]
            }
            Self::Measure { .. } => vec![file.effect_of_look(caller)],
            Self::Inquire { .. } => vec![effect(Part::Contents, Read), effect(Part::Room, Read)],
            // A device can be locked too, and any closing of the file may drop a lock.
            Self::Lock { .. } => {
                let closing = |of_writer: bool| {
                    Write.of(file.object(caller, Part::Closing { of_writer })).without_release()
                };
                return vec![
                    Write.of(file.object(caller, Part::Room)),
                    closing(false),
                    closing(true),
                ];
            }
            _ => return file.effects_of_change(caller),
        };
        effects.into_iter().flatten().collect()
    }

    fn descriptor(&self) -> Option<i32> {
        match *self {
            Self::Lock { descriptor, .. }
            | Self::Measure { descriptor }
            | Self::Inquire { descriptor }
            | Self::Adjust { descriptor }
            | Self::Resize { descriptor }
            | Self::Seek { descriptor } => Some(descriptor),
            _ => None,
        }
    }
}

/// Whether one of the first entries of a `poll` has got `POLLHUP` and nothing to read.
fn has_only_a_hang_up(current: &Current<'_>, [address, count]: [u64; 2]) -> bool {
    const MOST_ENTRIES: u64 = 64;
    let entries = (0..count.min(MOST_ENTRIES)).map(|it| address.wrapping_add(8 * it));
    entries
        .filter_map(|it| current.memory().read_bytes::<8>(it).ok())
        .any(|[.., low, high]| i16::from_ne_bytes([low, high]) & (POLLHUP | POLLIN) == POLLHUP)
}
