//! Runs a command of the user's in a shell, within a time limit.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::{Pid, setsid};

use crate::checkers::os::input::file_in_memory;
use crate::checkers::os::pipe::{Pipe, read_some};
use crate::support::os::signals::check_quit;

const KEPT: usize = 16 << 10;

pub struct Answer {
    /// `None` if it had to be killed.
    pub status: Option<ExitStatus>,
    /// The end of its stdout and stderr together.
    pub output: Vec<u8>,
}

/// Nothing of its process group is left.
pub fn ask(command: &OsStr, stdin: &[u8], limit: Duration) -> io::Result<Answer> {
    let ((reader, writer), mut shell) = (io::pipe()?, Command::new("/bin/sh"));
    shell
        .arg("-c")
        .arg(command)
        .stdin(file_in_memory(stdin)?)
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let detach = || {
        setsid().and_then(|_| prctl::set_pdeathsig(Signal::SIGKILL))?;
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: `detach` makes three system calls and allocates nothing.
    let mut child = unsafe { shell.pre_exec(detach) }.spawn()?;
    drop(shell);
    let (pid, start, mut pipe) =
        (Pid::from_raw(child.id().cast_signed()), Instant::now(), Pipe::new(Some(reader)));
    // It is not reaped before its group is killed, or the number could be another's by then.
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    let has_ended = loop {
        let has_ended = waitid(Id::Pid(pid), flags) != Ok(WaitStatus::StillAlive);
        let patience =
            if has_ended { Duration::ZERO } else { (start.elapsed() / 8).min(limit / 100) };
        let has_read = read_some([&mut pipe], patience);
        pipe.bytes.drain(..pipe.bytes.len().saturating_sub(KEPT));
        if (has_ended && !has_read) || start.elapsed() > limit || check_quit().is_err() {
            break has_ended;
        }
    };
    _ = killpg(pid, Signal::SIGKILL);
    let status = child.wait()?;
    Ok(Answer { status: has_ended.then_some(status), output: pipe.bytes })
}
