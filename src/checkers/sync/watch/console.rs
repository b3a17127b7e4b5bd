//! The user's side of a session: the keys, the select, and a screen that is drawn when it has changed.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::scene::tasks::Activity;
use super::view::View;
use crate::support::error::Error;
use crate::support::os::clock::TICK;
use crate::support::os::signals;
use crate::support::terminal::keys::{Key, moved};
use crate::support::terminal::screen::Screen;

pub struct Console {
    screen: Screen,
    /// They wait here while a step is being taken.
    pub keys: VecDeque<Key>,
    view: View,
    is_drawn: bool,
    attended: Instant,
}

impl Console {
    pub fn open(view: View) -> Result<Self, Error> {
        let (screen, attended) = (Screen::open()?, Instant::now());
        Ok(Self { screen, keys: VecDeque::new(), view, is_drawn: false, attended })
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn view_mut(&mut self) -> &mut View {
        self.is_drawn = false;
        &mut self.view
    }

    /// Takes in the new keys, and draws whatever has changed.
    pub fn attend(&mut self) -> Result<(), Error> {
        let is_blank = self.screen.keep_up()?;
        self.keys.extend(self.screen.keys());
        signals::check_quit()?;
        if is_blank || !self.is_drawn {
            self.screen.draw(|area, buffer| self.view.draw(area, buffer))?;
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
    pub fn select(&mut self, key: Key) {
        let View { scene, selected, .. } = self.view_mut();
        let index = scene.tasks.iter().position(|it| it.id == *selected).unwrap_or(0);
        let task = match key {
            Key::Move(by) => scene.tasks.get(moved(index, by, scene.tasks.len().max(1))),
            // A thread and a process can have the same number, and then the key takes them in turn.
            Key::Digit(digit) => {
                let (before, after) = scene.tasks.split_at((index + 1).min(scene.tasks.len()));
                let named =
                    after.iter().chain(before).filter(|it| it.who.number() as usize == digit);
                named.min_by_key(|it| it.state == Activity::Ended)
            }
            _ => None,
        };
        *selected = task.map_or(*selected, |it| it.id);
    }
}
