//! A lesson's referee: it forks the players, opens one gate at a time, and records what came of it.
//!
//! It takes no part in the protocol, and fixes nothing.

use nix::unistd::Pid;

use super::board::Board;
use super::catalogue::Lesson;
use super::player::Me;
use super::record::{self, Record};
use super::step::{Action, Operation, Sem};
use super::verdict::{Bug, Verdict, last_to_take};
use crate::games::trick::rules::{Hands, OpenerRule};
use crate::games::trick::team::Player;
use crate::support::error::Error;
use crate::support::os::children::{Children, Life};
use crate::support::os::signals;

/// Dropping it ends the players, and then frees the segment.
pub struct Round {
    pub lesson: &'static Lesson,
    pub record: Record,
    children: Children,
    board: Board,
    /// Those who wait on a semaphore that is at 0, the earliest first.
    sleepers: Vec<(Player, Sem)>,
    /// Those who are on their way to their next gate, as they were before.
    moving: Vec<Process>,
    arrivals_left: usize,
}

#[derive(Clone, Copy)]
pub struct Process {
    pub player: Player,
    pub pid: Pid,
    pub state: State,
    /// In the protocol's file.
    pub line: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    HeldBefore(Operation),
    Asleep(Sem),
    Done,
}

impl Round {
    pub fn start(lesson: &'static Lesson, hands: Hands, rule: OpenerRule) -> Result<Self, Error> {
        let (board, route) = (Board::create()?, record::route(hands, rule));
        for sem in (lesson.semaphores)().into_iter().filter(|sem| sem.starts_at_1(route[0])) {
            _ = board.semaphore(sem).post();
        }
        let mut children = Children::default();
        for player in Player::ALL {
            let name = format!("player-{player}");
            let forked = children.fork(&name, || {
                Me::live(player, hands[player.index()], &board, &route, lesson.play);
                0
            });
            forked.map_err(|cause| {
                let way_out = "raise the limit on processes (ulimit -u)";
                Error::system(format_args!("fork {name}"), cause, way_out)
            })?;
        }
        let (record, sleepers, moving) = (Record::new(hands, rule), Vec::new(), Vec::new());
        let arrivals_left = Player::ALL.len();
        let mut round = Self { lesson, record, children, board, sleepers, moving, arrivals_left };
        while !round.settle()? {}
        Ok(round)
    }

    pub fn process(&self, player: Player) -> Process {
        let (operation, line) = self.board.note(player);
        let state = match self.sleepers.iter().find(|(sleeper, _)| *sleeper == player) {
            Some(&(_, sem)) => State::Asleep(sem),
            None if operation == Operation::Exit => State::Done,
            None => State::HeldBefore(operation),
        };
        Process { player, pid: self.children.all()[player.index()].pid, state, line }
    }

    /// Those who can take a step.
    pub fn ready(&self) -> impl Iterator<Item = Player> {
        Player::ALL.into_iter().filter(|&it| matches!(self.process(it).state, State::HeldBefore(_)))
    }

    /// Each semaphore of the protocol, with its value.
    pub fn semaphores(&self) -> impl Iterator<Item = (Sem, i32)> {
        (self.lesson.semaphores)().into_iter().map(|sem| (sem, self.board.semaphore(sem).value()))
    }

    /// Who is inside a lock. Other semaphores have no owner.
    pub fn holder(&self, sem: Sem) -> Option<Player> {
        let is_held =
            matches!(sem, Sem::Mutex | Sem::Lock(_)) && self.board.semaphore(sem).value() == 0;
        last_to_take(sem, &self.record.steps).filter(|_| is_held)
    }

    pub fn says_asleep(&self, player: Player) -> bool {
        self.board.says_asleep(player)
    }

    /// Lets a ready player take one step. [`Self::settle`] must return true before the next.
    pub fn release(&mut self, player: Player) {
        let process = self.process(player);
        match process.state {
            State::HeldBefore(Operation::Wait(sem)) if self.board.semaphore(sem).value() == 0 => {
                let is_first = self.first_sleeper(sem).is_none();
                self.sleepers.push((player, sem));
                self.record.add(player, process.line, Action::Sleeps(sem));
                // The kernel would choose among several sleepers, and a seed could not repeat
                // that. So they go into `sem_wait` one after the other.
                if is_first {
                    self.board.gates().open(player.index());
                }
            }
            State::HeldBefore(operation) => {
                self.moving.push(process);
                if let Operation::Post(sem) = operation {
                    self.moving.extend(self.first_sleeper(sem).map(|it| self.process(it)));
                }
                self.arrivals_left = self.moving.len();
                self.board.gates().open(player.index());
            }
            State::Asleep(_) | State::Done => {}
        }
    }

    /// Waits until every player is held, asleep or done. False if a signal came first.
    pub fn settle(&mut self) -> Result<bool, Error> {
        while self.arrivals_left > 0 && self.board.gates().await_arrival() {
            self.arrivals_left -= 1;
        }
        // Deaths before signals: Ctrl-C kills the players too, and that is no fault.
        let death = self.children.poll().into_iter().find(|(_, status)| !status.success());
        signals::check_quit()?;
        if let (None, Some((index, status))) = (&self.record.verdict, death) {
            let bug = Bug::Death { player: Player::ALL[index], cause: status.into() };
            self.record.verdict = Some(Verdict::Failed { bug, steps: Vec::new() });
            (self.arrivals_left, self.moving) = (0, Vec::new());
        }
        if self.arrivals_left > 0 {
            return Ok(false);
        }
        std::mem::take(&mut self.moving).into_iter().for_each(|process| self.note_step(process));
        if self.record.verdict.is_none() && self.ready().next().is_none() {
            self.record.close();
        }
        Ok(true)
    }

    /// After a round that ended well, the players leave by themselves. Others are killed.
    pub fn finish(mut self) -> Result<(), Error> {
        if !matches!(self.record.verdict, Some(Verdict::EndedWell(_))) {
            return Err(Error::Fault);
        }
        while self.children.all().iter().any(|child| child.life == Life::Running) {
            self.children.await_change(None);
            signals::check_quit()?;
        }
        Ok(())
    }

    fn note_step(&mut self, Process { player, state, line, .. }: Process) {
        let down = self.board.down();
        let action = match state {
            State::Asleep(sem) => {
                self.sleepers.retain(|&(sleeper, _)| sleeper != player);
                self.first_sleeper(sem).inspect(|next| self.board.gates().open(next.index()));
                Some(Action::Wakes(sem))
            }
            State::HeldBefore(Operation::Wait(sem)) => Some(Action::Takes(sem)),
            State::HeldBefore(Operation::Post(sem)) => Some(Action::Posts(sem)),
            State::HeldBefore(Operation::Look) => {
                self.record.whose_turn().map(|in_turn| Action::Looks { down, in_turn })
            }
            State::HeldBefore(Operation::WriteCard) => {
                let place = down.saturating_sub(1);
                self.board.card(place).map(|card| Action::Writes { card, place })
            }
            State::HeldBefore(Operation::SayAsleep(is_asleep)) => {
                Some(Action::SaysAsleep(is_asleep))
            }
            State::HeldBefore(Operation::SeeIfAsleep(other)) => {
                Some(Action::Sees { other, is_asleep: self.says_asleep(other) })
            }
            State::HeldBefore(Operation::Exit) | State::Done => None,
        };
        action.inspect(|&action| self.record.add(player, line, action));
    }

    fn first_sleeper(&self, sem: Sem) -> Option<Player> {
        self.sleepers.iter().find(|&&(_, awaited)| awaited == sem).map(|&(player, _)| player)
    }
}
