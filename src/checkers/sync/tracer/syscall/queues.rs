//! Opening and removing POSIX message queues. Sending and receiving are in `transfers`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use nix::errno::Errno;
use nix::libc::O_CREAT;
use nix::mqueue::{MQ_OFlag, mq_close, mq_open};
use nix::sys::stat::Mode;

use super::call::prelude::*;
use super::files::hash;
use crate::checkers::os::turns::Turn;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

struct QueueCall {
    address: u64,
    /// `None` for `mq_unlink`.
    flags: Option<i32>,
    /// The name and whether the call would make the queue are known once it is entered.
    name: OsString,
    is_new: bool,
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let flags = match number {
        Sysno::mq_open => Some(arguments.int(1)),
        Sysno::mq_unlink => None,
        _ => return None,
    };
    Some(Box::new(QueueCall {
        address: arguments.0[0],
        flags,
        name: OsString::new(),
        is_new: false,
    }))
}

impl Syscall for QueueCall {
    fn effects(&self, caller: &Current<'_>, exit: Option<&Exit>) -> Vec<Effect> {
        let name = caller.kernel_object(Part::Name, KernelId::Name(hash(&self.name)));
        if exit.is_none_or(|it| it.result >= 0) && (self.is_new || self.flags.is_none()) {
            vec![Write.of(name), Add.of(Object::Names)]
        } else {
            vec![Read.of(name)]
        }
    }

    fn enter(&mut self, current: &mut Current<'_>, _: &mut Request) -> nix::Result<Route> {
        // The C library takes the slash off.
        let name = current.memory().text(self.address).ok_or(Errno::EFAULT)?;
        self.name = OsString::from_vec([b"/", name.as_bytes()].concat());
        if !current.take_turn(Turn::Queue(self.name.clone().into_vec())) {
            return Ok(Route::Sleep);
        }
        let is_missing = || {
            let found = mq_open(self.name.as_os_str(), MQ_OFlag::O_RDONLY, Mode::empty(), None);
            found.and_then(mq_close) == Err(Errno::ENOENT)
        };
        self.is_new = self.flags.is_some_and(|it| it & O_CREAT != 0) && is_missing();
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        let (object, is_new) = (Resource::Queue(self.name.clone()), self.is_new);
        if exit.result < 0 {
            return Ok(Progress::None);
        } else if self.flags.is_none() {
            current.files_mut().leftovers_mut().forget(&object);
            current.tell(Fact::Removes(object));
        } else if is_new || current.files().leftovers().has(&object) {
            if is_new {
                current.note_made(object.clone());
            }
            current.tell(Fact::Opens { object, key: None, is_new });
        } else {
            current.tell(Fact::Inherits { subject: Subject::Object(object), holding: None });
        }
        Ok(Progress::Made)
    }

    fn subject(&self) -> Option<Subject> {
        Some(Subject::Name(self.name.to_string_lossy().into_owned()))
    }
}
