//! One run of a program: its input, its output, and how it ended.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use nix::unistd::{Pid, setsid};

use super::belongings::Belongings;
use super::descendants::{descendants, end_all_but};
use super::listener::{Filter, Listener};
use super::request::{Request, filter, request};
use crate::checkers::os::input::file_in_memory;
use crate::checkers::os::pipe::{Pipe, read_or_wake};
use crate::checkers::os::turns::{Turn, Turns};
use crate::support::error::Error;
use crate::support::os::children::{Children, wait_for};
use crate::support::os::clock::TICK;
use crate::support::os::signals;

/// Tells a keeper to tidy up and leave. It has no inherited handler, unlike SIGTERM.
pub(super) const DISMISSAL: Signal = Signal::SIGPWR;
/// What one process may hold. A limit on address space would stop Java and the sanitizers.
pub const MAX_RESIDENT_BYTES: u64 = 1 << 30;
pub const MAX_PROCESSES: usize = 2048;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub time: Duration,
    /// Of stdout and stderr together.
    pub output_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// The first process ended in time, and others did not.
    LeftProcesses,
    TooMuchOutput,
    TooMuchMemory,
    TooManyProcesses,
    /// It sent its parent a signal that would have ended or stopped that.
    SignalledParent,
}

pub struct Run {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub took: Duration,
}

/// This process, once it is set aside to run programs. All its descendants are theirs.
pub struct Keeper {
    /// The lowest number that no other keeper at work has.
    pub slot: usize,
    /// `None` where the machine refuses a listener.
    filter: Option<Filter>,
    /// The turns that another check has been found to use. They are taken before each run.
    contested: RefCell<BTreeSet<Turn>>,
    time_lost: Cell<Duration>,
}

impl Keeper {
    /// Whether this machine lets a keeper see what a program makes.
    pub(super) fn can_listen() -> bool {
        let mut trial = Children::default();
        let forked = trial.fork("trial", || filter(Pid::this()).install().map_or(1, |_| 0));
        while forked.is_ok() && signals::check_quit().is_ok() {
            if let Some((_, status)) = trial.await_change(None).pop() {
                return status.success();
            }
        }
        true
    }

    pub(super) fn take_office(can_listen: bool, slot: usize) -> nix::Result<Self> {
        // Whatever ends the parent or its group, we stay to end the program.
        setsid()?;
        // SAFETY: the action only touches an atomic.
        unsafe { signals::handle(DISMISSAL, || signals::ask_to_quit(DISMISSAL)) };
        prctl::set_pdeathsig(DISMISSAL)?;
        prctl::set_child_subreaper(true)?;
        // Only a limit of 1 stops a dump that is piped to a helper. It is too small for a file.
        setrlimit(Resource::RLIMIT_CORE, 1, 1)
            .or_else(|_| setrlimit(Resource::RLIMIT_CORE, 0, 0))?;
        // If nothing is known of a program's names, it could share them with any other.
        let contested = (!can_listen).then_some(Turn::AnyName);
        let filter = can_listen.then(|| filter(Pid::this()));
        Ok(Self {
            slot,
            filter,
            contested: RefCell::new(contested.into_iter().collect()),
            time_lost: Cell::default(),
        })
    }

    /// A clock that stands still while other checks have their turns.
    pub fn now(&self) -> Instant {
        Instant::now() - self.time_lost.get()
    }

    /// Runs a command in a session of its own. An error means that it could not be started.
    ///
    /// A run that needs another check's turn is ended, and begun again when that is free.
    pub fn run(
        &self,
        command: impl Fn() -> Command,
        stdin: &[u8],
        bounds: Bounds,
    ) -> io::Result<Run> {
        loop {
            let asked = Instant::now();
            let mut belongings = match Turns::wait_for(&self.contested.borrow()) {
                Ok(turns) => Belongings::new(turns),
                Err(Error::Failed(message)) => return Err(io::Error::other(message)),
                Err(_dismissed) => leave(),
            };
            self.time_lost.update(|lost| lost + asked.elapsed());
            let (mut child, listener) = spawn(command(), stdin, self.filter.clone())?;
            let start = Instant::now();
            let mut pipes = [Pipe::new(child.stdout.take()), Pipe::new(child.stderr.take())];
            let ending = watch(child, &mut pipes, listener.as_ref(), &mut belongings, bounds);
            let (took, has_exited) = (start.elapsed(), matches!(ending, Ok(Ending::Exited(_))));
            if !has_exited {
                end_all_but(&[]);
            }
            belongings.remove(has_exited);
            let [stdout, stderr] = pipes.map(|pipe| pipe.bytes);
            match ending {
                Ok(ending) => return Ok(Run { ending, stdout, stderr, took }),
                Err(Interruption::Needs(turn)) => _ = self.contested.borrow_mut().insert(turn),
                Err(Interruption::Dismissed) => leave(),
            }
            self.time_lost.update(|lost| lost + start.elapsed());
        }
    }
}

