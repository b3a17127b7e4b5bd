//! The live view's main part: it takes events and keys, holds the game, and has it drawn.

use std::collections::{HashMap, VecDeque};
use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};

use super::frame::Frame;
use super::list::WalkedList;
use super::scene::{Scene, remember};
use crate::games::table::snapshot::{Process, Snapshot};
use crate::games::table::{Fault, Frontend, Pace, Readiness, Seat, Step, Walk};
use crate::games::view::format::GameEvent;
use crate::support::error::Error;
use crate::support::os::output::{Output, say};
use crate::support::os::signals;
use crate::support::terminal::keys::{Key, moved};
use crate::support::terminal::screen::Screen;
use crate::support::terminal::tempo::{Stride, Tempo};

/// A game that runs faster than this is not drawn step by step.
const FRAME_TIME: Duration = Duration::from_millis(16);

pub struct Live<S> {
    scene: S,
    screen: Screen,
    tempo: Tempo,
    /// An index among the players.
    selected: usize,
    latest_step: Option<Step>,
    /// The step that is about to be shown has played a card.
    has_new_card: bool,
    lists: HashMap<Seat, WalkedList>,
    faults: VecDeque<Fault>,
    /// Lines for stderr, which must wait if that is the screen too.
    remarks: Vec<String>,
    /// The game is waiting for a player or for input.
    is_waiting: bool,
    /// The table as last drawn. `None` after any other change.
    drawn: Option<Snapshot>,
    drawn_at: Instant,
}

impl<S: Scene> Live<S> {
    pub fn new(scene: S, delay: Option<Duration>) -> Result<Self, Error> {
        Ok(Self {
            scene,
            screen: Screen::open()?,
            tempo: Tempo::new(delay),
            selected: 0,
            latest_step: None,
            has_new_card: false,
            lists: HashMap::new(),
            faults: VecDeque::new(),
            remarks: Vec::new(),
            is_waiting: false,
            drawn: None,
            drawn_at: Instant::now(),
        })
    }

    /// Obeys the keys, then draws if anything has changed.
    fn attend(&mut self, table: Snapshot) -> Result<(), Error> {
        if self.screen.keep_up()? {
            self.drawn = None;
        }
        for key in self.screen.keys() {
            self.obey(key, table.players());
            self.drawn = None;
        }
        signals::check_quit()?;
        if self.drawn.as_ref() != Some(&table) {
            let selected = table.players()[self.selected].seat;
            let frame = Frame {
                table: &table,
                latest_step: self.latest_step.as_ref(),
                is_waiting: self.is_waiting,
                selected,
                selected_list: self.lists.entry(selected).or_default(),
                tempo: &self.tempo,
                faults: &self.faults,
            };
            self.screen.draw(|area, buffer| frame.draw(&self.scene, area, buffer))?;
            (self.drawn, self.drawn_at) = (Some(table), Instant::now());
        }
        Ok(())
    }

    fn obey(&mut self, key: Key, players: &[Process]) {
        match key {
            Key::Pause => self.tempo.toggle_pause(),
            Key::Step => self.tempo.allow(Stride::Step),
            Key::Card => self.tempo.allow(Stride::Card),
            Key::Faster => self.tempo.faster(),
            Key::Slower => self.tempo.slower(),
            Key::Move(by) => self.selected = moved(self.selected, by, players.len()),
            Key::Digit(digit) => {
                let named = players.iter().position(|player| usize::from(player.seat.0) == digit);
                self.selected = named.unwrap_or(self.selected);
            }
            Key::Kill => signal(players[self.selected], Signal::SIGKILL),
            Key::Stop => signal(players[self.selected], Signal::SIGSTOP),
            Key::Continue => signal(players[self.selected], Signal::SIGCONT),
            Key::Quit => signals::ask_to_quit(Signal::SIGINT),
            Key::Back | Key::Restart | Key::Other => {}
        }
    }
}

fn signal(player: Process, signal: Signal) {
    if let Some(pid) = player.living_pid() {
        _ = kill(pid, signal);
    }
}

impl<S: Scene> Frontend<S::Event> for Live<S> {
    fn show(&mut self, event: &S::Event) {
        self.tempo.linger(self.scene.show(event));
        self.has_new_card |= event.is_card();
        self.drawn = None;
    }

    fn show_step(&mut self, step: Step) {
        if let Step::Planned = step {
            self.scene.begin_route();
        }
        self.tempo.count_step(std::mem::take(&mut self.has_new_card));
        (self.latest_step, self.is_waiting, self.drawn) = (Some(step), false, None);
    }

    fn show_list(&mut self, seat: Seat, walk: Walk) {
        self.lists.entry(seat).or_default().update(walk);
        (self.is_waiting, self.drawn) = (false, None);
    }

    fn remark(&mut self, line: &str) {
        if stderr().is_terminal() { self.remarks.push(line.to_owned()) } else { say(line) }
    }

    fn show_fault(&mut self, fault: &Fault, line: &str) {
        self.remark(line);
        remember(&mut self.faults, fault.clone());
        self.lists.clear();
        (self.latest_step, self.drawn) = (None, None);
    }

    fn pace(&self) -> Pace {
        Pace::SlowMotion
    }

    fn catch_up(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        if self.tempo.time_to_wait() >= Some(FRAME_TIME) || self.drawn_at.elapsed() >= FRAME_TIME {
            self.attend(table())?;
        }
        let Some(time) = self.tempo.time_to_wait() else { return Ok(Readiness::Ready) };
        self.screen.await_key(time);
        Ok(Readiness::Held)
    }

    fn refresh(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        if !std::mem::replace(&mut self.is_waiting, true) {
            self.drawn = None;
        }
        self.attend(table())?;
        Ok(if self.tempo.is_paused() { Readiness::Held } else { Readiness::Ready })
    }

    fn close(&mut self) -> Result<(), Error> {
        self.screen.leave();
        self.remarks.drain(..).for_each(|line| say(&line));
        Output::stdout().print(&self.scene.recap())
    }
}
