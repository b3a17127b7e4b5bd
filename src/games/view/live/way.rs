//! The turn's way from process to process, in a line. A semaphore's value stands in brackets.

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use crate::games::table::snapshot::Snapshot;
use crate::games::table::{Operation, Seat};
use crate::support::terminal::theme::{AMBER, holding};

/// `[0]`, or a highlighted `[1]`.
pub fn semaphore(value: i32) -> Span<'static> {
    let style = if value > 0 { holding() } else { Style::new() };
    Span::styled(format!("[{value}]"), style)
}

pub fn semaphore_of(seat: Seat, table: &Snapshot) -> Span<'static> {
    semaphore(table.process(seat).map_or(0, |process| process.semaphore))
}

/// The process that is between its wait and its post.
pub fn holder(table: &Snapshot) -> Option<Seat> {
    table.position.filter(|at| at.next != Operation::Wait).map(|at| at.seat)
}

/// The stop that the turn came from, the one that it is at, and as many more as fit in `width`.
pub fn line(table: &Snapshot, width: usize) -> Line<'static> {
    let here = table.position.map_or(0, |at| at.stop);
    let (mut line, first) = (Line::from("The turn: "), here.saturating_sub(1));
    for (stop, &seat) in table.stops.iter().enumerate().skip(first) {
        let arrow = match stop {
            _ if stop == first => "".into(),
            _ if stop == here => " ━► ".fg(AMBER).bold(),
            _ => " ─► ".dim(),
        };
        let (name, semaphore) = if stop == here {
            let style = if holder(table).is_some() { holding() } else { Style::new().bold() };
            (Span::styled(seat.to_string(), style), semaphore_of(seat, table))
        } else {
            (seat.to_string().dim(), "".into())
        };
        let gap = if stop == here { " " } else { "" };
        let spans = [arrow, name, gap.into(), semaphore];
        if line.width() + spans.iter().map(Span::width).sum::<usize>() + 2 > width {
            line.push_span(" …".dim());
            break;
        }
        line.extend(spans);
    }
    line
}
