//! Decides whether a search sees all that a signal handler shares with the code that it interrupts.
//!
//! A signal arrives only before a step. That leaves no schedule out if each use of the handler's
//! data is a step, which holds for shared memory and for the globals that the handler names.

use std::ops::Range;

use nix::libc::SIGCHLD;

use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::tracer::state::current::Current;

/// These keep no state in the process. Those on locks do, and `doubt_lock` looks at their calls.
const STATELESS_FUNCTIONS: [&str; 24] = [
    "__assert_fail",
    "__errno_location",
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

/// The task is about to run the handler of `signal`, which is at `address`.
pub fn doubt_handler(current: &mut Current<'_>, signal: i32, address: u64) {
    // How a shell waits for its commands, as with `--first`, is no part of the program.
    let is_shells =
        signal == SIGCHLD && current.symbols().is_in_a_shell(current.space().code(), address);
    if current.search().is_some() && !is_shells && !is_fully_watched(current, address) {
        current.doubt(Incompleteness::UnwatchedHandler);
    }
}

/// The task calls a function on `lock`. Without threads, the calls on a private lock are no steps.
pub fn doubt_lock(current: &mut Current<'_>, lock: Lock) {
    if current.task().tracking().handler_depth > 0
        && matches!(lock, Lock::Private { .. })
        && !current.space().has_threads()
    {
        current.doubt(Incompleteness::UnwatchedHandler);
    }
}

fn is_fully_watched(current: &Current<'_>, handler: u64) -> bool {
    let (symbols, code) = (current.symbols(), current.space().code());
    let is_stateless = |name: &String| STATELESS_FUNCTIONS.contains(&name.as_str());
    symbols.can_be_followed(code)
        && !symbols.has_thread_locals(code)
        && symbols.library_calls_by(code, handler).is_some_and(|it| it.iter().all(is_stateless))
        && symbols.globals_used_by(code, handler).iter().all(|(variable, _)| {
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
