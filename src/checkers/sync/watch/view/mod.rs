//! The whole screen: what is laid out, the source, the panels, and at the end the report.

mod listing;
mod panels;
mod report;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::Widget;

use super::outcome::Conclusion;
use super::scene::Scene;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::schedule::Schedule;
use crate::support::terminal::chrome::Chrome;
use crate::support::terminal::stepping::{self, Status};
use crate::support::terminal::theme::{AMBER, RED};
use crate::support::text::wrapped;
use listing::Sources;
use report::Page;
pub use report::headline;

const KEYS: [(&str, &str); 7] = [
    ("↑↓ 0-9", "select"),
    ("Enter", "step"),
    ("Backspace", "back"),
    ("n", "skip"),
    ("Space", "play"),
    ("+-", "speed"),
    ("q", "quit"),
];
/// The last is only for a run that is not over.
const KEYS_AT_A_REPORT: [(&str, &str); 5] =
    [("↑↓", "scroll"), ("Backspace", "back"), ("r", "restart"), ("q", "quit"), ("c", "go on")];
/// A box's two borders.
const TRIM: u16 = 2;

pub struct View {
    title: String,
    /// What the check has found.
    found: String,
    pub status: Status,
    pub guidance: Guidance,
    /// The start of what is left of the schedule.
    pub ahead: Schedule,
    /// Why the program has not repeated, most likely.
    pub other_run: Option<&'static str>,
    /// It stays until the next key.
    pub notice: Option<Notice>,
    pub scene: Scene,
    pub selected: TaskId,
    pub outcome: Option<Page>,
    sources: Sources,
}

/// Where Enter leads.
#[derive(Clone, Copy)]
pub enum Guidance {
    ToBug(Kind),
    /// On the schedule, after its race.
    Past,
    /// On the schedule of `--seed` or `--order`.
    Given,
    Left,
    None,
}

#[derive(Clone, Copy)]
pub enum Notice {
    /// The selected task cannot take a step.
    Refused,
    /// Nobody can, until one of several waiters is woken.
    Wake,
    AtTheStart,
    OtherValues,
}

impl View {
    pub fn new(title: String, found: String) -> Self {
        let (ahead, other_run, notice, scene, outcome, sources) = Default::default();
        let (status, guidance, selected) = (Status::Paused, Guidance::None, TaskId(0));
        Self {
            title,
            found,
            status,
            guidance,
            ahead,
            other_run,
            notice,
            scene,
            selected,
            outcome,
            sources,
        }
    }

    pub fn show(&mut self, outcome: Conclusion) {
        (self.status, self.outcome) = (outcome.status, Some(Page::new(&outcome)));
    }

    pub fn scroll(&mut self, by: isize) {
        self.outcome.iter_mut().for_each(|page| page.scroll(by));
    }

    pub fn draw(&mut self, screen: Rect, buffer: &mut Buffer) {
        let keys: &[_] = match &self.outcome {
            Some(page) if page.is_final => &KEYS_AT_A_REPORT[..4],
            Some(_) => &KEYS_AT_A_REPORT,
            None => &KEYS,
        };
        let chrome = Chrome { title: self.title.clone(), status: self.status.into(), keys };
        let Some(area) = chrome.draw(screen, buffer) else { return };
        let is_large = stepping::is_large(screen);
        let has_heading = self.outcome.is_none() || self.other_run.is_some();
        let rows = [Length(if has_heading { 2 } else { 0 }), Fill(1)];
        let [heading, area] = Layout::vertical(rows).areas(area);
        self.heading(usize::from(area.width) - 2).render(heading, buffer);
        match self.outcome.as_ref().map(|it| it.height(area.width)) {
            None if is_large => self.draw_large(area, buffer),
            None => self.draw_small(area, buffer),
            Some(height) => self.draw_with_report(height, is_large, area, buffer),
        }
    }

    fn draw_with_report(&mut self, height: u16, is_large: bool, area: Rect, buffer: &mut Buffer) {
        let is_short = height < area.height / 4;
        let (rest, report) = if is_short {
            Layout::vertical([Fill(1), Length(height)]).areas(area).into()
        } else if is_large {
            Layout::horizontal([Fill(1), Length(report::WIDTH)]).areas(area).into()
        } else {
            Layout::vertical([Length(self.tasks_height(4)), Fill(1)]).areas(area).into()
        };
        match (is_short, is_large) {
            (true, true) => self.draw_large(rest, buffer),
            (true, false) => self.draw_small(rest, buffer),
            (false, true) => self.draw_column(rest, buffer),
            (false, false) => panels::tasks(&self.scene, self.selected, rest, buffer),
        }
        self.outcome.iter_mut().for_each(|page| page.draw(report, buffer));
    }

