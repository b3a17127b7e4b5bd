//! What can go wrong with a player, and how it is worded.

use std::fmt;
use std::time::Duration;

use humantime::format_duration;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::seat::Seat;

#[derive(Clone)]
pub struct Fault {
    /// Who did it, if that is known.
    pub player: Option<(Seat, Pid)>,
    pub cause: Cause,
}

impl Fault {
    /// The referee has found the table corrupt, and cannot tell who did it.
    pub const GARBLED: Self = Self { player: None, cause: Cause::Garbled };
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
    OutOfTurn,
    /// In the game's own words.
    Foul(String),
    Garbled,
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
            Self::Killed(number) => match Signal::try_from(*number) {
                Ok(signal) => write!(f, "was killed by {signal}"),
                Err(_) => write!(f, "was killed by signal {number}"),
            },
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::TimedOut { after, stopped } => {
                let state = if *stopped { "is stopped and " } else { "" };
                write!(f, "{state}timed out after {}", format_duration(*after))
            }
            Self::OutOfTurn => f.write_str("played out of turn"),
            Self::Foul(what) => f.write_str(what),
            Self::Garbled => f.write_str("found the table's data corrupt"),
        }
    }
}
