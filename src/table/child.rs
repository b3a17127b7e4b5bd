//! A player's process: forking it, noticing its death, ending it.

use std::convert::Infallible;
use std::ffi::CString;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill};
use nix::unistd::{ForkResult, Pid, fork, getppid};

use super::clock;
use super::fault::{Cause, Fault};
use super::game::Garbled;
use super::seat::Seat;
use super::signals;
use crate::error::Error;

const EXIT_GARBLED: i32 = 65;
const EXIT_PANICKED: i32 = 101;

pub struct Child {
    pub seat: Seat,
    pub pid: Pid,
    life: Life,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Running,
    Stopped,
    /// The pid may now be somebody else's.
    Reaped,
}

impl Child {
    /// Runs `body` in a new process that cannot outlive this one.
    pub fn fork(
        seat: Seat,
        body: impl FnOnce() -> Result<Infallible, Garbled>,
    ) -> Result<Self, Error> {
        let refused = |cause: Errno| {
            let way_out = "use fewer players, or raise the limit on processes (ulimit -u)";
            Error::system(format_args!("fork {seat}"), cause, way_out)
        };
        let referee = Pid::this();
        // Until the child has dropped the referee's handlers, they would swallow its signals.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK).map_err(refused)?;
        // SAFETY: the referee has one thread, so the child inherits no lock that another holds.
        let forked = match unsafe { fork() } {
            Ok(ForkResult::Child) => live_as_player(seat, referee, mask, body),
            Ok(ForkResult::Parent { child }) => Ok(Self { seat, pid: child, life: Life::Running }),
            Err(cause) => Err(refused(cause)),
        };
        _ = mask.thread_set_mask();
        forked
    }

    pub fn is_stopped(&self) -> bool {
        self.life == Life::Stopped
    }

    pub fn is_dead(&self) -> bool {
        self.life == Life::Reaped
    }

    pub fn fault(&self, cause: Cause) -> Fault {
        Fault { player: Some((self.seat, self.pid)), cause }
    }
}

fn live_as_player(
    seat: Seat,
    referee: Pid,
    mask: SigSet,
    body: impl FnOnce() -> Result<Infallible, Garbled>,
) -> ! {
    // Unwinding any further would run the referee's destructors in this process.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        // The death signal never fires for a parent that died first, hence the second look.
        if prctl::set_pdeathsig(Signal::SIGKILL).is_err() || getppid() != referee {
            return libc::EXIT_FAILURE;
        }
        signals::restore_defaults();
        _ = mask.thread_set_mask();
        _ = CString::new(seat.to_string()).map(|name| prctl::set_name(&name));
        let Err(Garbled) = body();
        EXIT_GARBLED
    }));
    // SAFETY: `_exit` has no preconditions. Unlike `exit`, it flushes no inherited buffer.
    unsafe { libc::_exit(outcome.unwrap_or(EXIT_PANICKED)) }
}

/// Learns who has stopped, continued or died, and returns the deaths.
pub fn poll(children: &mut [Child]) -> Vec<Fault> {
    let mut deaths = Vec::new();
    if !signals::take_child_changed() {
        return deaths;
    }
    let changes = libc::WNOHANG | libc::WUNTRACED | libc::WCONTINUED;
    while let Ok(Some((pid, status))) = wait_for(Pid::from_raw(-1), changes) {
        // As process 1, or after a shell's `exec`, we can have children that are not players.
        let Some(child) = children.iter_mut().find(|child| child.pid == pid) else { continue };
        if status.stopped_signal().is_some() {
            child.life = Life::Stopped;
        } else if status.continued() {
            child.life = Life::Running;
        } else {
            child.life = Life::Reaped;
            deaths.push(child.fault(match (status.signal(), status.code()) {
                (Some(signal), _) => Cause::Killed(signal),
                (None, Some(EXIT_GARBLED)) => Cause::Garbled,
                (None, code) => Cause::Exited(code.unwrap_or_default()),
            }));
        }
    }
    deaths
}

/// Kills all and then reaps all, so that they die side by side.
pub fn end_all(children: &mut Vec<Child>) {
    children.retain(|child| !child.is_dead());
    for child in children.iter() {
        _ = kill(child.pid, Signal::SIGKILL);
    }
    // A debugger can hold on to a killed process for ever. It runs no more, so the wait is bounded.
    let (start, for_all) = (clock::ticks(), children.len() as u64 / 50);
    let patience = || if signals::check_quit().is_ok() { 20 + 5 * for_all } else { 3 + for_all };
    for child in children.drain(..) {
        while clock::ticks() - start < patience() && wait_for(child.pid, 0) == Err(Errno::EINTR) {}
    }
}

/// `waitpid`. The one in `nix` loses a child that was killed by a realtime signal.
fn wait_for(pid: Pid, flags: libc::c_int) -> nix::Result<Option<(Pid, ExitStatus)>> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    let changed = Errno::result(unsafe { libc::waitpid(pid.as_raw(), &mut status, flags) })?;
    Ok((changed != 0).then(|| (Pid::from_raw(changed), ExitStatus::from_raw(status))))
}
