//! Child processes: forking them, noticing their deaths, ending them.

use std::ffi::CString;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, kill};
use nix::unistd::{ForkResult, Pid, fork, getppid};

use super::process::assert_one_thread;
use super::{clock, signals};

const EXIT_PANICKED: i32 = 101;
const ANY_CHILD: Pid = Pid::from_raw(-1);

/// In order of creation. Dropping them ends those that still live.
#[derive(Default)]
pub struct Children(Vec<Child>);

#[derive(Clone, Copy)]
pub struct Child {
    pub pid: Pid,
    pub life: Life,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Running,
    Stopped,
    /// The pid may now be somebody else's.
    Reaped,
}

impl Children {
    /// Runs `body` in a new process that cannot outlive this one. It returns the exit status.
    pub fn fork(&mut self, name: &str, body: impl FnOnce() -> i32) -> nix::Result<Pid> {
        assert_one_thread();
        let parent = Pid::this();
        // Until the child has dropped our handlers, they would swallow its signals.
        let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        // SAFETY: the programs that fork have one thread, so the child inherits no held lock.
        let forked = unsafe { fork() }.map(|side| match side {
            ForkResult::Child => live_as_child(name, parent, mask, body),
            ForkResult::Parent { child } => child,
        });
        _ = mask.thread_set_mask();
        forked.inspect(|&pid| self.0.push(Child { pid, life: Life::Running }))
    }

    pub fn all(&self) -> &[Child] {
        &self.0
    }

    /// Learns who has stopped, continued or ended. Returns the index and status of each that ended.
    pub fn poll(&mut self) -> Vec<(usize, ExitStatus)> {
        let mut ended = Vec::new();
        while self.note_change(ANY_CHILD, libc::WNOHANG, &mut ended) {}
        ended
    }

    /// The same, after blocking until there is a signal, or a change of one child or else of any.
    pub fn await_change(&mut self, index: Option<usize>) -> Vec<(usize, ExitStatus)> {
        let mut ended = Vec::new();
        self.note_change(index.map_or(ANY_CHILD, |it| self.0[it].pid), 0, &mut ended);
        ended
    }

    fn note_change(
        &mut self,
        whom: Pid,
        flags: libc::c_int,
        ended: &mut Vec<(usize, ExitStatus)>,
    ) -> bool {
        let flags = flags | libc::WUNTRACED | libc::WCONTINUED;
        let Ok(Some((pid, status))) = wait_for(whom, flags) else { return false };
        // As process 1, or after a shell's `exec`, we can have children that we did not fork.
        if let Some(index) = self.0.iter().position(|child| child.pid == pid) {
            self.0[index].life = if status.stopped_signal().is_some() {
                Life::Stopped
            } else if status.continued() {
                Life::Running
            } else {
                ended.push((index, status));
                Life::Reaped
            };
        }
        true
    }
}

impl Drop for Children {
    /// Kills all and then reaps all, so that they die side by side.
    fn drop(&mut self) {
        self.0.retain(|child| child.life != Life::Reaped);
        let _undisturbed = Undisturbed::by_children();
        for child in &self.0 {
            _ = kill(child.pid, Signal::SIGKILL);
        }
        // A debugger can hold a killed process forever. It runs no more, so the wait is bounded.
        let (start, for_all) = (clock::ticks(), self.0.len() as u64 / 50);
        let patience = || signals::check_quit().map_or(3 + for_all, |()| 20 + 5 * for_all);
        for &Child { pid, .. } in &self.0 {
            while clock::ticks() - start < patience() && wait_for(pid, 0) == Err(Errno::EINTR) {}
        }
    }
}

/// Holds some signals back for as long as it lives.
pub struct Undisturbed(Option<SigSet>);

impl Undisturbed {
    pub fn by_children() -> Self {
        Self::by([Signal::SIGCHLD])
    }

    pub fn by(signals: impl IntoIterator<Item = Signal>) -> Self {
        Self(SigSet::from_iter(signals).thread_swap_mask(SigmaskHow::SIG_BLOCK).ok())
    }
}

impl Drop for Undisturbed {
    fn drop(&mut self) {
        _ = self.0.map(|mask| mask.thread_set_mask());
    }
}

fn live_as_child(name: &str, parent: Pid, mask: SigSet, body: impl FnOnce() -> i32) -> ! {
    // Unwinding any further would run the parent's destructors in this process.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        // The death signal never fires for a parent that died first, hence the second look.
        if prctl::set_pdeathsig(Signal::SIGKILL).is_err() || getppid() != parent {
            return libc::EXIT_FAILURE;
        }
        signals::restore_defaults();
        _ = mask.thread_set_mask();
        _ = CString::new(name).map(|name| prctl::set_name(&name));
        body()
    }));
    // SAFETY: `_exit` has no preconditions. Unlike `exit`, it flushes no inherited buffer.
    unsafe { libc::_exit(outcome.unwrap_or(EXIT_PANICKED)) }
}

/// `waitpid`. The one in `nix` loses a child that was killed by a realtime signal.
pub fn wait_for(pid: Pid, flags: libc::c_int) -> nix::Result<Option<(Pid, ExitStatus)>> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    let changed = Errno::result(unsafe { libc::waitpid(pid.as_raw(), &mut status, flags) })?;
    Ok((changed != 0).then(|| (Pid::from_raw(changed), ExitStatus::from_raw(status))))
}
