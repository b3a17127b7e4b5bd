//! The user's side of a session: the keys, the pick, and a screen that is drawn when it has changed.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::scene::tasks::State;
use super::view::Frame;
use crate::support::error::Error;
use crate::support::os::clock::TICK;
use crate::support::os::signals;
use crate::support::terminal::keys::{Key, moved};
use crate::support::terminal::screen::Screen;

pub struct Console {
    screen: Screen,
    /// They wait here while a step is being taken.
    pub keys: VecDeque<Key>,
    frame: Frame,
    is_drawn: bool,
    attended: Instant,
}

impl Console {
    pub fn open(frame: Frame) -> Result<Self, Error> {
        let (screen, attended) = (Screen::open()?, Instant::now());
        Ok(Self { screen, keys: VecDeque::new(), frame, is_drawn: false, attended })
    }

    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.is_drawn = false;
        &mut self.frame
    }

    /// Takes in the new keys, and draws whatever has changed.
    pub fn attend(&mut self) -> Result<(), Error> {
        let is_blank = self.screen.keep_up()?;
        self.keys.extend(self.screen.keys());
        signals::check_quit()?;
        if is_blank || !self.is_drawn {
            self.screen.draw(|area, buffer| self.frame.draw(area, buffer))?;
        }
        (self.is_drawn, self.attended) = (true, Instant::now());
        Ok(())
    }

    /// The steps have gone on for so long that the user would notice.
    pub fn is_neglected(&self) -> bool {
        self.attended.elapsed() > 3 * TICK
    }

    /// The next key, if there is one now or comes within `time` and a tick.
    pub fn key(&mut self, time: Duration) -> Result<Option<Key>, Error> {
        if self.keys.is_empty() {
            self.attend()?;
        }
        if self.keys.is_empty() {
            self.screen.await_key(time);
        }
        Ok(self.keys.pop_front())
    }

    /// Follows an arrow or a digit.
    pub fn pick(&mut self, key: Key) {
        let Frame { scene, picked, .. } = self.frame_mut();
        let index = scene.tasks.iter().position(|it| it.id == *picked).unwrap_or(0);
        let task = match key {
            Key::Move(by) => scene.tasks.get(moved(index, by, scene.tasks.len().max(1))),
            // A thread and a process can have the same number, and then the key takes them in turn.
            Key::Digit(digit) => {
                let (before, after) = scene.tasks.split_at((index + 1).min(scene.tasks.len()));
                let named = after.iter().chain(before).filter(|it| it.number as usize == digit);
                named.min_by_key(|it| it.state == State::Ended)
            }
            _ => None,
        };
        *picked = task.map_or(*picked, |it| it.id);
    }
}
