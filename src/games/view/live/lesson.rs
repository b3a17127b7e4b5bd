//! A lesson on the full screen, where the user is the scheduler.
//!
//! A process cannot run backwards. So a step back forks new players and repeats the earlier steps.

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

struct Session {
    teacher: Teacher,
    scheduler: Scheduler,
    /// The steps so far.
    schedule: Vec<Choice>,
    screen: Screen,
    /// While it is paused, the user chooses.
    tempo: Tempo,
    selected: Player,
    /// Keys wait here while a step is being taken.
    keys: VecDeque<Key>,
    /// The latest key asked for a step that the selected player cannot take.
    was_refused: bool,
    /// How many steps the screen shows, and whether it shows a verdict. `None` after a key.
    drawn: Option<(usize, bool)>,
}

/// Who was chosen to take a step.
#[derive(Clone, Copy)]
struct Choice {
    player: Player,
    is_by_seed: bool,
}

/// Why the user has left a round.
enum Leave {
    Quit,
    /// The schedule has been shortened.
    Rewind,
}

/// Plays rounds from `start` until the user quits. It prints the last one's verdict, and returns it.
pub fn teach(
    start: impl Fn() -> Result<Round, Error>,
    teacher: Teacher,
    delay: Option<Duration>,
) -> Result<Round, Error> {
    let mut round = start()?;
    let mut session = Session {
        teacher: Teacher { unicode: true, ..teacher },
        scheduler: Scheduler::new(teacher.seed),
        schedule: Vec::new(),
        screen: Screen::open()?,
        tempo: Tempo::for_lesson(delay),
        selected: Player::ALL[0],
        keys: VecDeque::new(),
        was_refused: false,
        drawn: None,
    };
    let mut left = session.play(&mut round);
    while matches!(left, Ok(Leave::Rewind)) {
        // The old players end first, so that the new ones inherit nothing of their round.
        drop(round);
        round = start()?;
        left = session.replay(&mut round).and_then(|()| session.play(&mut round));
    }
    drop(session);
    let recap = match &round.record.verdict {
        Some(verdict) => teacher.page(verdict),
        None => format!("{}: not finished.\n", teacher.title()),
    };
    left.and(Output::stdout().print(&recap)).and(Ok(round))
}

impl Session {
    /// Takes the schedule's steps in a new round. The seed's choices go on from the same point.
    fn replay(&mut self, round: &mut Round) -> Result<(), Error> {
        self.scheduler = Scheduler::new(self.teacher.seed);
        for choice in &self.schedule {
            if choice.is_by_seed {
                self.scheduler.pick(round);
            }
            round.release(choice.player);
            while !round.settle()? {}
        }
        Ok(())
    }

    fn play(&mut self, round: &mut Round) -> Result<Leave, Error> {
        let mut counted = round.record.steps.len();
        loop {
            let is_settled = round.settle()?;
            if let steps @ [_, ..] = &round.record.steps[counted..] {
                self.tempo
                    .count_step(steps.iter().any(|it| matches!(it.action, Action::Writes { .. })));
                counted += steps.len();
            }
            self.attend(round)?;
            if !is_settled {
                // A player that is stopped from outside may never finish its step.
                if self.keys.contains(&Key::Quit) {
                    signals::ask_to_quit(Signal::SIGINT);
                }
            } else if let Some(key) = self.keys.pop_front() {
                if let Some(leave) = self.obey(key, round) {
                    return Ok(leave);
                }
            } else if round.record.verdict.is_some() {
                self.screen.await_key(Duration::MAX);
            } else if let Some(time) = self.tempo.time_to_wait() {
                self.screen.await_key(time);
            } else if let Some(player) = self.scheduler.pick(round) {
                self.schedule.push(Choice { player, is_by_seed: true });
                round.release(player);
            }
        }
    }

    /// Queues the new keys, and draws whatever has changed.
    fn attend(&mut self, round: &Round) -> Result<(), Error> {
        let is_blank = self.screen.keep_up()?;
        self.keys.extend(self.screen.keys());
        signals::check_quit()?;
        let state = (round.record.steps.len(), round.record.verdict.is_some());
        if is_blank || self.drawn != Some(state) {
            let Self { teacher, selected, was_refused, .. } = *self;
            let frame = LessonFrame { round, teacher, tempo: &self.tempo, selected, was_refused };
            self.screen.draw(|area, buffer| frame.draw(area, buffer))?;
            self.drawn = Some(state);
        }
        Ok(())
    }

    fn obey(&mut self, key: Key, round: &mut Round) -> Option<Leave> {
        (self.was_refused, self.drawn) = (false, None);
        let is_over = round.record.verdict.is_some();
        match key {
            Key::Back => {
                self.tempo.pause();
                self.selected = self.schedule.pop().map_or(self.selected, |it| it.player);
                return Some(Leave::Rewind);
            }
            Key::Restart => {
                self.tempo.pause();
                self.schedule.clear();
                return Some(Leave::Rewind);
            }
            Key::Quit if is_over => return Some(Leave::Quit),
            Key::Quit => signals::ask_to_quit(Signal::SIGINT),
            _ if is_over => {}
            Key::Step => self.step(round),
            Key::Pause => self.tempo.toggle_pause(),
            Key::Card => self.tempo.allow(Stride::Card),
            Key::Faster => self.tempo.faster(),
            Key::Slower => self.tempo.slower(),
            Key::Move(by) => self.selected = Player::ALL[moved(self.selected.index(), by, 4)],
            Key::Digit(digit) => self.selected = *Player::ALL.get(digit).unwrap_or(&self.selected),
            Key::Kill | Key::Stop | Key::Continue | Key::Other => {}
        }
        None
    }

    fn step(&mut self, round: &mut Round) {
        self.tempo.pause();
        self.was_refused = round.ready().all(|player| player != self.selected);
        if !self.was_refused {
            self.schedule.push(Choice { player: self.selected, is_by_seed: false });
            round.release(self.selected);
        }
    }
}
