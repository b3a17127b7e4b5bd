//! Waits for traced threads to stop.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::time::TimeSpec;
use nix::sys::timer::Timer;
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use procfs::process::ProcState;

use super::tracee::Tracee;
use crate::checkers::os::process::kernel_state;
use crate::support::error::Error;
use crate::support::os::children::{Undisturbed, wait_for};
use crate::support::os::{clock, signals};

/// No wait lasts longer, so that a thread that loops is soon noticed.
const ALARM_PERIOD: Duration = Duration::from_millis(4);
const ANYONE: Pid = Pid::from_raw(-1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// On the way into a system call, or out of it.
    Call,
    /// About to be given this signal.
    Signal(i32),
    Fork,
    Vfork,
    /// Its id is now this one, which differs if it was not its process's first thread.
    Exec(Tracee),
    /// By SIGSTOP or the like.
    JobControl,
    /// Just created, interrupted or continued.
    Trap,
    Ended(ExitStatus),
}

/// Dropping it kills every thread that is still traced.
#[derive(Default)]
pub struct Tracer {
    living: BTreeSet<Tracee>,
    /// Stops that came while another was awaited.
    unclaimed: BTreeMap<Tracee, Stop>,
    stops: u64,
}

/// Makes this process fit to trace. Its waits stay short for as long as the timer lives.
pub fn prepare() -> Result<Timer, Error> {
    // Orphans come to us, since in a container nobody else may reap them.
    prctl::set_child_subreaper(true)
        .and_then(|()| prctl::set_timerslack(1))
        .and_then(|()| SigSet::from(Signal::SIGCHLD).thread_block())
        .map_err(|cause| Error::system("prepare to trace", cause, "allow the prctl system call"))?;
    signals::interrupt_on(Signal::SIGPROF);
    clock::send_every(ALARM_PERIOD, Signal::SIGPROF)
}

/// Holds our timers' signals back, which would make a slow call on a file fail with `EINTR`.
pub fn pause_alarms() -> Undisturbed {
    Undisturbed::by([Signal::SIGPROF, clock::TICK_SIGNAL])
}

impl Tracer {
    pub(super) fn adopt(&mut self, tracee: Tracee) {
        self.living.insert(tracee);
    }

    /// How many it has taken in, of all threads.
    pub fn stops(&self) -> u64 {
        self.stops
    }

    /// Its next stop. `None` if the alarm or another signal comes first.
    pub fn wait(&mut self, tracee: Tracee) -> Option<Stop> {
        while !self.unclaimed.contains_key(&tracee) && self.collect(0) {}
        self.unclaimed.remove(&tracee)
    }

    /// The next stop of any thread. `None` if the alarm or another signal comes first.
    pub fn wait_for_any(&mut self) -> Option<(Tracee, Stop)> {
        while self.unclaimed.is_empty() && self.collect(0) {}
        self.unclaimed.pop_first()
    }

    /// As [`Self::wait`], but for no longer than it takes `patience` to pass with no stop of anybody.
    pub fn wait_briefly(&mut self, tracee: Tracee, patience: Duration) -> Option<Stop> {
        loop {
            if self.has_news_of(tracee) || !await_sigchld(patience) {
                return self.unclaimed.remove(&tracee);
            }
        }
    }

    /// For a stop that is sure to come at once. A death is left for [`Self::wait`], and is `ESRCH`.
    pub fn expect(&mut self, tracee: Tracee) -> nix::Result<Stop> {
        loop {
            match self.wait(tracee) {
                Some(ended @ Stop::Ended(_)) => {
                    self.unclaimed.insert(tracee, ended);
                    return Err(Errno::ESRCH);
                }
                Some(stop) => return Ok(stop),
                None if !self.living.contains(&tracee) => return Err(Errno::ESRCH),
                None => {}
            }
        }
    }

    /// Whether it has stopped or ended. Never blocks.
    pub fn has_news_of(&mut self, tracee: Tracee) -> bool {
        while !self.unclaimed.contains_key(&tracee) && self.collect(libc::WNOHANG) {}
        self.unclaimed.contains_key(&tracee)
    }

