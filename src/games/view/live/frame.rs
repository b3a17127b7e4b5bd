//! A game's whole screen: the scene, the latest step, the machinery and the selected player's list.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::list::{self, WalkedList};
use super::machinery::{self, Machinery};
use super::scene::Scene;
use crate::games::table::snapshot::{Snapshot, State};
use crate::games::table::{Fault, Seat, Step};
use crate::support::terminal::chrome::Chrome;
use crate::support::terminal::tempo::Tempo;
use crate::support::terminal::theme::{AMBER, GREEN, TALL, WIDE};
use crate::support::text::counted;

const KEYS: [(&str, &str); 7] = [
    ("Space", "pause"),
    ("Enter", "step"),
    ("n", "card"),
    ("+-", "pace"),
    ("↑↓", "select"),
    ("k/s/c", "kill/stop/go"),
    ("q", "quit"),
];
const KEYS_IN_FULL: [(&str, &str); 9] = [
    ("Space", "pause"),
    ("Enter", "one step"),
    ("n", "one card"),
    ("+ -", "speed"),
    ("Arrows", "select a player"),
    ("k", "kill it"),
    ("s", "stop it"),
    ("c", "continue it"),
    ("q", "quit"),
];

pub struct Frame<'a> {
    pub table: &'a Snapshot,
    /// `None` if there has been none since the players sat down.
    pub latest_step: Option<&'a Step>,
    pub is_waiting: bool,
    pub selected: Seat,
    pub selected_list: &'a WalkedList,
    pub tempo: &'a Tempo,
    pub faults: &'a VecDeque<Fault>,
}

impl Frame<'_> {
    pub fn draw<S: Scene>(&self, scene: &S, screen: Rect, buffer: &mut Buffer) {
        let Self { table, selected, faults, .. } = *self;
        let is_wide = screen.width >= WIDE;
        let keys: &[_] = if is_wide { &KEYS_IN_FULL } else { &KEYS };
        let chrome = Chrome { title: scene.title(), status: self.status(), keys };
        let Some(area) = chrome.draw(screen, buffer) else { return };
        let has_list = is_wide && screen.height >= TALL;
        let list_height = if has_list { list::HEIGHT } else { 0 };
        let machinery_height = machinery::height(table, screen);
        let rows = [Fill(1), Length(1), Length(machinery_height), Length(list_height)];
        let [game, caption, machines, list] = Layout::vertical(rows).areas(area);
        scene.draw(game, table, selected, buffer);
        self.caption().render(caption, buffer);
        machinery::draw(
            &Machinery { table, selected, faults, has_list, write: S::WRITE },
            machines,
            buffer,
        );
        if has_list {
            self.selected_list.draw(scene, selected, list, buffer);
        }
    }

    /// What has just happened.
    fn caption(&self) -> Line<'static> {
        let (seat, did) = match self.latest_step {
            None => (Seat::REFEREE, "has forked the players, and holds the turn".to_owned()),
            Some(Step::Planned) => {
                let turns = counted(self.table.stops.len() as u64 - 2, "turn");
                (Seat::REFEREE, format!("writes a route of {turns}, and what each player is to do"))
            }
            Some(Step::Wrote { seat, action }) => (*seat, action.clone()),
            Some(&Step::Posted { seat, to }) => {
                let whose = if to == seat { "its own".to_owned() } else { format!("{to}'s") };
                (seat, format!("posts {whose} semaphore, which goes to 1 and holds the turn"))
            }
            Some(&Step::Woke { seat }) => {
                (seat, "wakes: its semaphore goes back to 0, and it holds the turn".to_owned())
            }
        };
        Line::from(vec![format!(" {seat} ").fg(AMBER).bold(), did.bold()])
    }

    fn status(&self) -> Span<'static> {
        let holder = self.table.turn_holder;
        if self.table.players().iter().any(|player| player.state == State::Restarting) {
            "restarting".fg(AMBER)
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
