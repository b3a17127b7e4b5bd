//! Decides whether a search sees all that a signal handler shares with the code that it interrupts.
//!
//! A signal arrives only before a step. That leaves no schedule out if each use of the handler's
//! data is a step, which holds for shared memory and for the globals that the handler names. Nor does
//! it if the signal only ever interrupts a wait: had it been able to come sooner, some run shows that.

use std::ops::Range;

use nix::libc::SIGCHLD;

use super::errno;
use crate::checkers::os::tracing::tracee::Origin;
use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::ids::{Lock, TaskId};
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::model::trace::Entry;
use crate::checkers::sync::symbols::routines::Uses;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::memory::actions::SignalAction;
use crate::checkers::sync::tracer::state::tasks::tracking::Handler;

const ERRNO: &str = "__errno_location";
/// These keep no state in the process, and nor does the wrapper of a system call that has its name.
/// Those on locks do, and `doubt_lock` looks at their calls.
const STATELESS_FUNCTIONS: &str = "__assert_fail __errno_location __stack_chk_fail __sysv_signal \
    _exit abort killpg raise signal sigaction sigprocmask sigemptyset sigfillset sigaddset sleep \
    usleep wait waitpid strlen strcpy memcpy memset sem_unlink shm_unlink sem_post sem_trywait \
    sem_wait pthread_mutex_lock pthread_mutex_unlock";
/// Unlike the system calls of the same names, these use the buffers and the locks of the library.
const MORE_THAN_WRAPPERS: [&str; 2] = ["exit", "fork"];
/// A larger variable is not searched for pointers.
const LARGEST_VARIABLE: u64 = 4096;

/// Where a `siginfo_t` has the value that was sent with the signal.
const SENT_VALUE: u64 = 24;

/// The task is about to run the handler of `action`. Gives what that uses, if a proof depends on it.
pub fn examine(current: &mut Current<'_>, signal: i32, action: SignalAction) -> Option<Uses> {
    let address = action.handler().filter(|_| current.search().is_some())?;
    let (symbols, code) = (current.symbols(), current.space().code());
    // How a shell waits for its commands, as with `--first`, is no part of the program.
    if signal == SIGCHLD && symbols.is_in_a_shell(code, address) {
        return None;
    }
    let (uses, process) = (symbols.uses_of(code, address), current.process());
    if is_fully_watched(current, &uses) {
        return Some(uses);
    } else if interrupts_only_a_wait(current) && action.blocks(signal).contains(signal) {
        current.footprints()?.note_unwatched_handler(process, signal);
    } else {
        current.doubt(Incompleteness::UnwatchedHandler);
    }
    None
}

/// The task stands at the start of a handler. `uses` is what `examine` has given.
pub fn enter(
    current: &mut Current<'_>,
    action: SignalAction,
    uses: Option<Uses>,
) -> nix::Result<()> {
    let first_entry = current.journal().next_entry();
    let mut handler = Handler { is_checked: uses.is_some(), errno: None, first_entry };
    if uses.is_some_and(|it| !it.library_functions.is_empty())
        && !interrupts_only_a_wait(current)
        && (current.symbols().uses_any(current.space().code(), &[ERRNO])
            || current.search().is_some_and(|it| it.sees_output()))
        && let Some(address) = errno::address_at_entry(current)?
    {
        handler.errno = Some((address, i32::from_ne_bytes(current.memory().read_bytes(address)?)));
    }
    current.task_mut().tracking_mut().handlers.push(handler);
    if handler.is_checked && action.has_info() {
        let info = current.registers().call_arguments()[1];
        note_contents(current, &current.memory().read_bytes::<8>(info + SENT_VALUE)?);
    }
    Ok(())
}

/// The task has got these bytes from outside its stack. In a handler, they may lead to other data.
pub fn note_contents(current: &mut Current<'_>, bytes: &[u8]) {
    let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
    if current.task().tracking().handlers.last().is_some_and(|it| it.is_checked)
        && !words.all(|it| is_harmless(current, it))
    {
        current.doubt(Incompleteness::UnwatchedHandler);
    }
}

/// The task is about to return from a handler.
pub fn leave(current: &mut Current<'_>) {
    let handler = current.task_mut().tracking_mut().handlers.pop().unwrap_or_default();
    let Some((address, before)) = handler.errno else { return };
    // If a call has failed with the value that was there anyway, it cannot be seen who has put it back.
    let hides_a_change =
        |entry: &Entry| matches!(entry.fact(), Some(Fact::Fails(it)) if it.errno == before);
    let mut entries = current.journal().since(handler.first_entry).iter();
    if current.memory().read_bytes(address) != Ok(before.to_ne_bytes())
        || entries.any(|it| it.actor.task == current.id && hides_a_change(it))
    {
        current.doubt(Incompleteness::HandlerChangesErrno);
    }
}

/// The task has stopped for `signal`, which has a handler. Here a signal to a process goes to the
/// thread that runs next, and on Linux to any that does not block it.
pub fn doubt_receiver(current: &mut Current<'_>, signal: i32, origin: Origin) {
    let could_take_it = |id: TaskId| {
        let mask = current.tasks()[id].thread().tracee().blocked_signals();
        id != current.id && !mask.is_ok_and(|it| it.contains(signal))
    };
    if current.search().is_some()
        && origin != Origin::Fault
        && current.tasks().of(current.process()).any(could_take_it)
        && current.tracee().is_signal_for_the_thread() != Ok(true)
    {
        current.doubt(Incompleteness::SeveralReceivers);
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
    task.tracking().is_interrupted && !task.looping().is_polling() && !current.may_have_siblings()
}

fn is_fully_watched(current: &Current<'_>, uses: &Uses) -> bool {
    uses.is_complete
        && uses.library_functions.iter().all(|it| is_stateless(it))
        && uses.globals.iter().all(|(variable, _)| {
            is_watched(current, variable.start) && has_only_watched_pointers(current, variable)
        })
        && uses.constants.iter().all(|it| has_only_watched_pointers(current, it))
}

fn is_stateless(function: &str) -> bool {
    STATELESS_FUNCTIONS.split(' ').any(|it| it == function)
        || (function.parse::<Sysno>().is_ok() && !MORE_THAN_WRAPPERS.contains(&function))
}

fn has_only_watched_pointers(current: &Current<'_>, variable: &Range<u64>) -> bool {
    let words = (variable.start.next_multiple_of(8)..variable.end.saturating_sub(7)).step_by(8);
    let mut words = words.filter_map(|address| current.memory().read(address).ok());
    variable.end - variable.start <= LARGEST_VARIABLE && words.all(|[it]| is_harmless(current, it))
}

/// Whether `word` is no address, or one of watched memory.
fn is_harmless(current: &Current<'_>, word: u64) -> bool {
    current.memory().read_bytes::<1>(word).is_err() || is_watched(current, word)
}

/// A thread's uses of its own stack are no steps, even where that is watched.
fn is_watched(current: &Current<'_>, address: u64) -> bool {
    let private = current.space().private();
    let is_on_a_stack = matches!(private.segment(address), Some(Segment::Stack(_)));
    current.space().mapping(address).is_some() || (private.is_of_concern(address) && !is_on_a_stack)
}
