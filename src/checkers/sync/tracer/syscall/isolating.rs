//! Passes a task's system calls through the run's [`Isolation`](crate::checkers::sync::isolation).

use nix::unistd::Pid;

use super::files::hash;
use super::request::Request;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::isolation::caller::{Caller, Replacements};
use crate::checkers::sync::isolation::withheld::Withheld;
use crate::checkers::sync::model::effect::{Part, Use};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::journal::AbortReason;
use crate::checkers::sync::tracer::state::serials::KernelId;

/// Follows the call's paths, and copies the files that it is going to change.
pub fn enter(
    current: &mut Current<'_>,
    number: Sysno,
    request: &mut Request,
) -> Result<Replacements, Withheld> {
    let isolation = current.files().isolation();
    let mut isolation = isolation.borrow_mut();
    request.paths = isolation.paths(current, number, request.given());
    // Whatever the call does, it learns of each name on the way.
    if current.is_concurrent() {
        for name in request.paths.iter().flat_map(|it| &it.lookup.passed).map(hash) {
            current
                .declare([Use::Read.of(current.kernel_object(Part::Name, KernelId::Name(name)))]);
        }
    }
    isolation.enter(current, number, request.given(), &request.paths)
}

/// Gives the result as the program is to see it.
pub fn leave(current: &mut Current<'_>, number: Sysno, request: &Request, result: i64) -> i64 {
    let isolation = current.files().isolation();
    let shown =
        isolation.borrow_mut().leave(current, number, request.given(), &request.paths, result);
    shown.unwrap_or_else(|error| {
        current.journal_mut().abort_run(AbortReason::Failed(error));
        result
    })
}

impl Caller for Current<'_> {
    fn id(&self) -> Pid {
        self.tracee().0
    }

    fn peek(&self, address: u64, bytes: &mut [u8]) -> nix::Result<usize> {
        self.memory().read_some(address, bytes)
    }

    fn poke(&mut self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        self.memory().write_bytes(address, bytes)
    }

    fn stack_end(&self) -> u64 {
        self.registers().lowest_used_stack()
    }

    fn call(&mut self, number: Sysno, arguments: &[u64]) -> nix::Result<u64> {
        self.inject(number, arguments)
    }
}
