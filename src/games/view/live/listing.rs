//! Draws a lesson's source, with each process's number beside the line that it has come to.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::colours::of_team;
use crate::games::lessons::{Process, Round, State};
use crate::games::trick::team::Player;
use crate::support::terminal::stepping;
use crate::support::terminal::theme::{footer, panel, window};

pub const WIDTH: u16 = 54;
/// A line with a step on it is indented by so much, and the marks take that room too.
const STEP_INDENT: usize = 8;
const MARKS_WIDTH: usize = 12;

pub fn height(round: &Round) -> u16 {
    round.lesson.code().count() as u16 + 2
}

pub fn draw(round: &Round, selected: Player, area: Rect, buffer: &mut Buffer) {
    let inside = panel(&round.lesson.file_name(), area, buffer);
    footer(stepping::LEGEND.into(), area, buffer);
    let processes = Player::ALL.map(|player| round.process(player));
    let selected_line = processes[selected.index()].line;
    let line = |&(number, code): &(u32, &'static str)| {
        let mut line = Line::from(format!("{number:>2} ").dim());
        let code = if processes.iter().any(|it| it.line == number) {
            for process in processes {
                let mark =
                    if process.line == number { mark(process, selected) } else { "  ".into() };
                line.extend([mark, " ".into()]);
            }
            code.get(STEP_INDENT..).unwrap_or(code)
        } else {
            line.push_span(" ".repeat(MARKS_WIDTH - STEP_INDENT));
            code
        };
        line.push_span(if number == selected_line { code.bold() } else { code.into() });
        line
    };
    let code: Vec<_> = round.lesson.code().collect();
    // What does not fit is cut so that the middle of the loop stays.
    let shown = window(code.len(), inside.height.into(), code.len() / 2);
    Text::from_iter(code[shown].iter().map(line)).render(inside, buffer);
}

fn mark(Process { player, state, .. }: Process, selected: Player) -> Span<'static> {
    let is_asleep = matches!(state, State::Asleep(_));
    stepping::mark(player, of_team(player.team()), is_asleep, player == selected)
}
