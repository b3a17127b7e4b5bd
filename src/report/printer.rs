//! The audience that prints a format on stdout.

use std::time::{Duration, Instant};

use super::progress::Bar;
use super::{Format, GameEvent, Output, say};
use crate::error::Error;
use crate::table::clock::{self, Ticker};
use crate::table::snapshot::Snapshot;
use crate::table::{Audience, Pace, Readiness};

#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// How long to hold the game after each card.
    pub delay: Duration,
    /// Keep stdout in step with stderr.
    pub unbuffered: bool,
    pub progress_bar: bool,
}

pub struct Printer<Event> {
    format: Box<dyn Format<Event>>,
    manner: Manner,
    output: Output,
    bar: Bar,
    ticker: Ticker,
    is_blocked: bool,
    card_played_at: Option<Instant>,
}

impl<Event> Printer<Event> {
    pub fn new(format: Box<dyn Format<Event>>, manner: Manner) -> Self {
        Self {
            format,
            manner,
            output: Output::stdout(),
            bar: Bar::new(manner.progress_bar),
            ticker: Ticker::default(),
            is_blocked: false,
            card_played_at: None,
        }
    }

    /// Writes if that is due: when there is enough, and at each tick.
    pub fn keep_up(&mut self) -> Result<Readiness, Error> {
        let is_due = self.is_blocked || self.output.is_full() || self.ticker.has_ticked();
        if is_due || self.manner.unbuffered { self.flush() } else { Ok(Readiness::Ready) }
    }

    pub fn flush(&mut self) -> Result<Readiness, Error> {
        self.bar.update(self.format.progress());
        self.is_blocked = !self.output.write_some()?;
        Ok(if self.is_blocked { Readiness::Held } else { Readiness::Ready })
    }
}

impl<Event: GameEvent> Audience<Event> for Printer<Event> {
    fn show(&mut self, event: &Event) {
        self.format.write(event, &mut self.output.buffer).expect("writing to memory cannot fail");
        if !self.manner.delay.is_zero() && event.is_card() {
            self.card_played_at = Some(Instant::now());
        }
    }

    fn remark(&mut self, line: &str) {
        self.bar.aside(|| say(line));
    }

    fn pace(&self) -> Pace {
        if self.manner.delay.is_zero() { Pace::Flat } else { Pace::CardByCard }
    }

    fn catch_up(&mut self, _: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        let Some(played_at) = self.card_played_at else { return self.keep_up() };
        if self.flush()? == Readiness::Ready {
            let Some(left) = self.manner.delay.checked_sub(played_at.elapsed()) else {
                self.card_played_at = None;
                return Ok(Readiness::Ready);
            };
            clock::nap(left);
        }
        Ok(Readiness::Held)
    }

    fn refresh(&mut self, _: &dyn Fn() -> Snapshot) -> Result<Readiness, Error> {
        self.flush()
    }

    fn close(&mut self) -> Result<(), Error> {
        self.bar.remove();
        self.output.drain()
    }
}
