//! What the live view asks of each game.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::table::Seat;
use crate::view::format::GameEvent;

/// How many faults, rounds or turns are remembered for the lists on screen.
const HISTORY: usize = 100;

/// One game's half of the screen.
pub trait Scene {
    type Event: GameEvent;

    /// Takes an event in, and says for how many card delays it should stay in view.
    fn show(&mut self, event: &Self::Event) -> u32;

    fn title(&self) -> String;

    fn draw(&self, area: Rect, picked: Seat, buffer: &mut Buffer);

    /// What is printed after the full screen has gone.
    fn recap(&self) -> String;
}

pub fn remember<T>(history: &mut VecDeque<T>, newest: T) {
    history.push_front(newest);
    history.truncate(HISTORY);
}
