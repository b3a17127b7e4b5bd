//! A look at the running table.

use nix::unistd::Pid;

use super::seat::Seat;
use super::step::Operation;

#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// The referee, then the players.
    pub processes: Vec<Process>,
    pub turn_holder: Seat,
    /// The turn's latest way: the referee, the route, and the referee again.
    pub stops: Vec<Seat>,
    /// `None` unless the game is in slow motion.
    pub position: Option<Position>,
    pub restarts: u64,
    pub segment: String,
}

/// Where the turn is in slow motion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    /// An index of [`Snapshot::stops`].
    pub stop: usize,
    pub seat: Seat,
    /// What that process is held before. Before a wait, the turn lies in its semaphore.
    pub next: Operation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Process {
    pub seat: Seat,
    /// `None` between the end of one process and the fork of the next.
    pub pid: Option<Pid>,
    pub semaphore: i32,
    pub state: State,
    pub turns: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    HoldsTurn,
    /// Its semaphore is at 1, and it has yet to wake.
    Posted,
    Waits,
    Stopped,
    Restarting,
}

impl Snapshot {
    pub fn players(&self) -> &[Process] {
        &self.processes[1..]
    }

    pub fn process(&self, seat: Seat) -> Option<&Process> {
        self.processes.iter().find(|process| process.seat == seat)
    }
}

impl Process {
    /// The pid of a player who has been reaped may be somebody else's.
    pub fn living_pid(&self) -> Option<Pid> {
        self.pid.filter(|_| self.state != State::Restarting)
    }
}
