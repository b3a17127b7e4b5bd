//! The processes behind the game, as read from the running table, and their faults.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use crate::games::table::snapshot::{Process, Snapshot, State};
use crate::games::table::{Fault, Operation, Seat};
use crate::support::terminal::stepping;
use crate::support::terminal::theme::{AMBER, RED, TALL, WIDE, footer, holding, panel, window};
use crate::support::text::counted;

/// The box's two borders. The column heads stand in the upper one.
const TRIM: u16 = 2;

pub struct Machinery<'a> {
    pub table: &'a Snapshot,
    pub selected: Seat,
    pub faults: &'a VecDeque<Fault>,
    pub has_list: bool,
    /// What a player does between its wait and its post.
    pub write: &'static str,
}

pub fn height(table: &Snapshot, screen: Rect) -> u16 {
    let rows = (table.processes.len() as u16).max(5);
    (rows + TRIM).min((screen.height / 4).max(5 + TRIM))
}

pub fn draw(machinery: &Machinery<'_>, area: Rect, buffer: &mut Buffer) {
    let is_wide = area.width >= WIDE;
    let columns = [Length(if is_wide { 88 } else { 51 }), Fill(1)];
    let [processes, faults] = Layout::horizontal(columns).areas(area);
    draw_processes(machinery, is_wide, processes, buffer);
    draw_faults(machinery, faults, buffer);
}

fn draw_processes(machinery: &Machinery<'_>, is_wide: bool, area: Rect, buffer: &mut Buffer) {
    let (table, players) = (machinery.table, machinery.table.players());
    let selected = players.iter().position(|player| player.seat == machinery.selected).unwrap_or(0);
    let shown = window(players.len(), area.height.saturating_sub(TRIM + 1).into(), selected);
    let mut note = match shown.len() {
        count if count < players.len() => format!(" {count} of {} players ", players.len()),
        _ if is_wide => format!(" They share the segment {} (unlinked) ", table.segment),
        _ => String::new(),
    };
    if !machinery.has_list {
        note += &format!(" Lists need {WIDE} x {TALL} ");
    }
    let rows = table.processes[..1].iter().chain(&players[shown]);
    let rows = rows.map(|process| row(machinery, process, is_wide));
    let title = format!("Processes ────── pid ─ sem{}", if is_wide { " ─ turns" } else { "" });
    Paragraph::new(Vec::from_iter(rows)).render(panel(&title, area, buffer), buffer);
    footer(note.into(), area, buffer);
}

fn row(machinery: &Machinery<'_>, process: &Process, is_wide: bool) -> Line<'static> {
    let Process { seat, pid, semaphore, turns, .. } = *process;
    let pid = pid.map_or("-".to_owned(), |pid| pid.to_string());
    let mut line = selected_name(seat, seat == machinery.selected);
    let value = format!(" {semaphore} ");
    let value = if semaphore > 0 { Span::styled(value, holding()) } else { value.into() };
    line.extend([format!("{pid:>7}   ").into(), value, "  ".into()]);
    let (state, meaning) = describe(process, machinery);
    if is_wide {
        let turns = if turns < 100_000 { turns.to_string() } else { format!("{}k", turns / 1000) };
        let meaning = format!("{:1$}{meaning}", "", 18 - state.width());
        line.extend([format!("{turns:>6}  ").into(), state, meaning.dim()]);
    } else {
        line.push_span(state);
    }
    line
}

/// A process's name in a column, with a pointer if it is the selected one.
pub fn selected_name(seat: Seat, is_selected: bool) -> Line<'static> {
    stepping::name(format!("{seat:<11}").into(), is_selected)
}

/// A process's state, and what that means.
fn describe(process: &Process, machinery: &Machinery<'_>) -> (Span<'static>, String) {
    let next = machinery.table.position.filter(|at| at.seat == process.seat).map(|at| at.next);
    let stopped = "stopped".fg(RED).bold();
    let (state, meaning) = match process.state {
        State::HoldsTurn => {
            let next = match next {
                Some(Operation::Post(to)) => format!("next: sem_post for {to}"),
                _ if process.seat == Seat::REFEREE => "next: plans what follows".to_owned(),
                _ => format!("next: {}", machinery.write),
            };
            return ("holds the turn".fg(AMBER).bold(), next);
        }
        State::Posted => ("has been posted".fg(AMBER), "next: its sem_wait returns"),
        State::Waits => ("waits".into(), "until its semaphore is posted"),
        State::Stopped if process.semaphore > 0 => (stopped, "posted, but cannot wake"),
        State::Stopped if next.is_some() => (stopped, "while it holds the turn"),
        State::Stopped => (stopped, "unnoticed until its turn"),
        State::Restarting => ("being restarted".fg(RED), "gets a new process"),
    };
    (state, meaning.to_owned())
}

fn draw_faults(machinery: &Machinery<'_>, area: Rect, buffer: &mut Buffer) {
    let (title, lines): (String, Vec<Line<'_>>) = if machinery.faults.is_empty() {
        let hint =
            "None yet. Select a player, kill (k) or stop (s) it, and see what the referee does.";
        ("Faults".to_owned(), vec![hint.dim().into()])
    } else {
        let lines = machinery.faults.iter().enumerate().map(|(age, fault)| {
            let seat = fault.player.map_or(Seat::REFEREE, |(seat, _)| seat);
            let line = Line::from(format!("{seat} {}", fault.cause));
            if age == 0 { line.fg(RED) } else { line.dim() }
        });
        (format!("Faults: {}", counted(machinery.table.restarts, "restart")), lines.collect())
    };
    Paragraph::new(lines).wrap(Wrap { trim: true }).render(panel(&title, area, buffer), buffer);
}
