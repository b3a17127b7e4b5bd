//! The source around the selected process, with each process's number beside its line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::Widget;

use super::panels::{colour, shortened_to};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::place;
use crate::checkers::sync::symbols::source::whole_file;
use crate::checkers::sync::watch::scene::Scene;
use crate::checkers::sync::watch::scene::story::as_text;
use crate::checkers::sync::watch::scene::tasks::{Activity, TaskRow};
use crate::support::terminal::stepping;
use crate::support::terminal::theme::{AMBER, footer, panel, window};
use crate::support::text::{printable, wrapped};

/// The marks stand in the indentation of their line, and in so many more columns.
const GUTTER: usize = 3;
/// In a narrower box, the gutter is one column and the indentation is halved.
const ROOMY: u16 = 70;
const MOST_MARKS: usize = 4;
/// The listing stays still while the selected line is so far from its edges.
const MARGIN: usize = 2;

#[derive(Default)]
pub struct Sources(HashMap<PathBuf, Option<Source>>);

struct Source {
    lines: Vec<String>,
    /// The first line that was last shown.
    top: usize,
}

impl Sources {
    pub fn draw(&mut self, scene: &Scene, selected: TaskId, area: Rect, buffer: &mut Buffer) {
        let places = scene.tasks.iter().find(|it| it.id == selected).map(|it| &it.places[..]);
        let here = places.and_then(|it| it.first()?.line.as_ref());
        let source = here.and_then(|line| {
            let read = || Some(whole_file(line)?.lines().map(as_text).collect());
            let source = || read().map(|lines| Source { lines, top: 0 });
            self.0.entry(line.file.clone()).or_insert_with(source).as_mut()
        });
        match here.zip(source) {
            Some((here, source)) => source.draw(scene, selected, here, area, buffer),
            None => draw_places(scene, selected, here, area, buffer),
        }
        footer(stepping::LEGEND.into(), area, buffer);
    }
}

impl Source {
    fn draw(
        &mut self,
        scene: &Scene,
        selected: TaskId,
        here: &place::Line,
        area: Rect,
        buffer: &mut Buffer,
    ) {
        let name = printable(Path::new(here.file.file_name().unwrap_or_default()));
        let (inside, count) = (panel(&name, area, buffer), self.lines.len());
        let lines = scene.tasks.iter().filter_map(|it| line_in(&here.file, it));
        self.follow(here.number, lines, inside.height.into());
        let digits = count.to_string().len();
        let row = |(number, text): (u32, &String)| {
            let code = text.trim_start_matches(' ');
            let indent = text.len() - code.len();
            let room = if inside.width >= ROOMY { GUTTER + indent } else { 1 + indent / 2 };
            let tasks = scene.tasks.iter().filter(|it| line_in(&here.file, it) == Some(number));
            let mut line = Line::from(format!("{number:>digits$} ").dim());
            line.extend(marks(tasks.collect(), selected, room));
            let code = shortened_to(code, usize::from(inside.width).saturating_sub(line.width()));
            line.push_span(if number == here.number { code.bold() } else { code.into() });
            line
        };
        let shown = (1..).zip(&self.lines).skip(self.top).take(inside.height.into());
        Text::from_iter(shown.map(row)).render(inside, buffer);
    }

    /// Scrolls, if it must, to the selected line and to those of the others that fit beside it.
    fn follow(&mut self, selected: u32, others: impl Iterator<Item = u32>, rows: usize) {
        let (mut first, mut last) = (selected as usize, selected as usize);
        for other in others.map(|it| it as usize) {
            if last.max(other) - first.min(other) + 2 * MARGIN < rows {
                (first, last) = (first.min(other), last.max(other));
            }
        }
        if first <= self.top + MARGIN || last + MARGIN > self.top + rows {
            let middle = (first + last).saturating_sub(1) / 2;
            self.top = window(self.lines.len(), rows, middle).start;
        }
        self.top = self.top.min(self.lines.len().saturating_sub(rows));
    }
}

fn line_in(file: &Path, task: &TaskRow) -> Option<u32> {
    let line = task.places.first().filter(|_| task.is_there)?.line.as_ref()?;
    (line.file == file).then_some(line.number)
}

/// They take `room` columns at least. Of too many, the selected one comes first.
fn marks(mut tasks: Vec<&TaskRow>, selected: TaskId, room: usize) -> Line<'static> {
    let mark = |task: &&TaskRow| {
        stepping::mark(
            task.who.number(),
            colour(task.id),
            task.state == Activity::Waits,
            task.id == selected,
        )
    };
    let mut more = String::new();
    if tasks.len() > MOST_MARKS {
        tasks.sort_by_key(|it| it.id != selected);
        more = format!("+{}", tasks.drain(1..).count());
    }
    let mut line = Line::from_iter(tasks.iter().map(mark).chain([more.bold()]));
    line.push_span(" ".repeat(room.saturating_sub(line.width()).max(1)));
    line
}

/// With no source: the selected process's place and its callers, and what would give more.
fn draw_places(
    scene: &Scene,
    selected: TaskId,
    here: Option<&place::Line>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let inside = panel("No source", area, buffer);
    let hint = match here {
        Some(line) => {
            format!("Cannot read {}. Put it back, or build again.", printable(&line.file))
        }
        None if scene.has_lines => "This code was not built with -g.".to_owned(),
        None => "Build it with -g to see its source and its variables' names.".to_owned(),
    };
    let hint = wrapped(&hint, inside.width.into()).into_iter().map(|it| Line::from(it.fg(AMBER)));
    let mut text = Text::from_iter(hint.chain([Line::default()]));
    for task in scene.tasks.iter().filter(|it| it.id == selected) {
        for (depth, place) in task.places.iter().enumerate() {
            let mut line = Line::default();
            if depth == 0 {
                let is_here = |it: &&TaskRow| it.is_there && it.places.first() == Some(place);
                let tasks = scene.tasks.iter().filter(is_here).collect();
                line.extend(marks(tasks, selected, GUTTER));
                line.push_span(place.to_string().bold());
            } else {
                line.push_span(format!("{:1$}called from {place}", "", GUTTER));
            }
            text.push_line(line);
        }
    }
    text.render(inside, buffer);
}
