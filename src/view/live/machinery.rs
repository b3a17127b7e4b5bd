//! The processes behind the game, as read from the running table, and their faults.

use std::collections::VecDeque;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::theme::{AMBER, GREEN, RED, footer, panel, window};
use crate::table::snapshot::{Process, Snapshot, State};
use crate::table::{Fault, Seat};
use crate::text::counted;

/// The box's two borders and the column heads.
const TRIM: u16 = 3;

pub struct Machinery<'a> {
    pub table: &'a Snapshot,
    pub picked: Seat,
    pub faults: &'a VecDeque<Fault>,
}

pub fn height(table: &Snapshot, screen: Rect) -> u16 {
    let rows = (table.processes.len() as u16).max(5);
    (rows + TRIM).min(screen.height / 3)
}

pub fn draw(machinery: &Machinery<'_>, area: Rect, buffer: &mut Buffer) {
    let is_wide = area.width >= 120;
    let columns = [Length(if is_wide { 84 } else { 53 }), Fill(1)];
    let [processes, faults] = Layout::horizontal(columns).areas(area);
    draw_processes(machinery, is_wide, processes, buffer);
    draw_faults(machinery, faults, buffer);
}

fn draw_processes(machinery: &Machinery<'_>, is_wide: bool, area: Rect, buffer: &mut Buffer) {
    let (table, players) = (machinery.table, machinery.table.players());
    let picked = players.iter().position(|player| player.seat == machinery.picked).unwrap_or(0);
    let shown = window(players.len(), area.height.saturating_sub(TRIM + 1).into(), picked);
    let title = match shown.len() {
        count if count < players.len() => {
            format!("Processes: {count} of {} players", players.len())
        }
        _ if is_wide => format!("Processes sharing {}", table.segment),
        _ => "Processes".to_owned(),
    };
    let heads = "  process         pid  sem  turns  state".dim().into();
    let rows = table.processes[..1].iter().chain(&players[shown]);
    let rows = rows.map(|process| row(machinery, process, is_wide));
    Paragraph::new(Vec::from_iter([heads].into_iter().chain(rows)))
        .render(panel(&title, area, buffer), buffer);
    footer(trail(table), area, buffer);
}

fn row(machinery: &Machinery<'_>, process: &Process, is_wide: bool) -> Line<'static> {
    let Process { seat, pid, semaphore, state, turns } = *process;
    let pid = pid.map_or("-".to_owned(), |pid| pid.to_string());
    let turns = if turns < 100_000 { turns.to_string() } else { format!("{}k", turns / 1000) };
    let (pointer, name) = match format!("{seat:<11}") {
        name if seat == machinery.picked => ("▸ ", name.reversed()),
        name => ("  ", name.into()),
    };
    let just_played = machinery.table.trail.contains(&seat);
    let holds_turn = "holds the turn".fg(GREEN).bold();
    let (state, meaning): (Span<'_>, &str) = match state {
        State::HoldsTurn if seat == Seat::REFEREE => (holds_turn, "checks, then sends it on"),
        State::HoldsTurn => (holds_turn, "only it may touch the board"),
        State::Waits if just_played => ("waits (played)".fg(GREEN), "has just handed the turn on"),
        State::Waits => ("waits".into(), "until its semaphore is posted"),
        State::Stopped if semaphore > 0 => ("stopped".fg(RED).bold(), "posted, but cannot wake"),
        State::Stopped => ("stopped".fg(RED).bold(), "unnoticed until its turn"),
        State::Reseating => ("being reseated".fg(AMBER).bold(), "gets a new process"),
    };
    let meaning =
        if is_wide { format!("{:1$}{meaning}", "", 16 - state.width()) } else { String::new() };
    let figures = format!(" {pid:>7} {semaphore:>4} {turns:>6}  ");
    Line::from(vec![pointer.into(), name, figures.into(), state, meaning.dim()])
}

/// Where the turn has just been: "referee → player-2 → referee".
fn trail(table: &Snapshot) -> Line<'static> {
    let mut seats = [&[Seat::REFEREE], &table.trail[..], &[table.turn_holder]].concat();
    seats.dedup();
    if seats.len() == 1 {
        return Line::default();
    }
    let latest = &seats[seats.len().saturating_sub(4)..];
    let names: Vec<String> = latest.iter().map(Seat::to_string).collect();
    Line::from(format!(" {} ", names.join(" → ")).not_dim())
}

fn draw_faults(machinery: &Machinery<'_>, area: Rect, buffer: &mut Buffer) {
    let (title, lines): (String, Vec<Line<'_>>) = if machinery.faults.is_empty() {
        let hint =
            "None yet. Pick a player, then kill (k) or stop (s) its process: the game will go on.";
        ("Faults".to_owned(), vec![hint.dim().into()])
    } else {
        let lines = machinery.faults.iter().enumerate().map(|(age, fault)| {
            let seat = fault.player.map_or(Seat::REFEREE, |(seat, _)| seat);
            let line = Line::from(format!("{seat} {}", fault.cause));
            if age == 0 { line.fg(RED) } else { line.dim() }
        });
        (format!("Faults: {}", counted(machinery.table.reseats, "reseat")), lines.collect())
    };
    Paragraph::new(lines).wrap(Wrap { trim: true }).render(panel(&title, area, buffer), buffer);
}
