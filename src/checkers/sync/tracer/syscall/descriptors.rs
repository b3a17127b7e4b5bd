//! What is done with a descriptor, other than reading and writing.

use std::os::unix::fs::MetadataExt;

use nix::libc::{
    F_ADD_SEALS, F_GET_SEALS, F_GETFL, F_GETLK, F_GETPIPE_SZ, F_OFD_GETLK, F_OFD_SETLK,
    F_OFD_SETLKW, F_SETFL, F_SETLK, F_SETLKW, F_SETPIPE_SZ, FIONBIO, FIONREAD,
};

use super::call::prelude::*;
use super::files::{SOCKETS, announce, is_inherited, shares_offset};

const LOCK_COMMANDS: [i32; 6] =
    [F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW];

enum DescriptorCall {
    Close {
        descriptor: i32,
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
    },
    Measure {
        descriptor: i32,
    },
    /// Like `Measure`, but in the order of a seed it counts as getting somewhere.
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
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let descriptor = arguments.int(0);
    let (inquire, adjust) =
        (DescriptorCall::Inquire { descriptor }, DescriptorCall::Adjust { descriptor });
    let lock = DescriptorCall::Lock { descriptor, file: None };
    let poll = |index: usize, limit: Limit| DescriptorCall::Poll { index, limit };
    Some(Box::new(match number {
        Sysno::close | Sysno::close_range => DescriptorCall::Close { descriptor },
        Sysno::dup2 | Sysno::dup3 => DescriptorCall::Close { descriptor: arguments.int(1) },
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
        Sysno::setsockopt | Sysno::inotify_add_watch => DescriptorCall::ReachOutside,
        _ => return None,
    }))
}

impl Syscall for DescriptorCall {
    fn is_step(&self, current: &Current<'_>) -> bool {
        !matches!(*self, Self::Seek { descriptor } if !is_inherited(current, descriptor))
    }

    fn mark(&self, current: &mut Current<'_>, _: Option<&Exit>) {
        self.descriptor().into_iter().for_each(|it| current.mark_number(it, Use::Read));
        let file = self.descriptor().and_then(|it| OpenFile::of(current, it));
        match (self, &file) {
            (&Self::Seek { descriptor }, Some(file)) if shares_offset(current, descriptor) => {
                file.mark(current, Use::Write)
            }
            (Self::Measure { .. } | Self::Seek { .. }, Some(file)) => {
                file.mark_part(current, Part::Status, Use::Read)
            }
            (Self::Inquire { .. }, Some(file)) => file.mark(current, Use::Read),
            (Self::Resize { .. }, Some(file)) => file.mark(current, Use::Write),
            (Self::Adjust { .. }, Some(file)) => {
                file.mark(current, Use::Write);
                current.mark(Object::Streams, Use::Add);
                let (inode, id) = (file.metadata().ino(), current.id);
                current
                    .footprints()
                    .into_iter()
                    .for_each(|it| it.descriptors.note_adjustment(inode, id));
            }
            (Self::Lock { .. }, Some(file)) => {
                for of_writer in [false, true] {
                    current.mark_in_kernel(
                        Part::Closing { of_writer },
                        file.metadata().ino(),
                        Use::Write,
                    );
                }
            }
            (Self::Poll { .. }, _) => {
                current.mark(Object::Streams, Use::Read);
                current.mark(Object::Signal(current.process(), 0), Use::Read);
            }
            (&Self::Close { descriptor }, _) => {
                current.mark_number(descriptor, Use::Write);
                current.mark_descriptors();
            }
            (
                Self::Shutdown | Self::Listen | Self::Connect | Self::Accept | Self::ReachOutside,
                _,
            ) => {
                current.mark_descriptors();
                current.mark(Object::Names, Use::Read);
                current.mark(Object::Sockets, Use::Write);
                current.mark(Object::Streams, Use::Add);
            }
            // Its descriptor is not open.
            _ => {}
        }
    }

    fn writes(&self) -> bool {
        !matches!(self, Self::Poll { .. } | Self::Measure { .. })
    }

    fn enter(&mut self, current: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        match self {
            Self::Close { .. } | Self::Shutdown => current.release([AnyClose, AnyFile]),
            Self::Lock { descriptor, file } => {
                *file = OpenFile::of(current, *descriptor);
                current.release(file.as_ref().map(OpenFile::room));
            }
            Self::Poll { index, limit } => {
                request.survive_ignored_signals();
                request.limit_time(current, *index, *limit);
            }
            Self::Resize { descriptor } | Self::Seek { descriptor } => {
                current.release(OpenFile::of(current, *descriptor).as_ref().map(OpenFile::data));
            }
            Self::Adjust { descriptor } => announce(current, *descriptor),
            Self::Listen | Self::Connect => current.release([SOCKETS, AnyFile]),
            Self::Measure { .. } | Self::Inquire { .. } | Self::Accept | Self::ReachOutside => {}
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Effect> {
        if exit.result >= 0 && matches!(self, Self::Connect | Self::ReachOutside) {
            current.files_mut().note_reaching_outside();
        }
        match self {
            Self::Lock { file, .. } => {
                current.acquire(file.iter().map(OpenFile::room).chain([AnyClose]));
                return Ok(Effect::Locking);
            }
            Self::Measure { descriptor } | Self::Seek { descriptor } => {
                learn_of(current, *descriptor);
                return Ok(Effect::None);
            }
            Self::Inquire { descriptor } if current.is_concurrent() => {
                learn_of(current, *descriptor)
            }
            Self::Resize { descriptor } if exit.result == 0 => {
                if let Some(file) = OpenFile::of(current, *descriptor) {
                    current.tell(Fact::Resizes {
                        inode: file.metadata().ino(),
                        size: file.metadata().len(),
                    });
                }
            }
            Self::Poll { .. } if exit.result > 0 => current.acquire([AnyFile]),
            // Its address may be a name in a folder.
            Self::Connect => current.acquire([AnyCall]),
            Self::Accept => current.acquire([SOCKETS]),
            _ => {}
        }
        Ok(if self.writes() { Effect::Progress } else { Effect::None })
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

fn learn_of(current: &mut Current<'_>, descriptor: i32) {
    let file = OpenFile::of(current, descriptor);
    current.acquire(file.iter().flat_map(|file| [file.data(), file.room()]));
}
