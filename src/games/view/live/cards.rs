//! Draws playing cards: one on the table, and a hand in three shapes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, Widget};

use super::colours::{of_suit, of_team};
use crate::games::trick::card::{Card, CardSet, Suit};
use crate::games::trick::rules::Play;
use crate::support::terminal::theme::rounded_box;

pub const FAN_HEIGHT: u16 = 4;
/// How much of a card in a fan is seen, and how wide the last one is.
const FAN_STEP: u16 = 3;
const FAN_CARD_WIDTH: u16 = 5;

pub fn face(card: Card) -> Span<'static> {
    Span::styled(format!("{card:#}"), of_suit(card.suit()))
}

/// `K♥`, or `(2♣)` if it does not count.
pub fn played(play: Play) -> Span<'static> {
    match play.card {
        card if play.counts => Span::styled(format!(" {card:#} "), of_suit(card.suit())),
        card => format!("({card:#})").dim(),
    }
}

pub fn draw_on_table(play: Play, area: Rect, buffer: &mut Buffer) {
    let border = if play.counts { of_team(play.player.team()) } else { Style::new().dim() };
    let outline = rounded_box().border_style(border);
    let inside = outline.inner(area);
    outline.render(area, buffer);
    let face = if play.counts { played(play).bold() } else { played(play) };
    Line::from(face).centered().render(inside, buffer);
    if inside.height >= 2 {
        let worth =
            if play.counts { format!("+{}", play.card.value()) } else { "no count".to_owned() };
        Line::from(worth)
            .dim()
            .centered()
            .render(inside.rows().next_back().unwrap_or(inside), buffer);
    }
}

/// `♠ K 9 4`, without spaces if it would be wider than `width`.
fn suit_line(hand: CardSet, suit: Suit, width: usize) -> Span<'static> {
    let ranks: Vec<String> = hand.in_suit(suit).map(|card| card.rank().to_string()).collect();
    let gap = if 2 * ranks.len() < width { " " } else { "" };
    match ranks.join(gap) {
        ranks if ranks.is_empty() => format!("{} -", suit.symbol()).dim(),
        ranks => {
            let gap = if ranks.len() + 2 > width { "" } else { " " };
            Span::styled(format!("{}{gap}{ranks}", suit.symbol()), of_suit(suit))
        }
    }
}

pub fn hand_in_a_line(hand: CardSet) -> Line<'static> {
    let suits = Suit::HIGH_TO_LOW.map(|suit| ["  ".into(), suit_line(hand, suit, usize::MAX)]);
    Line::from_iter(suits.into_iter().flatten().skip(1))
}

pub fn hand_by_suits(hand: CardSet, width: u16) -> Text<'static> {
    Text::from_iter(Suit::HIGH_TO_LOW.map(|suit| suit_line(hand, suit, width.into())))
}

/// Overlapping cards, sorted by suit, in as many centred rows as it takes.
pub fn draw_fan(hand: CardSet, area: Rect, buffer: &mut Buffer) {
    let cards: Vec<Card> =
        Suit::HIGH_TO_LOW.into_iter().flat_map(|suit| hand.in_suit(suit)).collect();
    let per_row = area.width.saturating_sub(FAN_CARD_WIDTH) / FAN_STEP + 1;
    for (row, cards) in (0..).zip(cards.chunks(per_row.into())) {
        let width = (cards.len() as u16 - 1) * FAN_STEP + FAN_CARD_WIDTH;
        let left = area.x + area.width.saturating_sub(width) / 2;
        for (column, &card) in (0..).zip(cards) {
            let (x, y) = (left + column * FAN_STEP, area.y + row * FAN_HEIGHT);
            let place = Rect::new(x, y, FAN_CARD_WIDTH, FAN_HEIGHT).intersection(area);
            let outline = rounded_box().border_style(Style::new().dim());
            let inside = outline.inner(place);
            Clear.render(place, buffer);
            outline.render(place, buffer);
            let corner = format!("{}\n{}", card.rank(), card.suit().symbol());
            Text::styled(corner, of_suit(card.suit()).bold()).render(inside, buffer);
        }
    }
}
