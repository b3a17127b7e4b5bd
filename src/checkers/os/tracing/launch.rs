//! Starts a program under `ptrace`, in a session of its own.

use std::ffi::{CString, OsString};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc;
use nix::sys::personality::{self, Persona};
use nix::sys::ptrace::{self, Options};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::SigSet;
use nix::unistd::{self, ForkResult};

use super::tracee::Tracee;
use super::tracer::{Stop, Tracer};
use crate::support::os::process::assert_one_thread;

pub enum Refusal {
    Fork(Errno),
    Trace(Errno),
    Exec(Errno),
}

const OPTIONS: Options = Options::PTRACE_O_TRACESYSGOOD
    .union(Options::PTRACE_O_TRACEFORK)
    .union(Options::PTRACE_O_TRACEVFORK)
    .union(Options::PTRACE_O_TRACECLONE)
    .union(Options::PTRACE_O_TRACEEXEC)
    .union(Options::PTRACE_O_EXITKILL);

/// Returns with the program stopped before its first instruction.
pub fn launch(
    tracer: &mut Tracer,
    command: &[OsString],
    stdio: [BorrowedFd<'_>; 3],
) -> Result<Tracee, Refusal> {
    let words = command.iter().map(|word| CString::new(word.as_bytes()));
    let words: Vec<CString> = words.collect::<Result<_, _>>().expect("arguments hold no NUL");
    let (hold, release) = unistd::pipe2(OFlag::O_CLOEXEC).map_err(Refusal::Fork)?;
    assert_one_thread();
    // SAFETY: this program has one thread, so the child inherits no held lock.
    let tracee = match unsafe { unistd::fork() }.map_err(Refusal::Fork)? {
        ForkResult::Parent { child } => Tracee(child),
        ForkResult::Child => {
            drop(release);
            // No byte comes if the parent dies, or cannot trace us.
            let is_traced = unistd::read(&hold, &mut [0]) == Ok(1);
            let cause = if is_traced { become_program(&words, stdio) } else { Errno::EPERM };
            // SAFETY: `_exit` has no preconditions.
            unsafe { libc::_exit(cause as i32) }
        }
    };
    tracer.adopt(tracee);
    ptrace::seize(tracee.0, OPTIONS).map_err(Refusal::Trace)?;
    unistd::write(&release, &[0]).map_err(Refusal::Fork)?;
    loop {
        match tracer.wait(tracee) {
            Some(Stop::Exec(_)) => break,
            Some(Stop::Ended(status)) => {
                return Err(Refusal::Exec(status.code().map_or(Errno::EINTR, Errno::from_raw)));
            }
            Some(_) => _ = ptrace::cont(tracee.0, None),
            None => {}
        }
    }
    tracee.resume(0).and_then(|()| tracer.expect(tracee)).map_err(Refusal::Exec)?;
    Ok(tracee)
}

fn become_program(words: &[CString], [stdin, stdout, stderr]: [BorrowedFd<'_>; 3]) -> Errno {
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // The leak checker of -fsanitize=address would trace the program at its exit, and cannot.
    // SAFETY: this process has one thread.
    unsafe { std::env::set_var("LSAN_OPTIONS", "detect_leaks=0") };
    // The same addresses in every run, where the system allows it.
    _ = personality::get().and_then(|old| personality::set(old | Persona::ADDR_NO_RANDOMIZE));
    // With 0 the kernel would still pipe a dump to a helper, and with 1 it does not.
    _ = setrlimit(Resource::RLIMIT_CORE, 1, 1);
    let Err(cause) = unistd::setsid()
        .and_then(|_| SigSet::empty().thread_set_mask())
        .and_then(|()| unistd::dup2_stdin(stdin))
        .and_then(|()| unistd::dup2_stdout(stdout))
        .and_then(|()| unistd::dup2_stderr(stderr))
        .and_then(|()| unistd::execvp(&words[0], words));
    cause
}