    /// It is off the processor, with no wish to be on it, and has not stopped for us.
    pub fn is_at_rest(&mut self, tracee: Tracee) -> bool {
        // The kernel answers this only when the thread has left the processor, or is sure not to.
        let is_off = match std::fs::read(format!("/proc/{}/syscall", tracee.0)) {
            Ok(syscall) => !syscall.starts_with(b"running"),
            Err(_) => kernel_state(tracee.0) == Ok(ProcState::Sleeping),
        };
        is_off && !self.has_news_of(tracee)
    }

    /// Takes in one stop of any thread. False if there was none.
    fn collect(&mut self, flags: libc::c_int) -> bool {
        let Ok(Some((pid, status))) = wait_for(ANYONE, flags | libc::__WALL) else { return false };
        let (mut tracee, stop) = (Tracee(pid), decode(Tracee(pid), status));
        self.stops += 1;
        match stop {
            // An orphan's death comes twice: to us as its tracer, and later as its new parent.
            Stop::Ended(_) if !self.living.remove(&tracee) => return true,
            // A child that was let run may have ended before its parent's stop is taken in.
            Stop::Fork | Stop::Vfork => {
                self.living.extend(tracee.event_subject().ok().filter(|&it| is_traced(it)));
            }
            Stop::Exec(_) => {
                let former = tracee.event_subject().unwrap_or(tracee);
                self.living.remove(&former);
                self.living.insert(std::mem::replace(&mut tracee, former));
            }
            // A child's first stop can come before its parent's.
            Stop::Trap => _ = self.living.insert(tracee),
            _ => {}
        }
        self.unclaimed.insert(tracee, stop);
        true
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        // A thread that is stuck in a device's driver cannot be waited for without end.
        let give_up = Instant::now() + Duration::from_secs(10);
        let mut killed = BTreeSet::new();
        while !self.living.is_empty() && Instant::now() < give_up {
            let unkilled = self.living.iter().filter(|&&tracee| killed.insert(tracee));
            unkilled.for_each(|tracee| tracee.signal(libc::SIGKILL));
            self.collect(0);
        }
        while self.collect(libc::WNOHANG) {}
    }
}

/// False once its end has been taken in. Its pid may then be another's.
fn is_traced(tracee: Tracee) -> bool {
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(Id::Pid(tracee.0), flags | WaitPidFlag::__WALL) != Err(Errno::ECHILD)
}

fn decode(tracee: Tracee, status: ExitStatus) -> Stop {
    const AT_CALL: i32 = libc::SIGTRAP | 0x80;
    let Some(signal) = status.stopped_signal() else { return Stop::Ended(status) };
    match (status.into_raw() >> 16, signal) {
        (0, AT_CALL) => Stop::Call,
        (0, _) => Stop::Signal(signal),
        (libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_CLONE, _) => Stop::Fork,
        (libc::PTRACE_EVENT_VFORK, _) => Stop::Vfork,
        (libc::PTRACE_EVENT_EXEC, _) => Stop::Exec(tracee),
        (_, libc::SIGTRAP) => Stop::Trap,
        _ => Stop::JobControl,
    }
}

fn await_sigchld(patience: Duration) -> bool {
    let (signals, patience) = (SigSet::from(Signal::SIGCHLD), TimeSpec::from(patience));
    // SAFETY: the set and the time outlive the call, and no `siginfo_t` is asked for.
    unsafe { libc::sigtimedwait(signals.as_ref(), ptr::null_mut(), patience.as_ref()) > 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_counts_until_its_end_is_taken_in() {
        let mut child = std::process::Command::new("true").spawn().unwrap();
        let tracee = Tracee(Pid::from_raw(child.id().cast_signed()));
        assert!(is_traced(tracee));
        child.wait().unwrap();
        assert!(!is_traced(tracee));
    }
}
