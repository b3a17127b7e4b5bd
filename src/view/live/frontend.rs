//! The live view's main part: it takes events and keys, holds the game, and has it drawn.

use std::collections::VecDeque;
use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};

use super::frame::Frame;
use super::keys::Key;
use super::scene::{Scene, remember};
use super::screen::Screen;
use super::tempo::Tempo;
use crate::error::Error;
use crate::os::output::{Output, say};
use crate::os::signals;
use crate::table::snapshot::{Process, Snapshot};
use crate::table::{Fault, Frontend, Pace, Readiness};
use crate::view::format::GameEvent;

/// A game that runs faster than this is not drawn card by card.
const FRAME_TIME: Duration = Duration::from_millis(16);
pub struct Live<S> {
    scene: S,
    screen: Screen,
    tempo: Tempo,
    /// An index among the players.
    picked: usize,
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
            picked: 0,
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
            let frame = Frame {
                table: &table,
                is_waiting: self.is_waiting,
                picked: table.players()[self.picked].seat,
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
            Key::Step => self.tempo.step(),
            Key::Faster => self.tempo.faster(),
            Key::Slower => self.tempo.slower(),
            Key::Move(by) => {
                let moved = self.picked.cast_signed() + by;
                self.picked = moved.rem_euclid(players.len().cast_signed()).cast_unsigned();
            }
            Key::Kill => signal(players[self.picked], Signal::SIGKILL),
            Key::Stop => signal(players[self.picked], Signal::SIGSTOP),
            Key::Quit => signals::ask_to_quit(Signal::SIGINT),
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
        self.tempo.hold(self.scene.show(event), event.is_card());
        (self.is_waiting, self.drawn) = (false, None);
    }

    fn remark(&mut self, line: &str) {
        if stderr().is_terminal() { self.remarks.push(line.to_owned()) } else { say(line) }
    }

    fn show_fault(&mut self, fault: &Fault, line: &str) {
        self.remark(line);
        remember(&mut self.faults, fault.clone());
        self.drawn = None;
    }

    fn pace(&self) -> Pace {
        Pace::PlayByPlay
    }

    fn catch_up(&mut self, table: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        if self.tempo.time_to_wait().is_some() || self.drawn_at.elapsed() >= FRAME_TIME {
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
