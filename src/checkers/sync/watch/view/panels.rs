//! The boxes around the source: the processes, the shared variables, the steps and the output.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;
use textwrap::core::display_width;

use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::report::who::Who;
use crate::checkers::sync::watch::scene::Scene;
use crate::checkers::sync::watch::scene::story::{OutputKind, OutputLine, StepRow};
use crate::checkers::sync::watch::scene::tasks::{Activity, TaskRow};
use crate::checkers::sync::watch::scene::variables::{Value, VariableRow};
use crate::support::terminal::stepping;
use crate::support::terminal::theme::{
    AMBER, BLUE, GREEN, PURPLE, RED, footer, holding, panel, window,
};
use crate::support::text::listed;

/// A narrower box has only the numbers of the processes, and no places.
const ROOMY: u16 = 50;
/// More of the schedule would fit no box.
const MOST_UPCOMING: usize = 20;

pub fn colour(task: TaskId) -> Style {
    Style::new().fg([BLUE, PURPLE, GREEN, AMBER][task.0 as usize % 4])
}

pub fn tasks(scene: &Scene, selected: TaskId, area: Rect, buffer: &mut Buffer) {
    let (inside, tasks) = (panel("Processes", area, buffer), &scene.tasks);
    let index = tasks.iter().position(|it| it.id == selected).unwrap_or(0);
    let shown = &tasks[window(tasks.len(), inside.height.into(), index)];
    // What a process waits for matters more than its arguments.
    let has_room = widest(shown.iter().map(|it| it.who.title())) <= usize::from(inside.width) / 3;
    let title = |task: &TaskRow| if has_room { task.who.title() } else { task.who.short_title() };
    let width = widest(shown.iter().map(title)).min(usize::from(inside.width) / 2);
    let row = |task: &TaskRow| {
        let name = Span::styled(fitted(&title(task), width), colour(task.id));
        let mut line = stepping::name(name, task.id == selected);
        let room = usize::from(inside.width).saturating_sub(line.width() + 2);

        let doing = format!("  {}", shortened_to(&doing(task, room), room));
        line.push_span(match task.state {
            Activity::Ready => doing.into(),
            Activity::Waits => doing.fg(RED),
            Activity::Ended => doing.dim(),
        });
        let place = task.places.first().filter(|_| task.is_there);
        with_place(line, &place.map_or(String::new(), ToString::to_string), inside.width)
    };
    Text::from_iter(shown.iter().map(row)).render(inside, buffer);
    count_the_rest(tasks.len() - shown.len(), area, buffer);
}

pub fn variables(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let is_roomy = area.width >= ROOMY;
    let title = if is_roomy { "Semaphores and shared variables" } else { "Shared" };
    let (inside, all) = (panel(title, area, buffer), &scene.variables);
    let mut shown = Vec::from_iter(all.iter().take(inside.height.into()));
    // The latest change is always among them.
    if let Some(highlighted) = all[shown.len()..].iter().find(|it| it.is_highlighted)
        && let Some(last) = shown.last_mut().filter(|it| !it.is_highlighted)
    {
        *last = highlighted;
    }
    let width = widest(shown.iter().map(|it| &it.name)).min(usize::from(inside.width) * 2 / 3);
    let row = |&VariableRow { name, value, holders, is_highlighted, matters }: &&VariableRow| {
        let value = match value {
            Value::Semaphore(value) => format!("[{value}]"),
            Value::Other(value) => value.clone(),
        };
        let room = usize::from(inside.width).saturating_sub(width + value.len() + 2);
        let notes = held_by(holders);
        let note = notes.iter().find(|it| it.len() <= room).unwrap_or(&notes[2]);
        let (name, value) = (fitted(name, width), format!("{value} {note}").trim().to_owned());
        let name = if *matters { name.bold() } else { name.into() };
        let style = if *is_highlighted { holding() } else { Style::new() };
        Line::from(vec![name, " ".into(), Span::styled(value, style)])
    };
    let mut text = Text::from_iter(shown.iter().map(row));
    text.extend(all.is_empty().then(|| "None is used yet.".dim()));
    text.render(inside, buffer);
    count_the_rest(all.len() - shown.len(), area, buffer);
}

