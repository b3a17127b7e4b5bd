//! What a family says of one of its system calls.
//!
//! To add a call, give it a line in its family's `decode`, and its effects in that family's
//! `effects`. In doubt declare more: that costs runs and can hide a race, but it neither invents a
//! race nor leaves a schedule out.

use super::files::{OpenFile, WaitsFor};
use super::request::Request;
use crate::checkers::sync::model::effect::Effect;
use crate::checkers::sync::model::fact::Subject;
use crate::checkers::sync::model::footprint::EnablingCondition;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::record::Awaited;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::results::failure;
use crate::checkers::sync::tracer::state::tasks::task::FutexWait;
use crate::checkers::sync::tracer::stepping::life::Offspring;

/// What every family needs.
pub mod prelude {
    pub use super::super::files::{OpenFile, WaitsFor};
    pub use super::super::request::{Arguments, Limit, Request, read_time};
    pub use super::{Decoded, Exit, Progress, Route, Syscall};
    pub use crate::checkers::sync::arch::Sysno;
    pub use crate::checkers::sync::model::effect::Use::{Add, Await, Read, Write};
    pub use crate::checkers::sync::model::effect::{Effect, Object, Part, Use};
    pub use crate::checkers::sync::model::fact::{Fact, Subject};
    pub use crate::checkers::sync::model::footprint::{EnablingCondition, Incompleteness};
    pub use crate::checkers::sync::model::record::{Awaited, Caveat};
    pub use crate::checkers::sync::model::trace::{Direction, Note};
    pub use crate::checkers::sync::tracer::state::clock::Fraction;
    pub use crate::checkers::sync::tracer::state::current::Current;
    pub use crate::checkers::sync::tracer::state::results::failure;
    pub use crate::checkers::sync::tracer::state::serials::KernelId;
}

/// `None` for a call of another family.
pub type Decoded = Option<Box<dyn Syscall>>;

pub trait Syscall {
    /// False if no other process can tell when it happens.
    fn is_step(&self, _: &Current<'_>) -> bool {
        true
    }

    /// The objects that the call uses, and how. After `enter` there is no `exit` yet, and this gives
    /// all that the call may do. When the kernel has done it, this gives what it did.
    fn effects(&self, _caller: &Current<'_>, _exit: Option<&Exit>) -> Vec<Effect> {
        vec![Effect::UNKNOWN]
    }

    /// What the call would wait for. With `None`, a search has to try it.
    fn condition(&self, _: &mut Current<'_>) -> Option<EnablingCondition> {
        None
    }

    /// False if the call neither opens nor closes a descriptor, which saves a search a look at them.
    fn may_change_descriptors(&self) -> bool {
        true
    }

    /// False if the call only looks, so that a loop around it may be waiting for another task.
    fn makes_progress(&self) -> bool {
        true
    }

    /// Before the kernel sees it. An error is the call's result.
    fn enter(&mut self, _: &mut Current<'_>, _: &mut Request) -> nix::Result<Route> {
        Ok(Route::Kernel)
    }

    /// After the kernel has done it, or has refused to.
    fn leave(&mut self, _: &mut Current<'_>, _: &mut Exit) -> nix::Result<Progress> {
        Ok(if self.makes_progress() { Progress::Made } else { Progress::None })
    }

    /// The kernel has put it to sleep.
    fn block(&self, _: &mut Current<'_>) {}

    /// A signal has ended the sleep that we kept for it.
    fn interrupt(&self, _: &Current<'_>) {}

    /// What it waits for, if there is more to say than its name and its file.
    fn awaited(&self, _: &Current<'_>) -> Option<Awaited> {
        None
    }

    /// The semaphore that it is to take or post.
    fn lock(&self, _: &Current<'_>) -> Option<Lock> {
        None
    }

    /// Whether all that it does is to take 1 from its semaphore.
    fn takes_one(&self, _: &Current<'_>) -> bool {
        false
    }

    /// What it is about, for a report of its failure.
    fn subject(&self) -> Option<Subject> {
        None
    }

    fn file(&self) -> Option<&OpenFile> {
        None
    }

    fn waits(&self, current: &Current<'_>) -> WaitsFor {
        self.file().map_or(WaitsFor::Nobody, |file| file.waits(current))
    }

    fn offspring(&self) -> Option<Offspring> {
        None
    }
}

/// Who does the call. With the last three, the kernel never sees it.
pub enum Route {
    Kernel,
    Return(i64),
    /// Until the task's deadline.
    Sleep,
    Futex(FutexWait),
}

pub struct Exit {
    /// As the program is to get it.
    pub result: i64,
}

impl Exit {
    pub fn failed_with(&self, errno: i32) -> bool {
        self.result == failure(errno)
    }
}

/// What a call that succeeds means for loops that wait.
pub enum Progress {
    /// It only looked.
    None,
    /// It took or dropped a lock.
    Locking,
    Made,
}
