//! A look at the running table.

use nix::unistd::Pid;

use super::seat::Seat;

#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// The referee, then the players.
    pub processes: Vec<Process>,
    pub turn_holder: Seat,
    /// The seats that the turn has passed on its latest route.
    pub trail: Vec<Seat>,
    pub reseats: u64,
    pub segment: String,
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
    Waits,
    Stopped,
    Reseating,
}

impl Snapshot {
    pub fn players(&self) -> &[Process] {
        &self.processes[1..]
    }
}

impl Process {
    /// The pid of a player who has been reaped may be somebody else's.
    pub fn living_pid(&self) -> Option<Pid> {
        self.pid.filter(|_| self.state != State::Reseating)
    }
}
