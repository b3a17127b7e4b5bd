//! Decides whether a search sees all that a signal handler shares with the code that it interrupts.
//!
//! A signal arrives only before a step. That leaves no schedule out if each use of the handler's
//! data is a step, which holds for shared memory and for the globals that the handler names. Nor does
//! it if the signal only ever interrupts a wait: had it been able to come sooner, some run shows that.

use std::ops::Range;

use nix::libc::SIGCHLD;

use super::errno;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::symbols::routines::Uses;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::tasks::tracking::SavedErrno;

const ERRNO: &str = "__errno_location";
/// These keep no state in the process. Those on locks do, and `doubt_lock` looks at their calls.
const STATELESS_FUNCTIONS: [&str; 24] = [
    "__assert_fail",
    ERRNO,
    "__stack_chk_fail",
    "__sysv_signal",
    "_exit",
    "abort",
    "alarm",
    "close",
    "getpid",
    "getppid",
    "kill",
    "pthread_mutex_lock",
    "pthread_mutex_unlock",
    "raise",
    "read",
    "sem_post",
    "sem_trywait",
    "sem_wait",
    "semop",
    "sigaction",
    "signal",
    "wait",
    "waitpid",
    "write",
];
/// A larger variable is not searched for pointers.
const LARGEST_VARIABLE: u64 = 4096;

/// The task is about to run the handler of `signal`, which is at `address`. True if a proof
/// depends on its leaving `errno` as it is.
pub fn doubt_handler(current: &mut Current<'_>, signal: i32, address: u64) -> bool {
    if current.search().is_none() || interrupts_only_a_wait(current) {
        return false;
    }
    let (symbols, code) = (current.symbols(), current.space().code());
    // How a shell waits for its commands, as with `--first`, is no part of the program.
    if signal == SIGCHLD && symbols.is_in_a_shell(code, address) {
        return false;
    }
    let (uses, reads_errno) = (symbols.uses_of(code, address), symbols.uses_any(code, &[ERRNO]));
    if !is_fully_watched(current, &uses) {
        current.doubt(Incompleteness::UnwatchedHandler);
    }
    reads_errno && !uses.library_functions.is_empty()
}

/// The task stands at the start of a handler.
pub fn enter(current: &mut Current<'_>, must_keep_errno: bool) -> nix::Result<()> {
    let address = if must_keep_errno { errno::address_at_entry(current)? } else { None };
    let saved = |address: u64| {
        current.memory().read_bytes(address).map(|value| SavedErrno { address, value })
    };
    let errno = address.map(saved).transpose()?;
    current.task_mut().tracking_mut().handlers.push(errno);
    Ok(())
}

/// The task is about to return from a handler.
pub fn leave(current: &mut Current<'_>) {
    if let Some(Some(errno)) = current.task_mut().tracking_mut().handlers.pop()
        && current.memory().read_bytes(errno.address) != Ok(errno.value)
    {
        current.doubt(Incompleteness::HandlerChangesErrno);
    }
}

/// The task calls a function on `lock`. Without threads, the calls on a private lock are no steps.
pub fn doubt_lock(current: &mut Current<'_>, lock: Lock) {
    if !current.task().tracking().handlers.is_empty()
        && matches!(lock, Lock::Private { .. })
        && !current.space().has_threads()
    {
        current.doubt(Incompleteness::UnwatchedHandler);
    }
}

/// A timer fires wherever a polling loop happens to be, and other threads may be anywhere.
fn interrupts_only_a_wait(current: &Current<'_>) -> bool {
    let task = current.task();
    task.tracking().is_interrupted && !task.looping().is_polling() && !current.has_siblings()
}

fn is_fully_watched(current: &Current<'_>, uses: &Uses) -> bool {
    uses.is_complete
        && uses.library_functions.iter().all(|it| STATELESS_FUNCTIONS.contains(&it.as_str()))
        && uses.globals.iter().all(|(variable, _)| {
            is_watched(current, variable.start) && has_only_watched_pointers(current, variable)
        })
}

fn has_only_watched_pointers(current: &Current<'_>, variable: &Range<u64>) -> bool {
    let memory = current.memory();
    let is_harmless =
        |word: u64| memory.read_bytes::<1>(word).is_err() || is_watched(current, word);
    let mut words = (variable.start.next_multiple_of(8)..variable.end.saturating_sub(7)).step_by(8);
    variable.end - variable.start <= LARGEST_VARIABLE
        && words.all(|address| memory.read(address).is_ok_and(|[word]| is_harmless(word)))
}

/// A thread's uses of its own stack are no steps, even where that is watched.
fn is_watched(current: &Current<'_>, address: u64) -> bool {
    let private = current.space().private();
    let is_on_a_stack = matches!(private.segment(address), Some(Segment::Stack(_)));
    current.space().mapping(address).is_some() || (private.is_of_concern(address) && !is_on_a_stack)
}
