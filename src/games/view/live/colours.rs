//! The colours of the teams and of the suits.

use ratatui::style::{Color, Style};

use crate::games::trick::card::Suit;
use crate::games::trick::team::Team;
use crate::games::view::trick::phrases::team_colour;
use crate::support::terminal::theme::RED;

pub fn of_team(team: Team) -> Style {
    Style::new().fg(Color::Indexed(team_colour(team)))
}

pub fn of_suit(suit: Suit) -> Style {
    if suit.is_red() { Style::new().fg(RED) } else { Style::new() }
}
