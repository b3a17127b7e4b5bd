//! Draws the four seats of the trick game around their table, player 0 at the top.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Flex, Layout, Rect, Size};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, Widget};

use super::cards::{self, FAN_HEIGHT};
use super::colours::of_team;
use super::{ring, way};
use crate::games::table::Seat;
use crate::games::table::snapshot::Snapshot;
use crate::games::trick::rules::{Hands, Play};
use crate::games::trick::team::Player;
use crate::support::terminal::theme::{GREEN, holding, rounded_box};

pub struct TrickTable<'a> {
    pub hands: Hands,
    pub plays: &'a [Play],
    pub dealer: Option<Player>,
    pub opener: Option<Player>,
    /// For the turn's way around the table.
    pub processes: Option<&'a Snapshot>,
    /// What goes under the table.
    pub caption: Line<'a>,
}

/// The sizes of the parts, for a small screen or a large one.
#[derive(Clone, Copy)]
struct Scale {
    fans: bool,
    card: Size,
    cloth: Size,
    side_width: u16,
}

const SMALL: Scale =
    Scale { fans: false, card: Size::new(6, 3), cloth: Size::new(22, 9), side_width: 16 };
const LARGE: Scale =
    Scale { fans: true, card: Size::new(10, 4), cloth: Size::new(42, 13), side_width: 26 };

impl Scale {
    const fn end_height(self) -> u16 {
        1 + if self.fans { FAN_HEIGHT } else { 1 }
    }

    const fn size(self) -> Size {
        let width = self.cloth.width + 2 * self.side_width;
        Size::new(width, self.cloth.height + 2 * self.end_height() + 1)
    }
}

impl TrickTable<'_> {
    pub fn draw(self, area: Rect, buffer: &mut Buffer) {
        let is_roomy = area.width >= LARGE.size().width && area.height >= LARGE.size().height;
        let scale = if is_roomy { LARGE } else { SMALL };
        let rows = [scale.end_height(), scale.cloth.height, scale.end_height(), 1].map(Length);
        let [north, middle, south, caption] = Layout::vertical(rows).flex(Flex::Center).areas(area);
        let columns = [scale.side_width, scale.cloth.width, scale.side_width].map(Length);
        let [west, cloth, east] = Layout::horizontal(columns).flex(Flex::Center).areas(middle);

        let [top, right, bottom, left] = Player::ALL;
        self.draw_end_seat(top, scale, north, buffer);
        self.draw_end_seat(bottom, scale, south, buffer);
        // A semaphore stands out from each side of the cloth.
        let width = scale.side_width - 2;
        self.draw_side_seat(right, scale, Rect { x: east.x + 2, width, ..east }, buffer);
        self.draw_side_seat(left, scale, Rect { x: west.x + 1, width, ..west }, buffer);
        self.draw_cloth(scale, cloth, buffer);
        self.caption.centered().render(caption, buffer);
    }

    fn draw_cloth(&self, scale: Scale, area: Rect, buffer: &mut Buffer) {
        let cloth = rounded_box().border_style(Style::new().fg(GREEN));
        let inside = cloth.inner(area);
        cloth.render(area, buffer);
        self.processes.inspect(|processes| ring::draw(processes, area, buffer));
        let (spare_x, spare_y) =
            (inside.width - scale.card.width, inside.height - scale.card.height);
        let (mid_x, mid_y) = (spare_x / 2, spare_y / 2);
        let places = [(mid_x, 0), (spare_x - 1, mid_y), (mid_x, spare_y), (1, mid_y)];
        for &play in self.plays {
            let (x, y) = places[play.player.index()];
            let place = Rect::new(inside.x + x, inside.y + y, scale.card.width, scale.card.height);
            Clear.render(place, buffer);
            cards::draw_on_table(play, place, buffer);
        }
    }

    fn draw_end_seat(&self, player: Player, scale: Scale, area: Rect, buffer: &mut Buffer) {
        let [label, hand] = Layout::vertical([Length(1), Fill(1)]).areas(area);
        let words = self.label(player).into_iter().flat_map(|word| ["  ".into(), word]);
        Line::from_iter(words.skip(1)).centered().render(label, buffer);
        if scale.fans {
            cards::draw_fan(self.hands[player.index()], hand, buffer);
        } else {
            cards::hand_in_a_line(self.hands[player.index()]).centered().render(hand, buffer);
        }
    }

    fn draw_side_seat(&self, player: Player, scale: Scale, area: Rect, buffer: &mut Buffer) {
        let rows = [Length(3), Length(if scale.fans { 2 * FAN_HEIGHT } else { 4 })];
        let [label, hand] = Layout::vertical(rows).flex(Flex::Center).areas(area);
        let text = Text::from_iter(self.label(player));
        if scale.fans {
            text.centered().render(label, buffer);
            cards::draw_fan(self.hands[player.index()], hand, buffer);
        } else {
            text.render(label, buffer);
            cards::hand_by_suits(self.hands[player.index()], hand.width).render(hand, buffer);
        }
    }

    /// The name, the team and the roles.
    fn label(&self, player: Player) -> [Span<'static>; 3] {
        let roles = [(self.dealer, "dealer"), (self.opener, "opener")];
        let held = roles.into_iter().filter(|&(holder, _)| holder == Some(player));
        let has_turn = self.processes.and_then(way::holder) == Some(Seat(player.index() as u16));
        let style = if has_turn { holding() } else { of_team(player.team()).bold() };
        [
            Span::styled(format!("player-{player}"), style),
            Span::styled(player.team().to_string(), of_team(player.team())),
            Vec::from_iter(held.map(|(_, role)| role)).join(", ").into(),
        ]
    }
}
