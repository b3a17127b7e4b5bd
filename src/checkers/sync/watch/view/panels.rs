//! The boxes round the source: the processes, the shared variables, the steps and the output.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;
use textwrap::core::display_width;

use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::watch::scene::Scene;
use crate::checkers::sync::watch::scene::story::{OutputKind, OutputLine, StepRow};
use crate::checkers::sync::watch::scene::tasks::{Activity, TaskRow};
use crate::checkers::sync::watch::scene::variables::{Value, VariableRow};
use crate::support::terminal::stepping;
use crate::support::terminal::theme::{
    AMBER, BLUE, GREEN, PURPLE, RED, footer, holding, panel, window,
};

/// A narrower box has only the numbers of the processes, and no places.
const ROOMY: u16 = 50;

pub fn colour(task: TaskId) -> Style {
    Style::new().fg([BLUE, PURPLE, GREEN, AMBER][task.0 as usize % 4])
}

pub fn tasks(scene: &Scene, selected: TaskId, area: Rect, buffer: &mut Buffer) {
    let (inside, tasks) = (panel("Processes", area, buffer), &scene.tasks);
    let index = tasks.iter().position(|it| it.id == selected).unwrap_or(0);
    let shown = &tasks[window(tasks.len(), inside.height.into(), index)];
    let width = widest(shown.iter().map(|it| &it.title)).min(usize::from(inside.width) / 2);
    let row = |task: &TaskRow| {
        let name = Span::styled(fitted(&task.title, width), colour(task.id));
        let mut line = stepping::name(name, task.id == selected);
        let room = usize::from(inside.width).saturating_sub(line.width() + 2);
        let fits = display_width(&task.doing) <= room;
        let doing = if fits { task.doing.clone() } else { numbers_only(&task.doing) };
        let doing = format!("  {}", shortened_to(&doing, room));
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
    let row = |&VariableRow { name, value, note, is_highlighted, matters }: &&VariableRow| {
        let value = match value {
            Value::Semaphore(value) => format!("[{value}]"),
            Value::Other(value) => value.clone(),
        };
        let room = usize::from(inside.width).saturating_sub(width + value.len() + 2);
        let notes = [note.clone(), numbers_only(note), numbers_only(note).replace("held ", "")];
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
        let ahead = shortened_to(&format!("ahead: {ahead}"), inside.width.into());
        footer(format!(" {ahead} ").not_dim().into(), area, buffer);
    }
    let latest = scene.steps.last().map_or(0, |it| it.number);
    let row = |StepRow { number, task, who, does, place }: &StepRow| {
        let count = if *number == 0 { String::new() } else { number.to_string() };
        let (count, who, does) = if area.width >= ROOMY {
            (format!("{count:>3} "), format!("{who:<9} "), does.clone())
        } else {
            (String::new(), numbers_only(who) + " ", abridged(does))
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

fn abridged(does: &str) -> String {
    let shorter = [("`", ""), (" on ", " "), (": now ", " → "), ("pthread_", "")];
    shorter.iter().fold(does.to_owned(), |text, (long, short)| text.replace(long, short))
}

fn numbers_only(text: &str) -> String {
    text.replace("process ", "").replace("thread ", "")
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|it| it.chars().count()).max().unwrap_or(0)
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
