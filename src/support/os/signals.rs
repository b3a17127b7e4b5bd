//! This process's signals. A handler cuts the blocking call short, and at most sets a flag.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::{mem, ptr};

use nix::libc;
use nix::sys::signal::Signal::{self, *};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, raise};

use crate::support::error::Error;

/// The signals that would end the process before it could tidy up.
const ENDING: [Signal; 8] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

/// The first ending signal to arrive, or 0.
static QUIT: AtomicI32 = AtomicI32::new(0);
static QUIT_IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static SUSPEND_ASKED: AtomicBool = AtomicBool::new(false);
static CONTINUED: AtomicBool = AtomicBool::new(false);
/// One bit for each signal that has a handler of ours.
static HANDLED: AtomicU64 = AtomicU64::new(0);

/// Takes over the ending signals. They end the process at once until [`defer_quit`] is called.
pub fn listen() {
    // One that was inherited as ignored, as under `nohup`, stays so.
    for signal in ENDING.into_iter().filter(|&signal| !is_ignored(signal)) {
        let quit = move || {
            if QUIT_IS_DEFERRED.load(Relaxed) { ask_to_quit(signal) } else { die_by(signal) }
        };
        // SAFETY: the action uses only atomics, `signal`, `pthread_sigmask`, `raise` and `_exit`.
        unsafe { handle(signal, quit) };
    }
    interrupt_on(SIGCHLD);
    // A file that reaches its size limit is then a write error like any other.
    interrupt_on(SIGXFSZ);
}

/// From here on there is something to tidy up, so an ending signal waits for [`check_quit`].
pub fn defer_quit() {
    QUIT_IS_DEFERRED.store(true, Relaxed);
}

pub fn ask_to_quit(signal: Signal) {
    _ = QUIT.compare_exchange(0, signal as i32, Relaxed, Relaxed);
}

pub fn check_quit() -> Result<(), Error> {
    Signal::try_from(QUIT.load(Relaxed)).map_or(Ok(()), |signal| Err(Error::Quit(signal)))
}

/// Makes Ctrl-Z wait for [`suspend`], for a program that must first restore the terminal.
pub fn defer_suspend() {
    if !is_ignored(SIGTSTP) {
        set_flag_on(SIGTSTP, &SUSPEND_ASKED);
    }
    set_flag_on(SIGCONT, &CONTINUED);
}

pub fn take_suspend_asked() -> bool {
    SUSPEND_ASKED.swap(false, Relaxed)
}

pub fn take_continued() -> bool {
    CONTINUED.swap(false, Relaxed)
}

/// Stops as Ctrl-Z would have, and returns when continued.
pub fn suspend() {
    let ours = action_of(SIGTSTP);
    set_default(SIGTSTP);
    _ = raise(SIGTSTP);
    // SAFETY: this was the signal's action a moment ago.
    unsafe { set_action(SIGTSTP, &ours) };
}

/// Ends the process so that its parent sees `signal` as the cause.
pub fn die_by(signal: Signal) -> ! {
    set_default(signal);
    _ = SigSet::from(signal).thread_unblock();
    _ = raise(signal);
    // Process 1 of a container survives its own signals.
    signal_hook::low_level::exit(128 + signal as i32)
}

/// In a new child: drops our handlers, and what Rust's runtime did to three more signals.
pub(super) fn restore_defaults() {
    let handled = HANDLED.load(Relaxed);
    let ours = Signal::iterator().filter(|&signal| handled & (1 << signal as u32) != 0);
    ours.chain([SIGPIPE, SIGSEGV, SIGBUS]).for_each(set_default);
}

/// Makes `signal` cut the blocking call short, and do nothing else.
pub fn interrupt_on(signal: Signal) {
    extern "C" fn do_nothing(_: libc::c_int) {}
    let action = SigAction::new(SigHandler::Handler(do_nothing), SaFlags::empty(), SigSet::empty());
    // SAFETY: the handler does nothing.
    unsafe { set_action(signal, &action.into()) };
    note_handled(signal);
}

fn set_flag_on(signal: Signal, flag: &'static AtomicBool) {
    // SAFETY: the action only touches an atomic.
    unsafe { handle(signal, || flag.store(true, Relaxed)) };
}

/// Runs `action` whenever `signal` arrives.
///
/// # Safety
/// `action` is async-signal-safe: it takes no lock and allocates nothing.
pub unsafe fn handle(signal: Signal, action: impl Fn() + Send + Sync + 'static) {
    // SAFETY: the caller vouches for the action.
    unsafe { signal_hook::low_level::register(signal as i32, action) }
        .expect("every signal that we handle can be caught");
    // signal-hook always asks for SA_RESTART, under which `sem_wait` would never see the flag.
    let mut installed = action_of(signal);
    installed.sa_flags &= !libc::SA_RESTART;
    // SAFETY: the handler stays the same.
    unsafe { set_action(signal, &installed) };
    note_handled(signal);
}

fn note_handled(signal: Signal) {
    HANDLED.fetch_or(1 << signal as u32, Relaxed);
    _ = SigSet::from(signal).thread_unblock();
}

pub fn is_ignored(signal: Signal) -> bool {
    action_of(signal).sa_sigaction == libc::SIG_IGN
}

fn action_of(signal: Signal) -> libc::sigaction {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal as i32, ptr::null(), &mut action);
        action
    }
}

/// # Safety
/// The action's handler is async-signal-safe.
unsafe fn set_action(signal: Signal, action: &libc::sigaction) {
    // SAFETY: the caller vouches for the handler.
    unsafe { libc::sigaction(signal as i32, action, ptr::null_mut()) };
}

fn set_default(signal: Signal) {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(signal as i32, libc::SIG_DFL) };
}

/// `SIGKILL`, or `signal 40` for a realtime one.
pub fn signal_name(signal: i32) -> String {
    Signal::try_from(signal).map_or(format!("signal {signal}"), |signal| signal.to_string())
}
