//! The checkers' own stack. They fork, so they cannot move to a thread with a larger one.

use nix::sys::resource::{Resource, getrlimit};

use crate::support::error::Error;

/// Reading debug information takes up to half of this.
const LEAST_KIB: u64 = 512;

/// Refuses to work under a limit at which the stack would overflow.
pub fn check_stack_limit() -> Result<(), Error> {
    match getrlimit(Resource::RLIMIT_STACK) {
        Ok((limit, _)) if limit / 1024 < LEAST_KIB => Err(Error::Failed(format!(
            "a stack of {} KiB is too small for a check; raise the limit to at least {LEAST_KIB} with ulimit -s",
            limit / 1024
        ))),
        _ => Ok(()),
    }
}
