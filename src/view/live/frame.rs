//! The whole screen: a title, the game, the machinery and the keys.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::machinery::{self, Machinery};
use super::scene::Scene;
use super::tempo::Tempo;
use super::theme::{AMBER, GREEN};
use crate::table::snapshot::{Snapshot, State};
use crate::table::{Fault, Seat};

const KEYS: [(&str, &str); 7] = [
    ("Space", "pause"),
    ("n", "one card"),
    ("+ -", "speed"),
    ("Arrows", "pick"),
    ("k", "kill"),
    ("s", "stop"),
    ("q", "quit"),
];

pub fn fits(area: Rect) -> bool {
    area.width >= 80 && area.height >= 24
}

pub struct Frame<'a> {
    pub table: &'a Snapshot,
    pub is_waiting: bool,
    pub picked: Seat,
    pub tempo: &'a Tempo,
    pub faults: &'a VecDeque<Fault>,
}

impl Frame<'_> {
    pub fn draw(&self, scene: &impl Scene, area: Rect, buffer: &mut Buffer) {
        if !fits(area) {
            let notice = "The terminal is too small: enlarge it to 80 x 24, or press q.";
            return Paragraph::new(notice).wrap(Wrap { trim: true }).render(area, buffer);
        }
        let rows = [Length(1), Fill(1), Length(machinery::height(self.table, area)), Length(1)];
        let [top, game, machines, bottom] = Layout::vertical(rows).areas(area);
        let status = Line::from(vec![" ".into(), self.status(), " ".into()]);
        let [left, right] = Layout::horizontal([Fill(1), Length(status.width() as u16)]).areas(top);
        Line::from(format!(" {}", scene.title())).bold().render(left, buffer);
        status.render(right, buffer);
        scene.draw(game, self.picked, buffer);
        let Self { table, picked, faults, .. } = *self;
        machinery::draw(&Machinery { table, picked, faults }, machines, buffer);
        let keys = KEYS.map(|(key, action)| [key.bold(), format!(" {action}  ").into()]);
        Line::from_iter([" ".into()].into_iter().chain(keys.into_iter().flatten()))
            .render(bottom, buffer);
    }

    fn status(&self) -> Span<'static> {
        let holder = self.table.turn_holder;
        if self.table.players().iter().any(|player| player.state == State::Reseating) {
            "reseating".fg(AMBER)
        } else if self.tempo.is_paused() {
            " PAUSED ".bold().reversed()
        } else if !self.is_waiting {
            format!("{} ms a card", self.tempo.delay().as_millis()).fg(GREEN)
        } else if holder == Seat::REFEREE {
            "waiting for input".fg(AMBER)
        } else {
            format!("waiting for {holder}").fg(AMBER)
        }
    }
}
