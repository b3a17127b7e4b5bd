//! What can go wrong with a player.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use humantime::format_duration;
use nix::errno::Errno;
use nix::unistd::Pid;

use super::seat::Seat;
use crate::support::os::signals::signal_name;

/// What shows a process that somebody has broken the protocol. A player exits with this status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Violation {
    /// The table holds what no honest process would have written.
    Corrupt = 65,
    WokenOutOfTurn,
    SemaphoreFailed,
}

impl From<Errno> for Violation {
    fn from(_: Errno) -> Self {
        Self::SemaphoreFailed
    }
}

#[derive(Clone)]
pub struct Fault {
    /// `None` if the referee found it, and cannot tell who did it.
    pub player: Option<(Seat, Pid)>,
    pub cause: Cause,
}

impl From<Violation> for Fault {
    fn from(violation: Violation) -> Self {
        Self { player: None, cause: Cause::Found(violation) }
    }
}

#[derive(Clone)]
pub enum Cause {
    /// By this signal. A number, since realtime signals have no names.
    Killed(i32),
    Exited(i32),
    TimedOut {
        after: Duration,
        stopped: bool,
    },
    PlayedOutOfTurn,
    /// In the game's own words.
    WrongPlay(String),
    Found(Violation),
}

impl From<ExitStatus> for Cause {
    fn from(status: ExitStatus) -> Self {
        let Some(code) = status.code() else { return Self::Killed(status.signal().unwrap_or(0)) };
        let all = [Violation::Corrupt, Violation::WokenOutOfTurn, Violation::SemaphoreFailed];
        all.into_iter().find(|&it| it as i32 == code).map_or(Self::Exited(code), Self::Found)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.player {
            Some((seat, pid)) => write!(f, "{seat} (pid {pid}) {}", self.cause),
            None => write!(f, "the referee {}", self.cause),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Killed(number) => write!(f, "was killed by {}", signal_name(*number)),
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::TimedOut { after, stopped } => {
                let state = if *stopped { "is stopped and " } else { "" };
                write!(f, "{state}timed out after {}", format_duration(*after))
            }
            Self::PlayedOutOfTurn => f.write_str("played out of turn"),
            Self::WrongPlay(what) => f.write_str(what),
            Self::Found(Violation::Corrupt) => f.write_str("found the table's data corrupt"),
            Self::Found(Violation::WokenOutOfTurn) => f.write_str("was woken out of turn"),
            Self::Found(Violation::SemaphoreFailed) => f.write_str("found a semaphore broken"),
        }
    }
}
