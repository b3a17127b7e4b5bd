//! The turn's way around the trick game's table: a semaphore before each player, the referee in the
//! middle, and a heavy line as far as the turn has come.

use crate::support::terminal::theme::holding;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::way;
use crate::games::table::Seat;
use crate::games::table::snapshot::Snapshot;
use crate::support::terminal::theme::AMBER;

/// How far a semaphore's brackets reach to either side of its place.
const BRACKET: u16 = 1;

pub fn draw(table: &Snapshot, cloth: Rect, buffer: &mut Buffer) {
    let name = if cloth.width > 30 { "referee " } else { "ref" };
    let style = if way::holder(table) == Some(Seat::REFEREE) { holding() } else { Style::new() };
    let label = |seat: Seat| {
        let name = if seat == Seat::REFEREE { Span::styled(name, style) } else { "".into() };
        Line::from(vec![name, way::semaphore_of(seat, table)])
    };
    let reach = |seat: Seat| BRACKET.max(label(seat).width() as u16 / 2);

    let here = table.position.map_or(0, |at| at.stop);
    for hop in table.stops.windows(2).take(here) {
        let (from, to) = (place(hop[0], cloth), place(hop[1], cloth));
        let mut cells = path(from, to, hop.contains(&Seat::REFEREE), cloth);
        cells.retain(|cell| cell.y != to.y || cell.x.abs_diff(to.x) > reach(hop[1]));
        draw_arrow(from, &cells, buffer);
    }
    for seat in table.processes.iter().map(|process| process.seat) {
        let (label, middle) = (label(seat), place(seat, cloth));
        let width = label.width() as u16;
        let label = label.patch_style(Style::reset());
        buffer.set_line(middle.x - width / 2, middle.y, &label, width);
    }
}

/// Player 0 sits at the top, and play goes clockwise.
fn place(seat: Seat, cloth: Rect) -> Position {
    let middle = Position::new(cloth.x + cloth.width / 2, cloth.y + cloth.height / 2);
    match seat {
        Seat(0) => Position { y: cloth.top(), ..middle },
        Seat(1) => Position { x: cloth.right() - 1, ..middle },
        Seat(2) => Position { y: cloth.bottom() - 1, ..middle },
        Seat(3) => Position { x: cloth.left(), ..middle },
        _ => middle,
    }
}

/// The cells after `from`: straight across the cloth, or along its edge.
fn path(from: Position, to: Position, is_straight: bool, cloth: Rect) -> Vec<Position> {
    let towards = |at: u16, goal: u16| at + u16::from(at < goal) - u16::from(at > goal);
    let goes_sideways_first = is_straight || [cloth.top(), cloth.bottom() - 1].contains(&from.y);
    let next = |&at: &Position| match at {
        _ if at == to => None,
        _ if at.y == to.y || (goes_sideways_first && at.x != to.x) => {
            Some(Position { x: towards(at.x, to.x), ..at })
        }
        _ => Some(Position { y: towards(at.y, to.y), ..at }),
    };
    std::iter::successors(Some(from), next).skip(1).collect()
}

fn draw_arrow(from: Position, cells: &[Position], buffer: &mut Buffer) {
    let mut before = from;
    for &cell in cells {
        let is_tip = cells.last() == Some(&cell);
        let symbol = match buffer[cell].symbol() {
            _ if is_tip && cell.x > before.x => '►',
            _ if is_tip && cell.x < before.x => '◄',
            _ if is_tip && cell.y > before.y => '▼',
            _ if is_tip => '▲',
            "╭" => '┏',
            "╮" => '┓',
            "╯" => '┛',
            "╰" => '┗',
            _ if cell.y == before.y => '━',
            _ => '┃',
        };
        buffer[cell].set_char(symbol).set_style(Style::new().fg(AMBER).bold());
        before = cell;
    }
}