enum Interruption {
    Needs(Turn),
    Dismissed,
}

fn leave() -> ! {
    signal_hook::low_level::exit(libc::EXIT_FAILURE)
}

fn spawn(
    mut command: Command,
    stdin: &[u8],
    filter: Option<Filter>,
) -> io::Result<(Child, Option<Listener>)> {
    command.stdin(file_in_memory(stdin)?).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (ours, theirs) = UnixStream::pair()?;
    let detach = move || {
        setsid()?;
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        filter.as_ref().map_or(Ok(()), |filter| filter.install()?.send(&theirs))
    };
    // SAFETY: a keeper has one thread, so the child inherits no held lock.
    let child = unsafe { command.pre_exec(detach) }.spawn()?;
    Ok((child, Listener::receive(&ours)))
}

fn watch(
    first: Child,
    pipes: &mut [Pipe; 2],
    listener: Option<&Listener>,
    belongings: &mut Belongings,
    bounds: Bounds,
) -> Result<Ending, Interruption> {
    let first = Pid::from_raw(first.id().cast_signed());
    let (start, mut last_census) = (Instant::now(), Instant::now());
    let (mut status, mut held_for) = (None, Duration::ZERO);
    loop {
        let all_have_ended = reap(first, &mut status);
        // An exit wakes no `poll`, but it seldom comes long after the pipes have closed.
        let patience = match all_have_ended {
            true => Duration::ZERO,
            false if belongings.expects_any() => TICK / 250,
            false => (start.elapsed() / 8).min(TICK / 5),
        };
        let has_read = read_or_wake(pipes.iter_mut(), listener.map(AsFd::as_fd), patience);
        belongings.look_for_expected();
        if let Some(listener) = listener
            && let Some(call) = listener.next_call()
        {
            let taken = Instant::now();
            match request(&call) {
                Some(Request::SignalKeeper(signal)) if would_harm(signal) => {
                    return Ok(Ending::SignalledParent);
                }
                other => belongings.grant(listener, &call, other).map_err(Interruption::Needs)?,
            }
            // Our time is not the program's, but one that only makes such calls must end too.
            held_for = bounds.time.min(held_for + taken.elapsed());
        }
        if pipes.iter().map(|pipe| pipe.bytes.len()).sum::<usize>() > bounds.output_bytes {
            return Ok(Ending::TooMuchOutput);
        }
        let is_late = !all_have_ended && start.elapsed() - held_for > bounds.time;
        match status.map(ending_of) {
            Some(crash @ Ending::Signalled(_)) if !has_read || is_late => return Ok(crash),
            Some(exit) if all_have_ended && !has_read => return Ok(exit),
            Some(_) if is_late => return Ok(Ending::LeftProcesses),
            None if is_late => return Ok(Ending::TimedOut),
            _ => {}
        }
        signals::check_quit().map_err(|_| Interruption::Dismissed)?;
        if last_census.elapsed() > TICK {
            if let Some(excess) = excess() {
                return Ok(excess);
            }
            last_census = Instant::now();
        }
    }
}

/// A terminal's stop signals do nothing to a session's leader.
fn would_harm(signal: i32) -> bool {
    use libc::{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    ![0, SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH].contains(&signal)
}

/// Reaps whoever has ended, and notes the status of `first`. True if nobody is left.
fn reap(first: Pid, status_of_first: &mut Option<ExitStatus>) -> bool {
    loop {
        match wait_for(Pid::from_raw(-1), libc::WNOHANG) {
            Ok(Some((pid, status))) if pid == first => _ = status_of_first.get_or_insert(status),
            Ok(Some(_)) => {}
            Ok(None) => return false,
            Err(_no_children) => return true,
        }
    }
}

fn ending_of(status: ExitStatus) -> Ending {
    status.signal().map_or(Ending::Exited(status.code().unwrap_or_default()), Ending::Signalled)
}

fn excess() -> Option<Ending> {
    let processes = descendants();
    if processes.len() > MAX_PROCESSES {
        return Some(Ending::TooManyProcesses);
    }
    let is_bloated = processes.iter().any(|process| process.resident_bytes > MAX_RESIDENT_BYTES);
    is_bloated.then_some(Ending::TooMuchMemory)
}
