//! The frontend that prints a table's game, and holds it for `--delay` or for a slow reader.

use std::time::{Duration, Instant};

use super::format::GameEvent;
use super::printer::Printer;
use crate::games::table::snapshot::Snapshot;
use crate::games::table::{Frontend, Pace, Readiness};
use crate::support::error::Error;
use crate::support::os::clock;

#[derive(Clone, Copy)]
pub struct PrintOptions {
    /// How long to hold the game after each card.
    pub delay: Duration,
    /// Keep stdout in step with stderr.
    pub unbuffered: bool,
}

pub struct Paced<Event> {
    printer: Printer<Event>,
    options: PrintOptions,
    card_played_at: Option<Instant>,
}

impl<Event> Paced<Event> {
    pub fn new(printer: Printer<Event>, options: PrintOptions) -> Self {
        Self { printer, options, card_played_at: None }
    }

    /// Writes what is ready, and sleeps through some of the delay.
    pub fn keep_pace(&mut self) -> Result<Readiness, Error> {
        let Some(played_at) = self.card_played_at else {
            return self.flush(self.options.unbuffered);
        };
        if self.printer.flush(true)? {
            let Some(left) = self.options.delay.checked_sub(played_at.elapsed()) else {
                self.card_played_at = None;
                return Ok(Readiness::Ready);
            };
            clock::nap(left);
        }
        Ok(Readiness::Held)
    }

    fn flush(&mut self, now: bool) -> Result<Readiness, Error> {
        Ok(if self.printer.flush(now)? { Readiness::Ready } else { Readiness::Held })
    }
}

impl<Event: GameEvent> Frontend<Event> for Paced<Event> {
    fn show(&mut self, event: &Event) {
        self.printer.print(event);
        if !self.options.delay.is_zero() && event.is_card() {
            self.card_played_at = Some(Instant::now());
        }
    }

    fn remark(&mut self, line: &str) {
        self.printer.remark(line);
    }

    fn pace(&self) -> Pace {
        if self.options.delay.is_zero() { Pace::Flat } else { Pace::PlayByPlay }
    }

    fn catch_up(&mut self, _: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        self.keep_pace()
    }

    fn refresh(&mut self, _: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        self.flush(true)
    }

    fn close(&mut self) -> Result<(), Error> {
        self.printer.close()
    }
}
