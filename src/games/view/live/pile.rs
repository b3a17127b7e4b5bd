//! The pile game's scene: a bar for each pile, the card that moves and the latest turns.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::scene::{Scene, remember};
use super::way;
use crate::games::pile::record::Record;
use crate::games::pile::rules::{Event, Move, Outcome, Piles, Player, Setup, Turn};
use crate::games::table::Seat;
use crate::games::table::snapshot::Snapshot;
use crate::games::view::pile::summary;
use crate::support::terminal::theme::{AMBER, BLUE, GREEN, WIDE, footer, panel, window};
use crate::support::text::counted;

pub struct PileScene {
    /// Follows the turns that the referee has checked.
    game: Piles<Record>,
    turns: VecDeque<Turn>,
    outcome: Option<Outcome>,
}

/// The widths of a pile's row.
#[derive(Clone, Copy)]
struct Columns {
    name: usize,
    bar: usize,
    size: usize,
    weight: usize,
    /// The size that fills a bar.
    full: u32,
}

impl Columns {
    /// `label`, ending where the bars begin.
    fn indent(self, label: &str) -> String {
        format!("{label:>0$} ", self.name + self.size + self.weight + 2)
    }
}

const GOAL: &str = " An empty pile wins, or at the end the lightest: depth × value ";
const LIGHTEST: &str = " (lightest)";
const MARK_WIDTH: usize = " sends".len() + LIGHTEST.len();

impl PileScene {
    pub fn new(setup: Setup) -> Self {
        Self { game: Piles::new(setup), turns: VecDeque::new(), outcome: None }
    }

    fn draw_turn(&self, table: &Snapshot, area: Rect, buffer: &mut Buffer) {
        let (played, most) = (self.game.turns_played(), self.game.setup().turns);
        let title =
            format!("Turn {played} of {most} · lightest pile: player-{}", self.game.lightest());
        let action: Line<'_> = match (self.outcome, self.turns.front()) {
            (Some(outcome), _) => summary(outcome).bold().into(),
            (None, None) => "No card has moved yet.".into(),
            (None, Some(turn)) => Line::from(vec![
                format!("player-{}", turn.from).fg(AMBER),
                format!(" sends its {} card → ", turn.end.name()).into(),
                format!(" {} ", turn.card).bold().reversed(),
                " → ".into(),
                format!("player-{}", turn.to).fg(GREEN),
            ]),
        };
        let inside = panel(&title, area, buffer);
        Text::from(vec![action, way::line(table, inside.width.into())]).render(inside, buffer);
    }

    fn draw_piles(&self, selected: Player, area: Rect, buffer: &mut Buffer) {
        let count = usize::from(self.game.setup().players);
        let rows = usize::from(area.height) - 2;
        let note =
            if count > rows { " ─ in play, then near the selection (PgUp, PgDn)" } else { "" };
        let columns = self.columns(usize::from(area.width) - 4);
        let Columns { name, size, weight, .. } = columns;
        let heads = format!("{:─<name$} {:>size$} {:>weight$}{note}", "Piles ", "cards", "weight");
        let inside = panel(&heads, area, buffer);
        footer(GOAL.into(), area, buffer);
        let mut lines: Vec<Line<'_>> = Vec::new();
        let leader = self.game.lightest();
        let row = |player: Player, thickness: usize| self.row(player, leader, columns, thickness);

        if count > rows {
            // Too many for the screen: those who matter now stay in view, and the rest scroll.
            let turn = self.turns.front();
            let in_play = [turn.map(|turn| turn.from), turn.map(|turn| turn.to), Some(leader)];
            lines.extend(in_play.map(|player| player.map(|p| row(p, 0)).unwrap_or_default()));
            lines.push("┄".repeat(inside.width.into()).dim().into());
            let near = window(count, rows - 4, selected.index());
            lines.extend(near.map(|index| row(Player(index as u16 + 1), 0)));
        } else {
            let height = (rows / count).min(5);
            for player in self.game.setup().all_players() {
                let thickness = if height == 5 { 3 } else { height.saturating_sub(2).max(1) };
                lines.extend((0..thickness).map(|layer| row(player, layer)));
                let below = [self.cards(player, columns), Line::default()];
                lines.extend(below.into_iter().take(height - thickness));
            }
        }
        Text::from(lines).render(inside, buffer);
    }

    fn columns(&self, width: usize) -> Columns {
        let piles = || self.game.setup().all_players().map(|player| self.game.pile(player));
        let largest = piles().map(|pile| pile.size()).max().unwrap_or(1);
        let heaviest = piles().map(|pile| pile.weight().0).max().unwrap_or(1);
        let name = format!("player-{}", self.game.setup().players).len();
        let (size, weight) = (largest.to_string().len().max(5), heaviest.to_string().len().max(6));
        let bar = width.saturating_sub(name + size + weight + MARK_WIDTH + 3);
        // Room to grow, so that the scale seldom changes.
        let start = self.game.setup().cards;
        Columns { name, bar, size, weight, full: largest.next_multiple_of(start).max(2 * start) }
    }

    /// A pile's bar with its figures, or for a `layer` above 0 the bar alone.
    fn row(&self, player: Player, leader: Player, columns: Columns, layer: usize) -> Line<'static> {
        let Columns { name, bar, size, weight, full } = columns;
        let (pile, turn) = (self.game.pile(player), self.turns.front());
        let (mark, colour) = match turn {
            Some(turn) if turn.to == player && turn.from == player => (" keeps", GREEN),
            Some(turn) if turn.to == player => (" gets", GREEN),
            Some(turn) if turn.from == player => (" sends", AMBER),
            _ => ("", BLUE),
        };
        let length = (pile.size() as usize * bar).div_ceil(full as usize);
        if layer > 0 {
            return Line::from(vec![columns.indent("").into(), "█".repeat(length).fg(colour)]);
        }
        let figures = format!("{:>size$} {:>weight$}", pile.size(), pile.weight());
        let figures = format!("{:name$} {figures} ", format!("player-{player}"));
        Line::from(vec![
            if player == leader { figures.bold() } else { figures.into() },
            format!("{}{mark}", "▇".repeat(length)).fg(colour),
            if player == leader { LIGHTEST } else { "" }.bold(),
        ])
    }

    /// As many of a pile's cards as fit, from both ends.
    fn cards(&self, player: Player, columns: Columns) -> Line<'static> {
        let pile = self.game.pile(player);
        let fit = (columns.bar / (self.game.setup().cards.to_string().len() + 1)).max(3);
        let mut cards: Vec<String> = pile.cards().iter().take(fit).map(|c| c.to_string()).collect();
        if pile.size() as usize > fit {
            cards.truncate(fit - 2);
            cards.push("…".to_owned());
            cards.extend(pile.cards().iter().next_back().map(|card| card.to_string()));
        }
        Line::from(vec![columns.indent("top").dim(), cards.join(" ").into(), " bottom".dim()])
    }

    fn draw_latest_turns(&self, area: Rect, buffer: &mut Buffer) {
        let line = |Turn { number, from, end, to, card, .. }: &Turn| {
            Line::from(format!("{number:>5} {from:>6} {:<6} {card:>5} {to:>5}", end.name()))
        };
        let heads = " turn   from end     card    to".dim().into();
        let lines = [heads].into_iter().chain(self.turns.iter().map(line));
        Text::from_iter(lines).render(panel("Latest turns", area, buffer), buffer);
    }
}

