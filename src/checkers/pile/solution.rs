//! The program that is being checked.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use nix::libc;

use super::bug::Bug;
use super::game::{Game, Invocation};
use crate::checkers::os::program::keeper::{Bounds, Ending, Keeper, Run};

/// Room for any banner or usage.
const SHORT_OUTPUT: usize = 1 << 20;
const MAX_OUTPUT: usize = 32 << 20;

pub struct Solution<'a> {
    pub keeper: &'a Keeper,
    pub path: PathBuf,
    pub timeout: Duration,
}

impl<'a> Solution<'a> {
    /// A bare name is a file here if there is one, and is otherwise looked for on the `PATH`.
    pub fn new(keeper: &'a Keeper, name: &Path, timeout: Duration) -> Self {
        let is_bare = name.parent() == Some(Path::new(""));
        let path = if is_bare && name.exists() { Path::new(".").join(name) } else { name.into() };
        Self { keeper, path, timeout }
    }

    pub fn play(&self, game: &Game, time: Duration) -> io::Result<Run> {
        // Room for a box round each turn, a line for each player, and every card in colour.
        let (players, cards) = (usize::from(game.setup().players), game.setup().cards as usize);
        let for_turns = (game.rolls().len() + 2) * (4096 + players * (256 + 32 * cards));
        let output_bytes = MAX_OUTPUT.min(SHORT_OUTPUT + for_turns);
        self.run_within(&game.invocation(), Bounds { time, output_bytes })
    }

    pub fn run(&self, invocation: &Invocation) -> io::Result<Run> {
        self.run_within(invocation, Bounds { time: self.timeout, output_bytes: SHORT_OUTPUT })
    }

    fn run_within(&self, invocation: &Invocation, bounds: Bounds) -> io::Result<Run> {
        let command = || {
            let mut command = Command::new(&self.path);
            command.args(&invocation.arguments);
            command
        };
        self.keeper.run(command, invocation.stdin().as_bytes(), bounds)
    }

    /// The cause and the way out.
    pub fn why_it_does_not_start(&self, cause: &io::Error) -> String {
        let reason = match cause.kind() {
            _ if self.path.is_dir() => "it is a directory; name the program inside it",
            ErrorKind::NotFound if self.path.exists() => {
                "its interpreter or loader is missing; check its #! line, also for a CR at the end"
            }
            ErrorKind::NotFound => "there is no such file; build it, or check the name",
            ErrorKind::PermissionDenied => {
                "it may not be executed; give the built program, or chmod +x a script"
            }
            _ => return format!("cannot run it: {cause}"),
        };
        format!("cannot run it: {reason}")
    }
}

/// An exit status is not judged, except that of a shell whose program crashed.
pub fn bad_ending(run: &Run) -> Option<Bug> {
    const CRASHES: [i32; 5] =
        [libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];
    match run.ending {
        Ending::Exited(status) if CRASHES.contains(&(status - 128)) => {
            Some(Bug::BadEnding(Ending::Signalled(status - 128)))
        }
        Ending::Exited(_) => None,
        ending => Some(Bug::BadEnding(ending)),
    }
}
