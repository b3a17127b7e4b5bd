//! The report in a box, which scrolls if it must.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::Widget;

use super::panels::shortened_to;
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::report::text::{self, Section};
use crate::checkers::sync::watch::outcome::Conclusion;
use crate::support::terminal::stepping::Status;
use crate::support::terminal::theme::{AMBER, GREEN, RED, footer, panel};

/// That for which a report's sentences are filled, in a box.
pub const WIDTH: u16 = 84;
/// A box's borders and padding.
const TRIM: u16 = 4;

pub struct Page {
    title: &'static str,
    lines: Vec<PageLine>,
    pub is_final: bool,
    /// The first row that is shown.
    top: usize,
}

#[derive(Default)]
struct PageLine {
    text: String,
    style: Style,
    /// A source line is shortened to fit, and any other is wrapped.
    is_source: bool,
}

impl PageLine {
    fn prose(text: String, style: Style) -> Self {
        Self { text, style, is_source: false }
    }
}

/// The sentence with which a report begins.
pub fn headline(report: &Report) -> String {
    format!("{}: {}", report.label(), report.headline())
}

impl Page {
    pub fn new(outcome: &Conclusion) -> Self {
        let (title, colour) = match outcome.status {
            Status::Bug => ("Report", RED),
            Status::EndedWell => ("The end", GREEN),
            _ => ("The end", AMBER),
        };
        let (headline, mut lines) = (Style::new().fg(colour).bold(), Vec::new());
        if outcome.reports.is_empty() {
            lines.push(PageLine::prose(outcome.message.clone(), headline));
        }
        for report in &outcome.reports {
            lines.extend((!lines.is_empty()).then(Default::default));
            lines.push(PageLine::prose(self::headline(report), headline));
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
        let rows = self.lines.iter().flat_map(|PageLine { text: line, style, is_source }| {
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
fn body(report: &Report) -> Vec<PageLine> {
    let (mut cause, mut notes) = (Vec::new(), Vec::new());
    for (section, text) in text::sections(report) {
        let style = if section == Section::Why { Style::new().bold() } else { Style::new() };
        let label = format!("{}: ", section.name());
        let lines = text.lines().enumerate().map(|(index, line)| {
            let margin = if index == 0 { label.clone() } else { " ".repeat(label.len()) };
            PageLine::prose(margin + line, style)
        });
        if section == Section::Note { &mut notes } else { &mut cause }.extend(lines);
    }
    let source = text::source_lines(report);
    let source = source.lines().map(|it| PageLine {
        text: it.to_owned(),
        is_source: true,
        ..PageLine::default()
    });
    cause.into_iter().chain([PageLine::default()]).chain(source).chain(notes).collect()
}
