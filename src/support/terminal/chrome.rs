//! What surrounds every full screen: the title and status above, and the keys below.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

pub fn fits(area: Rect) -> bool {
    area.width >= 80 && area.height >= 24
}

pub struct Chrome<'a> {
    pub title: String,
    pub status: Span<'a>,
    /// Each key, and what it does.
    pub keys: &'a [(&'a str, &'a str)],
}

impl Chrome<'_> {
    /// Returns the room in between, or `None` if the terminal is too small.
    pub fn draw(self, area: Rect, buffer: &mut Buffer) -> Option<Rect> {
        if !fits(area) {
            let notice = "The terminal is too small: enlarge it to 80 x 24, or press q.";
            Paragraph::new(notice).wrap(Wrap { trim: true }).render(area, buffer);
            return None;
        }
        let [top, inside, bottom] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(area);
        let status = Line::from(vec![" ".into(), self.status, " ".into()]);
        let [left, right] = Layout::horizontal([Fill(1), Length(status.width() as u16)]).areas(top);
        Line::from(format!(" {}", self.title)).bold().render(left, buffer);
        status.render(right, buffer);
        let keys = self
            .keys
            .iter()
            .flat_map(|(key, action)| [format!(" {key}").bold(), format!(" {action} ").into()]);
        Line::from_iter(keys).render(bottom, buffer);
        Some(inside)
    }
}
