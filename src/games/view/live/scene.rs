//! What the live view asks of each game.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::games::table::Seat;
use crate::games::table::snapshot::Snapshot;
use crate::games::view::format::GameEvent;

/// How many faults, rounds or turns are remembered for the lists on screen.
const HISTORY: usize = 100;

/// One game's half of the screen.
pub trait Scene {
    type Event: GameEvent;

    /// What a player does between its wait and its post, as a phrase that follows its name.
    const WRITE: &'static str;

    /// Takes an event in, and says for the time of how many cards it should stay in view.
    fn show(&mut self, event: &Self::Event) -> u32;

    /// The referee has written new instructions on the board.
    fn begin_route(&mut self) {}

    /// A card of a player's list, from its code.
    fn face(card: u32) -> Span<'static>;

    /// The codes of the cards that a player has been given and has not yet taken from shared
    /// memory, if its list holds `listed` cards.
    fn untaken(&self, seat: Seat, listed: usize) -> Vec<u32>;

    fn title(&self) -> String;

    fn draw(&self, area: Rect, table: &Snapshot, selected: Seat, buffer: &mut Buffer);

    /// What is printed after the full screen has gone.
    fn recap(&self) -> String;
}

pub fn remember<T>(history: &mut VecDeque<T>, newest: T) {
    history.push_front(newest);
    history.truncate(HISTORY);
}