    fn draw_small(&mut self, area: Rect, buffer: &mut Buffer) {
        let output = if self.scene.output.is_empty() { 0 } else { 2 + TRIM };
        let rows = [Fill(1), Length(self.tasks_height(4)), Length(output), Length(1)];
        let [top, tasks, output, caption] = Layout::vertical(rows).areas(area);
        let columns = Layout::horizontal([Fill(2), Fill(1)]);
        let ([source, side], [output, corner]) = (columns.areas(top), columns.areas(output));
        // Output leaves the source's side too low for two boxes.
        let [variables, steps] = if self.scene.output.is_empty() {
            let most = side.height.saturating_sub(2 + TRIM);
            Layout::vertical([Length(self.variables_height(most)), Fill(1)]).areas(side)
        } else {
            [side, corner]
        };
        self.sources.draw(&self.scene, self.selected, source, buffer);
        panels::variables(&self.scene, variables, buffer);
        panels::steps(&self.scene, &self.ahead, steps, buffer);
        panels::tasks(&self.scene, self.selected, tasks, buffer);
        panels::output(&self.scene, output, buffer);
        self.caption().render(caption, buffer);
    }

    fn draw_large(&mut self, area: Rect, buffer: &mut Buffer) {
        let [area, caption] = Layout::vertical([Fill(1), Length(1)]).areas(area);
        let [left, right] = Layout::horizontal([Fill(8), Fill(7)]).areas(area);
        let [source, tasks] = Layout::vertical([Fill(1), Length(self.tasks_height(8))]).areas(left);
        let output = (self.scene.output.len() as u16).clamp(1, right.height / 5) + TRIM;
        let rows = [Length(self.variables_height(right.height / 3 + 1)), Fill(1), Length(output)];
        let [variables, steps, output] = Layout::vertical(rows).areas(right);
        self.sources.draw(&self.scene, self.selected, source, buffer);
        panels::tasks(&self.scene, self.selected, tasks, buffer);
        panels::variables(&self.scene, variables, buffer);
        panels::steps(&self.scene, &self.ahead, steps, buffer);
        panels::output(&self.scene, output, buffer);
        self.caption().render(caption, buffer);
    }

    /// Beside a report.
    fn draw_column(&mut self, area: Rect, buffer: &mut Buffer) {
        let output = if self.scene.output.is_empty() { 0 } else { 4 + TRIM };
        let rows = [self.tasks_height(6), self.variables_height(8), output].map(Length);
        let [source, tasks, variables, output] =
            Layout::vertical([Fill(1), rows[0], rows[1], rows[2]]).areas(area);
        self.sources.draw(&self.scene, self.selected, source, buffer);
        panels::tasks(&self.scene, self.selected, tasks, buffer);
        panels::variables(&self.scene, variables, buffer);
        panels::output(&self.scene, output, buffer);
    }

    fn tasks_height(&self, most_rows: usize) -> u16 {
        self.scene.tasks.len().min(most_rows) as u16 + TRIM
    }

    fn variables_height(&self, most: u16) -> u16 {
        (self.scene.variables.len().min(most.into()).max(1) as u16 + TRIM).min(most)
    }

    fn heading(&self, width: usize) -> Text<'static> {
        if let Some(reason) = self.other_run {
            let text = format!(
                "The program did not repeat, so this is another run. Most likely {reason}."
            );
            return Text::from_iter(wrapped(&text, width).iter().map(|it| format!(" {it}")))
                .fg(RED)
                .bold();
        }
        let challenge = match self.guidance {
            Guidance::ToBug(kind) => &format!(
                "Enter follows the schedule to the {}. Select another to leave it.",
                kind.name().replace('-', " ")
            ),
            Guidance::Past => "The race has happened. Go on to see what comes of it.",
            Guidance::Given => {
                "Enter follows the schedule that you gave. Select another to leave it."
            }
            Guidance::Left => "You have left the schedule, and choose alone. Backspace leads back.",
            Guidance::None => "You are the scheduler. Can you find a schedule that breaks it?",
        };
        stepping::challenge(&panels::shortened_to(&self.found, width), challenge)
    }

    /// Why a key did nothing, or what has just happened.
    fn caption(&self) -> Line<'static> {
        let selected = self.scene.tasks.iter().find(|it| it.id == self.selected);
        match (self.notice, selected, self.scene.steps.last().filter(|it| it.number > 0)) {
            (Some(Notice::Refused), Some(task), _) => format!(
                " {} {}. Select another.",
                task.who.title(),
                panels::doing(task, usize::MAX)
            )
            .fg(RED)
            .into(),
            (Some(Notice::Wake), ..) => {
                " One of several waiters is to be woken first. Select one of them.".fg(RED).into()
            }
            (Some(Notice::AtTheStart), ..) => " This is the start.".fg(RED).into(),
            (Some(Notice::OtherValues), ..) => {
                " Run again, it took the same steps with other values or output, such as pids."
                    .fg(AMBER)
                    .into()
            }
            (.., Some(last)) => {
                let latest = self.scene.steps.iter().filter(|it| it.number == last.number);
                let (mut text, mut who) = (format!(" Step {}", last.number), None);
                for step in latest {
                    text += if who.is_none() { ", " } else { "; " };
                    if who.replace(&step.who) != Some(&step.who) {
                        text += &format!("{}: ", step.who);
                    }
                    text += &step.does();
                }
                text.bold().into()
            }
            _ => stepping::FIRST_CAPTION.into(),
        }
    }
}
