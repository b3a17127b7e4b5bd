//! The small boxes of a lesson's screen: the cards on the table, the semaphores and the processes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::colours::of_team;
use super::machinery::selected_name;
use super::{cards, listing, way};
use crate::games::lessons::{Operation, Process, Round, State};
use crate::games::table::Seat;
use crate::games::trick::rules::MINOR_ROUNDS;
use crate::games::trick::team::Player;
use crate::support::terminal::theme::{RED, footer, panel};

pub fn table_title(round: &Round) -> String {
    let minor = round.record.plays.len().div_ceil(4).max(1);
    format!("Minor round {minor}/{MINOR_ROUNDS}")
}

pub fn whose_turn(round: &Round) -> String {
    round.record.whose_turn().map_or(String::new(), |in_turn| format!(" player-{in_turn}'s turn "))
}

pub fn draw_cards(round: &Round, area: Rect, buffer: &mut Buffer) {
    let plays = round.record.on_the_table();
    let place = |place: usize| match plays.get(place) {
        Some(&play) => {
            let name = Span::styled(format!("player-{}", play.player), of_team(play.player.team()));
            Line::from(vec![format!("{} ", place + 1).dim(), cards::played(play), " ".into(), name])
        }
        None => format!("{}  -", place + 1).dim().into(),
    };
    Text::from_iter((0..4).map(place)).render(panel(&table_title(round), area, buffer), buffer);
    footer(whose_turn(round).not_dim().into(), area, buffer);
}

pub fn draw_semaphores(round: &Round, area: Rect, buffer: &mut Buffer) {
    let name = if area.width >= listing::WIDTH { "player-" } else { "" };
    let line = |(sem, value)| {
        let holder = round.holder(sem).map(|holder| format!(" held by {name}{holder}"));
        let holder = holder.unwrap_or_default();
        Line::from(vec![format!("{sem:<9}").into(), way::semaphore(value), holder.into()])
    };
    let mut text = Text::from_iter(round.semaphores().map(line));
    if text.lines.is_empty() {
        text.push_line("There are none.".dim());
    }
    text.render(panel("Semaphores", area, buffer), buffer);
}

pub fn draw_processes(round: &Round, selected: Player, area: Rect, buffer: &mut Buffer) {
    let row = |player: Player| {
        let Process { pid, state, .. } = round.process(player);
        let mut line = selected_name(Seat(player.index() as u16), player == selected);
        let flag = if round.says_asleep(player) { " (flag up)" } else { "" };
        line.extend([format!("{:>7}  ", pid.as_raw()).into(), describe(state), flag.into()]);
        line
    };
    let inside = panel("Processes ────── pid", area, buffer);
    Text::from_iter(Player::ALL.map(row)).render(inside, buffer);
}

fn describe(state: State) -> Span<'static> {
    let next = match state {
        State::Asleep(sem) => return format!("asleep on {sem}").fg(RED),
        State::Done | State::HeldBefore(Operation::Exit) => return "has left".dim(),
        State::HeldBefore(Operation::Wait(sem)) => format!("wait on {sem}"),
        State::HeldBefore(Operation::Post(sem)) => format!("post {sem}"),
        State::HeldBefore(Operation::Look) => "look at the table".to_owned(),
        State::HeldBefore(Operation::WriteCard) => "write a card".to_owned(),
        State::HeldBefore(Operation::SayAsleep(true)) => "raise its flag".to_owned(),
        State::HeldBefore(Operation::SayAsleep(false)) => "lower its flag".to_owned(),
        State::HeldBefore(Operation::SeeIfAsleep(other)) => format!("read player-{other}'s flag"),
    };
    format!("next: {next}").into()
}