impl Scene for PileScene {
    type Event = Event;

    const WRITE: &'static str = "works on its list";

    fn show(&mut self, event: &Event) -> u32 {
        match *event {
            Event::Start => 2,
            Event::Turn(Turn { from, end, to, .. }) => {
                remember(&mut self.turns, self.game.play(Move { from, end, to }));
                0
            }
            Event::End(outcome) => {
                self.outcome = Some(outcome);
                6
            }
        }
    }

    fn face(card: u32) -> Span<'static> {
        card.to_string().into()
    }

    /// A card that is received goes on top, so these are the pile's first cards.
    fn untaken(&self, seat: Seat, listed: usize) -> Vec<u32> {
        let pile = self.game.pile(Player(seat.0));
        let count = (pile.size() as usize).saturating_sub(listed);
        pile.cards().iter().take(count).map(|card| card.0).collect()
    }

    fn title(&self) -> String {
        let Setup { players, cards, .. } = self.game.setup();
        let (players, cards) = (counted(players.into(), "player"), counted(cards.into(), "card"));
        format!("Pile game · {players} · {cards} each")
    }

    fn draw(&self, area: Rect, table: &Snapshot, selected: Seat, buffer: &mut Buffer) {
        let side_width = if area.width >= WIDE { 40 } else { 0 };
        let [main, side] = Layout::horizontal([Fill(1), Length(side_width)]).areas(area);
        let [turn, piles] = Layout::vertical([Length(4), Fill(1)]).areas(main);
        self.draw_turn(table, turn, buffer);
        self.draw_piles(Player(selected.0), piles, buffer);
        self.draw_latest_turns(side, buffer);
    }

    fn recap(&self) -> String {
        let played = counted(self.game.turns_played(), "turn");
        self.outcome.map_or(format!("The game was not finished: {played} played."), summary) + "\n"
    }
}
