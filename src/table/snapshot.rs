//! A look at the running table, for the live view and for the report on giving up.

use std::fs;

use nix::unistd::Pid;
use zerocopy::FromBytes;

use super::referee::Table;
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

impl<Board: FromBytes + Sync> Table<Board> {
    pub fn snapshot(&self) -> Snapshot {
        let (seats, turn_holder) = (self.segment.seats(), self.turn_holder());
        let process = |seat: Seat| {
            let child = self.player(seat);
            let pid = if seat == Seat::REFEREE { Some(Pid::this()) } else { child.map(|c| c.pid) };
            let state = match child {
                _ if pid.is_none() => State::Reseating,
                Some(child) if child.is_dead() => State::Reseating,
                Some(child) if child.is_stopped() => State::Stopped,
                _ if seat == turn_holder => State::HoldsTurn,
                _ => State::Waits,
            };
            let semaphore = self.segment.bell(seat).map_or(0, |bell| bell.value());
            let turns = seats.index(seat).map_or(0, |index| self.turns[index]);
            Process { seat, pid, semaphore, state, turns }
        };
        Snapshot {
            processes: [Seat::REFEREE].into_iter().chain(seats.players()).map(process).collect(),
            turn_holder,
            trail: self.route[..self.steps_taken()].to_vec(),
            reseats: self.reseats,
            segment: self.segment.name().to_owned(),
        }
    }
}

impl Snapshot {
    pub fn players(&self) -> &[Process] {
        &self.processes[1..]
    }

    /// Whose turn it is, then a line for each process with the kernel's word on its state.
    pub fn post_mortem(&self) -> String {
        let mut text = format!("  it was {}'s turn", self.turn_holder);
        for Process { seat, pid, semaphore, state, .. } in &self.processes {
            let alive = pid.filter(|_| *state != State::Reseating);
            let state = alive.map_or("dead".to_owned(), kernel_state);
            let pid = pid.map_or("-".to_owned(), |pid| pid.to_string());
            text += &format!("\n  {seat:<11} pid {pid:<7} semaphore {semaphore}  state {state}");
        }
        text
    }
}

fn kernel_state(pid: Pid) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let state = status.lines().find_map(|line| line.strip_prefix("State:"));
    state.map_or("unknown", str::trim).to_owned()
}
