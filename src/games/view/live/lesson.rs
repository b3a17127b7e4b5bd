//! A lesson on the full screen, where the user is the scheduler.

use std::collections::VecDeque;
use std::time::Duration;

use nix::sys::signal::Signal;

use super::lesson_frame::LessonFrame;
use crate::games::lessons::{Action, Round, Scheduler};
use crate::games::trick::team::Player;
use crate::games::view::lesson::phrases::Teacher;
use crate::support::error::Error;
use crate::support::os::output::Output;
use crate::support::os::signals;
use crate::support::terminal::keys::{Key, moved};
use crate::support::terminal::screen::Screen;
use crate::support::terminal::tempo::{Stride, Tempo};

struct Classroom<'a> {
    round: &'a mut Round,
    teacher: Teacher,
    scheduler: Scheduler,
    screen: Screen,
    /// While it is paused, the user chooses.
    tempo: Tempo,
    picked: Player,
    /// Keys wait here while a step is being taken.
    keys: VecDeque<Key>,
    /// The latest key asked for a step that the picked player cannot take.
    was_refused: bool,
    /// How many steps the screen shows. `None` after any other change.
    drawn: Option<usize>,
}

/// Plays the round up to its verdict, which stays until a key and is then printed.
pub fn teach(round: &mut Round, teacher: Teacher, delay: Option<Duration>) -> Result<(), Error> {
    let mut classroom = Classroom {
        round,
        teacher: Teacher { unicode: true, ..teacher },
        scheduler: Scheduler::new(teacher.seed),
        screen: Screen::open()?,
        tempo: Tempo::for_lesson(delay),
        picked: Player::ALL[0],
        keys: VecDeque::new(),
        was_refused: false,
        drawn: None,
    };
    let taught = classroom.play().and_then(|()| classroom.show_verdict());
    drop(classroom);
    let recap = match &round.record.verdict {
        Some(verdict) => teacher.page(verdict),
        None => format!("{}: not finished.\n", teacher.title()),
    };
    taught.and(Output::stdout().print(&recap))
}

impl Classroom<'_> {
    fn play(&mut self) -> Result<(), Error> {
        let mut counted = 0;
        loop {
            let is_settled = self.round.settle()?;
            if let steps @ [_, ..] = &self.round.record.steps[counted..] {
                self.tempo
                    .count_step(steps.iter().any(|it| matches!(it.action, Action::Writes { .. })));
                counted += steps.len();
            }
            if self.round.record.verdict.is_some() {
                return Ok(());
            }
            let keys = self.attend()?;
            if keys.contains(&Key::Quit) {
                signals::ask_to_quit(Signal::SIGINT);
            }
            self.keys.extend(keys);
            if !is_settled {
                continue;
            }
            if let Some(key) = self.keys.pop_front() {
                self.obey(key);
            } else if let Some(time) = self.tempo.time_to_wait() {
                self.screen.await_key(time);
            } else if let Some(player) = self.scheduler.pick(self.round) {
                self.round.release(player);
            }
        }
    }

    fn show_verdict(&mut self) -> Result<(), Error> {
        // Keys that were pressed before the verdict was seen must not take it away.
        self.drawn = None;
        self.attend()?;
        while self.attend()?.is_empty() {
            self.screen.await_key(Duration::MAX);
        }
        Ok(())
    }

    /// Returns the new keys, having drawn whatever has changed.
    fn attend(&mut self) -> Result<Vec<Key>, Error> {
        let (is_blank, steps) = (self.screen.keep_up()?, self.round.record.steps.len());
        let keys = self.screen.keys();
        signals::check_quit()?;
        if is_blank || self.drawn != Some(steps) {
            let Self { teacher, picked, was_refused, .. } = *self;
            let frame =
                LessonFrame { round: self.round, teacher, tempo: &self.tempo, picked, was_refused };
            self.screen.draw(|area, buffer| frame.draw(area, buffer))?;
            self.drawn = Some(steps);
        }
        Ok(keys)
    }

    fn obey(&mut self, key: Key) {
        (self.was_refused, self.drawn) = (false, None);
        match key {
            Key::Step => {
                self.tempo.pause();
                self.was_refused = self.round.ready().all(|player| player != self.picked);
                self.round.release(self.picked);
            }
            Key::Pause => self.tempo.toggle_pause(),
            Key::Card => self.tempo.allow(Stride::Card),
            Key::Faster => self.tempo.faster(),
            Key::Slower => self.tempo.slower(),
            Key::Move(by) => self.picked = Player::ALL[moved(self.picked.index(), by, 4)],
            Key::Digit(digit) => self.picked = *Player::ALL.get(digit).unwrap_or(&self.picked),
            Key::Back | Key::Kill | Key::Stop | Key::Continue | Key::Quit | Key::Other => {}
        }
    }
}
