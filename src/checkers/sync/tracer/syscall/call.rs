//! What a family says of one of its system calls.
//!
//! A call orders processes by releasing in `enter` and acquiring in `leave`. In doubt it orders too
//! much, which can hide a race but never invents one.

use super::files::{OpenFile, WaitsFor};
use super::request::Request;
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
    pub use super::{Decoded, Effect, Exit, Route, Syscall};
    pub use crate::checkers::sync::arch::Sysno;
    pub use crate::checkers::sync::model::fact::{Fact, Subject};
    pub use crate::checkers::sync::model::footprint::{
        EnablingCondition, Incompleteness, Object, Part, Use,
    };
    pub use crate::checkers::sync::model::record::{Awaited, Caveat};
    pub use crate::checkers::sync::model::trace::{Direction, Note, SyncObject::*};
    pub use crate::checkers::sync::tracer::state::clock::Fraction;
    pub use crate::checkers::sync::tracer::state::current::Current;
    pub use crate::checkers::sync::tracer::state::results::failure;
}

/// `None` for a call of another family.
pub type Decoded = Option<Box<dyn Syscall>>;

pub trait Syscall {
    /// False if no other process can tell when it happens.
    fn is_step(&self, _: &Current<'_>) -> bool {
        true
    }

    /// For a search: marks all that it conflicts on. That is asked after `enter`, and again with
    /// its result. In doubt it marks too much, which costs runs but leaves no order out.
    fn mark(&self, current: &mut Current<'_>, exit: Option<&Exit>);

    /// For a search: what it would wait for. With `None` it has to be tried.
    fn gate(&self, _: &mut Current<'_>) -> Option<EnablingCondition> {
        None
    }

    fn writes(&self) -> bool {
        true
    }

    /// False if we cannot say whom it orders.
    fn is_known(&self) -> bool {
        true
    }

    /// Before the kernel sees it. An error is the call's result.
    fn enter(&mut self, _: &mut Current<'_>, _: &mut Request) -> nix::Result<Route> {
        Ok(Route::Kernel)
    }

    /// After the kernel has done it, or has refused to.
    fn leave(&mut self, _: &mut Current<'_>, _: &mut Exit) -> nix::Result<Effect> {
        Ok(if self.writes() { Effect::Progress } else { Effect::None })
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
pub enum Effect {
    /// It only looked.
    None,
    /// It took or dropped a lock.
    Locking,
    Progress,
}
