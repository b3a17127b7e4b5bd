//! What to run, and for how long.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use nix::errno::Errno;

use super::output::Capture;
use crate::checkers::os::tracing::launch::{Refusal, launch};
use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::os::tracing::tracer::Tracer;
use crate::checkers::sync::isolation::Isolation;
use crate::checkers::sync::model::program::Site;
use crate::support::error::Error;
use crate::support::os::signals::check_quit;
use crate::support::text::printable;

pub struct Plan<'a> {
    pub command: &'a [OsString],
    pub stdin: File,
    /// Its stdout is a terminal.
    pub has_terminal: bool,
    /// For a shell. Each is started before the program.
    pub firsts: &'a [OsString],
    /// Fixes the date and the random bytes.
    pub seed: u64,
    pub limits: Limits,
    pub trace_level: TraceLevel,
    /// An early wake moves no clock but the sleeper's.
    pub hides_jumps: bool,
    pub isolation: &'a Rc<RefCell<Isolation>>,
    /// Whether a crash there leaves the others running.
    pub is_crash_ignored: &'a dyn Fn(&Site) -> bool,
}

/// How closely a run is watched. That costs time, and changes no schedule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TraceLevel {
    Plain,
    /// Also the calls on locks in private memory.
    Close,
    /// Also every call on any lock, however many there are.
    EveryCall,
    /// Also what each step conflicts with.
    Exhaustive {
        with_output: bool,
        /// A loop that only reaps children counts as one wait.
        reaps_at_once: bool,
    },
}

impl TraceLevel {
    /// How many accesses to the memory of threads are looked at inside calls such as `printf`.
    pub(super) fn library_budget(self) -> u32 {
        match self {
            Self::Plain => 0,
            Self::Close | Self::EveryCall => 1000,
            Self::Exhaustive { .. } => 20_000,
        }
    }
}

pub struct Limits {
    pub time: Instant,
    /// A hang may be watched, or a first fork awaited, beyond `time` and until this.
    pub last_moment: Instant,
    /// How long a hang must last. `None` if no time is enough.
    pub timeout: Option<Duration>,
}

impl Plan<'_> {
    /// Gives the program, and then each command that is to come first.
    pub(super) fn launch(
        &self,
        tracer: &mut Tracer,
        output: &mut Capture,
    ) -> Result<Vec<Tracee>, Error> {
        let failed = |cause: io::Error| {
            Error::system(
                "make a pipe or a terminal",
                cause,
                "raise the limit on open files (ulimit -n), and mount /dev/pts",
            )
        };
        let (stdout, stderr) = (
            output.open(self.has_terminal, false).map_err(failed)?,
            output.open(false, true).map_err(failed)?,
        );
        let mut all = vec![launch(
            tracer,
            self.command,
            [self.stdin.as_fd(), stdout.as_fd(), stderr.as_fd()],
        )];
        for command in self.firsts {
            let (nothing, terminal) = (
                File::open("/dev/null").map_err(failed)?,
                output.open(true, true).map_err(failed)?,
            );
            let words = ["/bin/sh".into(), "-c".into(), command.clone()];
            all.push(launch(tracer, &words, [nothing.as_fd(), terminal.as_fd(), terminal.as_fd()]));
        }
        all.into_iter().map(|it| it.map_err(|refusal| self.explain(&refusal))).collect()
    }

    pub(super) fn explain(&self, refusal: &Refusal) -> Error {
        // Until it has a session of its own, the child gets our Ctrl-C too.
        if let Err(quit) = check_quit() {
            return quit;
        }
        let program = Path::new(&self.command[0]);
        let (name, extension) = (printable(program), program.extension().unwrap_or_default());
        let is_source = ["c", "cc", "cpp", "rs"].iter().any(|it| extension == *it);
        let (verb, cause, way_out) = match *refusal {
            Refusal::Fork(cause) => ("start", cause, "raise the limit on processes (ulimit -u)"),
            Refusal::Trace(cause) => (
                "trace",
                cause,
                "allow ptrace (sysctl kernel.yama.ptrace_scope=1, or docker run --cap-add \
                 SYS_PTRACE), and use no debugger on this",
            ),
            Refusal::Exec(_) if is_source && program.is_file() => {
                return Error::Failed(format!(
                    "{name} is source code; compile it first, with cc -g -pthread, and give the result"
                ));
            }
            Refusal::Exec(Errno::ENOENT) if program.is_file() && program.iter().count() == 1 => {
                return Error::Failed(format!("{name} is not on the PATH; write ./{name}"));
            }
            Refusal::Exec(Errno::ENOENT) if program.is_file() => {
                return Error::Failed(format!(
                    "cannot run {name}: its interpreter or loader is missing; check its #! line, \
                     or build it on this machine"
                ));
            }
            Refusal::Exec(Errno::ENOENT) => {
                ("run", Errno::ENOENT, "check the path, and that it is built")
            }
            Refusal::Exec(cause) => ("run", cause, "give a program that you may run"),
        };
        Error::system(format_args!("{verb} {name}"), cause, way_out)
    }
}
