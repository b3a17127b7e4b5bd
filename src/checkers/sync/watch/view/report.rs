//! The report in a box, which scrolls if it must.

use anstream::adapter::strip_str;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::Widget;

use super::panels::shortened_to;
use crate::checkers::sync::watch::outcome::Conclusion;
use crate::support::terminal::stepping::Status;
use crate::support::terminal::theme::{AMBER, GREEN, RED, footer, panel};

/// That for which a report's sentences are filled, in a box.
pub const WIDTH: u16 = 84;
/// A box's borders and padding.
const TRIM: u16 = 4;

pub struct Page {
    title: &'static str,
    lines: Vec<(String, Style)>,
    pub is_final: bool,
    /// The first row that is shown.
    top: usize,
}

/// The sentence with which a report begins.
pub fn headline(report: &str) -> String {
    let report = strip_str(report).to_string();
    let lines = report.lines().map(str::trim).take_while(|it| !ends_headline(it));
    Vec::from_iter(lines).join(" ")
}

fn ends_headline(line: &str) -> bool {
    line.is_empty() || line.starts_with(['-', '|', '='])
}

impl Page {
    pub fn new(outcome: &Conclusion) -> Self {
        let (title, colour) = match outcome.status {
            Status::Fault => ("Report", RED),
            Status::EndedWell => ("The end", GREEN),
            _ => ("The end", AMBER),
        };
        let (headline, mut lines) = (Style::new().fg(colour).bold(), Vec::new());
        for report in strip_str(&outcome.text).to_string().split_terminator("\n\n") {
            lines.extend((!lines.is_empty()).then(Default::default));
            lines.push((self::headline(report), headline));
            lines.extend(body(report));
        }
        Self { title, lines, is_final: outcome.is_final, top: 0 }
    }

    pub fn scroll(&mut self, by: isize) {
        self.top = self.top.saturating_add_signed(by);
    }

    /// With its box.
    pub fn height(&self, width: u16) -> u16 {
        self.rows(width).len().min(u8::MAX.into()) as u16 + 2
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer) {
        let (inside, rows) = (panel(self.title, area, buffer), self.rows(area.width));
        let hidden = rows.len().saturating_sub(inside.height.into());
        self.top = self.top.min(hidden);
        Text::from_iter(rows.into_iter().skip(self.top)).render(inside, buffer);
        if self.top < hidden {
            footer(format!(" ↓ {} more ", hidden - self.top).not_dim().bold().into(), area, buffer);
        }
    }

    fn rows(&self, width: u16) -> Vec<Line<'static>> {
        let width = usize::from(width.saturating_sub(TRIM));
        let options = textwrap::Options::new(width)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .subsequent_indent("  ");
        let rows = self.lines.iter().flat_map(|(line, style)| {
            let is_source =
                line.trim_start_matches(|it| matches!(it, ' ' | '0'..='9')).starts_with('|');
            let rows = match is_source {
                true => vec![shortened_to(line, width).into()],
                false => textwrap::wrap(line, &options),
            };
            rows.into_iter().map(|it| Line::styled(it.into_owned(), *style))
        });
        rows.collect()
    }
}

/// What follows the headline. The screen shows the places already, so the cause comes first.
fn body(report: &str) -> Vec<(String, Style)> {
    let (mut cause, mut places, mut margin) = (Vec::new(), Vec::new(), 0);
    let (mut is_cause, mut style) = (false, Style::new());
    for line in report.lines().skip_while(|it| !ends_headline(it.trim())) {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if let Some(label) = line[indent..].strip_prefix("= ") {
            is_cause |= ["why:", "steps:", "help:"].iter().any(|it| label.starts_with(it));
            style = if label.starts_with("why:") { Style::new().bold() } else { Style::new() };
            margin = indent + "= ".len();
        }
        let part = if is_cause { &mut cause } else { &mut places };
        part.push((line.get(margin..).unwrap_or(line).to_owned(), style));
    }
    places.retain(|it| it.0.trim() != "|");
    cause.extend((!cause.is_empty() && !places.is_empty()).then(Default::default));
    [cause, places].concat()
}
