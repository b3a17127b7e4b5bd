//! Colours and boxes. Everything is drawn in colour and Unicode, then cut down to the terminal.
//!
//! The background is never painted, and colour is never the only sign of anything.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding, Widget};

use crate::support::terminal::style::{self, Look};

pub const RED: Color = Color::Indexed(style::RED);
pub const GREEN: Color = Color::Indexed(style::GREEN);
pub const AMBER: Color = Color::Indexed(style::AMBER);
pub const BLUE: Color = Color::Indexed(style::BLUE);
pub const PURPLE: Color = Color::Indexed(style::PURPLE);

/// From this many columns on, there is room for more than the essentials.
pub const WIDE: u16 = 120;
/// A wide screen with so many rows has room for a list.
pub const TALL: u16 = 30;

/// How the one thing that has the turn is drawn: a process, or a semaphore.
pub fn holding() -> Style {
    Style::new().fg(AMBER).bold().reversed()
}

pub fn rounded_box<'a>() -> Block<'a> {
    Block::bordered().border_type(BorderType::Rounded)
}

/// Draws a box with a title, and returns the room inside it.
pub fn panel(title: &str, area: Rect, buffer: &mut Buffer) -> Rect {
    let block = rounded_box().border_style(Style::new().dim()).padding(Padding::horizontal(1));
    let block = block.title(Line::from(format!(" {title} ")).not_dim().bold());
    let inner = block.inner(area);
    block.render(area, buffer);
    inner
}

/// Writes on the lower border of a panel.
pub fn footer(line: Line<'_>, panel: Rect, buffer: &mut Buffer) {
    line.render(panel.inner(Margin::new(1, 0)).rows().next_back().unwrap_or_default(), buffer);
}

/// Which `rows` of `count` to show, so that `wanted` is among them.
pub fn window(count: usize, rows: usize, wanted: usize) -> std::ops::Range<usize> {
    let start = wanted.saturating_sub(rows / 2).min(count.saturating_sub(rows));
    start..count.min(start + rows)
}

pub fn adapt(buffer: &mut Buffer, look: Look) {
    for cell in &mut buffer.content {
        if !look.colour {
            cell.set_fg(Color::Reset);
        }
        if !look.unicode
            && let Some(symbol) = cell.symbol().chars().find(|c| !c.is_ascii())
        {
            cell.set_char(in_ascii(symbol));
        }
    }
}

fn in_ascii(symbol: char) -> char {
    match symbol {
        '─' | '·' | '┄' => '-',
        '│' => '|',
        '╭' | '╮' | '╰' | '╯' => '+',
        '━' | '↔' => '=',
        '→' | '▸' | '►' => '>',
        '◄' => '<',
        '▲' | '↑' => '^',
        '▼' | '↓' => 'v',
        '×' => 'x',
        '█' | '▇' | '┃' | '┏' | '┓' | '┗' | '┛' => '#',
        '…' => '.',
        '♠' => 'S',
        '♥' => 'H',
        '♦' => 'D',
        '♣' => 'C',
        _ => '?',
    }
}