pub fn steps(scene: &Scene, ahead: &Schedule, area: Rect, buffer: &mut Buffer) {
    let inside = panel("Steps", area, buffer);
    if !ahead.stretches().is_empty() {
        let ahead =
            shortened_to(&format!("next: {}", upcoming(ahead, &scene.tasks)), inside.width.into());
        footer(format!(" {ahead} ").not_dim().into(), area, buffer);
    }
    let latest = scene.steps.last().map_or(0, |it| it.number);
    let row = |row @ StepRow { number, task, who, step }: &StepRow| {
        let place = step.as_ref().map_or("", |it| &it.place);
        let count = if *number == 0 { String::new() } else { number.to_string() };
        let (count, who, does) = if area.width >= ROOMY {
            (format!("{count:>3} "), format!("{who:<9} "), row.does())
        } else {
            (String::new(), format!("{} ", who.number()), row.short())
        };
        let line = Line::from(vec![count.dim(), Span::styled(who, colour(*task)), does.into()]);
        match with_place(line, if area.width >= ROOMY { place } else { "" }, inside.width) {
            line if *number == 0 => line.dim(),
            line if *number == latest => line.bold(),
            line => line,
        }
    };
    Text::from_iter(last(&scene.steps, inside).iter().map(row)).render(inside, buffer);
}

pub fn output(scene: &Scene, area: Rect, buffer: &mut Buffer) {
    let inside = panel("Output", area, buffer);
    let row = |OutputLine { process, stream, text }: &OutputLine| {
        let text = match stream {
            OutputKind::Stdout => vec![text.clone().into()],
            OutputKind::Stderr => vec!["stderr: ".fg(RED), text.clone().into()],
            OutputKind::Buffer => vec!["buffered: ".fg(AMBER), text.clone().dim()],
        };
        Line::from([vec![format!("{} │ ", process.0).dim()], text].concat())
    };
    let mut text = Text::from_iter(last(&scene.output, inside).iter().map(row));
    text.extend(scene.output.is_empty().then(|| "Nothing is printed yet.".dim()));
    text.render(inside, buffer);
}

/// The schedule as "P0 ×5, P1 ×71".
fn upcoming(schedule: &Schedule, tasks: &[TaskRow]) -> String {
    let burst = |&(choice, count): &(Choice, u32)| {
        let Choice::Step(id) = choice else { return None };
        // A task that is not born yet has no row.
        let who = tasks.iter().find(|it| it.id == id).map(|it| &it.who);
        let letter = if who.is_some_and(Who::is_thread) { 'T' } else { 'P' };
        Some(format!("{letter}{} ×{count}", who.map_or(id.0, Who::number)))
    };
    Vec::from_iter(schedule.stretches().iter().filter_map(burst).take(MOST_UPCOMING)).join(", ")
}

fn last<T>(lines: &[T], room: Rect) -> &[T] {
    &lines[lines.len().saturating_sub(room.height.into())..]
}

fn count_the_rest(count: usize, area: Rect, buffer: &mut Buffer) {
    if count > 0 {
        footer(format!(" and {count} more ").into(), area, buffer);
    }
}

/// At the right edge. If there is no room for all of it, its line's number may do.
fn with_place(mut line: Line<'static>, place: &str, width: u16) -> Line<'static> {
    let room = usize::from(width).saturating_sub(line.width());
    let number = place.rfind(':').map(|at| &place[at..]).filter(|it| !it.ends_with(')'));
    if let Some(place) = [place].into_iter().chain(number).find(|it| display_width(it) < room) {
        line.push_span((" ".repeat(room - display_width(place)) + place).dim());
    }
    line
}

/// The ways to say who holds a lock, from the longest to the shortest.
pub fn held_by(holders: &[Who]) -> [String; 3] {
    if holders.is_empty() {
        return Default::default();
    }
    let names = listed(&Vec::from_iter(holders.iter().map(Who::to_string)));
    let numbers = listed(&Vec::from_iter(holders.iter().map(|it| it.number().to_string())));
    [format!("held by {names}"), format!("held by {numbers}"), format!("by {numbers}")]
}

/// What a task does next or waits for, in the longest form that fits.
pub fn doing(task: &TaskRow, room: usize) -> String {
    let [long, short, _] = held_by(&task.holders).map(|held| {
        if held.is_empty() { task.doing.clone() } else { format!("{}, {held}", task.doing) }
    });
    if display_width(&long) <= room { long } else { short }
}

fn widest(texts: impl Iterator<Item = impl AsRef<str>>) -> usize {
    texts.map(|it| it.as_ref().chars().count()).max().unwrap_or(0)
}

fn fitted(text: &str, width: usize) -> String {
    format!("{:<width$}", shortened_to(text, width))
}

pub fn shortened_to(text: &str, width: usize) -> String {
    if text.chars().count() > width {
        return text.chars().take(width.saturating_sub(1)).chain(['…']).collect();
    }
    text.to_owned()
}
