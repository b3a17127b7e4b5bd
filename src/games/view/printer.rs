//! Prints a game's events on stdout, in a format.

use super::format::Format;
use crate::support::error::Error;
use crate::support::os::clock::Ticker;
use crate::support::os::output::{Output, say};
use crate::support::progress::Bar;

pub struct Printer<Event> {
    format: Box<dyn Format<Event>>,
    output: Output,
    bar: Bar,
    ticker: Ticker,
    is_blocked: bool,
}

impl<Event> Printer<Event> {
    pub fn new(format: Box<dyn Format<Event>>, progress_bar: bool) -> Self {
        let (output, bar) = (Output::stdout(), Bar::new(progress_bar));
        Self { format, output, bar, ticker: Ticker::default(), is_blocked: false }
    }

    pub fn print(&mut self, event: &Event) {
        self.format.write(event, &mut self.output.buffer).expect("writing to memory cannot fail");
    }

    pub fn remark(&mut self, line: &str) {
        self.output.take_place_in_queue();
        self.bar.aside(|| say(line));
    }

    /// Writes when there is enough, at each tick, or with `now` at once. False while the reader lags.
    pub fn flush(&mut self, now: bool) -> Result<bool, Error> {
        if now || self.is_blocked || self.output.is_full() || self.ticker.has_ticked() {
            self.bar.update(self.format.progress());
            self.is_blocked = !self.output.write_some()?;
        }
        Ok(!self.is_blocked)
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.bar.remove();
        self.output.drain()
    }
}
