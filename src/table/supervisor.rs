//! The referee's main loop, for both games: seat, play, and after any fault start afresh.
//!
//! After a fault nothing in shared memory is trusted. All players are killed, the bells are reset,
//! and new players are forked from the referee's record of the checked plays. The rules are
//! deterministic, so they play on as the old ones would have.

mod trip;

use std::time::Duration;

use super::clock::Ticker;
use super::fault::Fault;
use super::game::{Audience, Game, Pace, Plan, Readiness};
use super::journal::{Happening, Journal, Observer};
use super::referee::Table;
use super::seat::Seat;
use super::shared::Shared;
use super::wait::WaitMode;
use super::{sabotage, signals};
use crate::error::Error;
use trip::Errand;

/// So many reseatings in a row, each with a play owed and none made, and the referee gives up.
const MAX_FRUITLESS_RESEATS: u32 = 20;

pub struct Options {
    pub on_fault: OnFault,
    /// `None` waits for ever.
    pub timeout: Option<Duration>,
    pub wait: WaitMode,
    /// The command that plays this game again.
    pub replay: String,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum OnFault {
    /// Seat new players and play on
    Reseat,
    /// Describe the table and exit with status 3
    Abort,
}

/// Plays `game` to its end on forked players. None is left when this returns.
pub fn supervise<G: Game>(
    game: &mut G,
    audience: &mut dyn Audience<G::Event>,
    observers: &mut [Box<dyn Observer>],
    options: &Options,
) -> Result<(), Error> {
    let mut journal = Journal::new(observers);
    let table = Table::open(game.seats(), options.wait)?;
    sabotage::arm(Seat::REFEREE, 0, table.shared());
    let (name, size) = (table.segment.name(), table.segment.size());
    let parts = &Shared::<G::Board>::parts(game.seats().processes());
    journal.enter(journal.now(), Happening::Opened { name, size, parts })?;
    let (route, faults, ticker) = (Vec::new(), Vec::new(), Ticker::default());
    Supervisor { game, audience, options, table, journal, ticker, route, faults, fruitless: 0 }
        .run()
}

struct Supervisor<'a, G: Game> {
    game: &'a mut G,
    audience: &'a mut dyn Audience<G::Event>,
    options: &'a Options,
    table: Table<G::Board>,
    journal: Journal<'a>,
    ticker: Ticker,
    route: Vec<Seat>,
    /// What has gone wrong since the players were seated.
    faults: Vec<Fault>,
    /// Routes in a row that were due and brought no play.
    fruitless: u32,
}

impl<G: Game> Supervisor<'_, G> {
    fn run(mut self) -> Result<(), Error> {
        self.seat_players()?;
        loop {
            // A fault while seating is dealt with only after this, which shows if a play was owed.
            match self.next_plan()? {
                Some(Plan::Over) => return Ok(()),
                Some(Plan::Route) => {
                    let steps = if self.faults.is_empty() { self.travel(Errand::Play)? } else { 0 };
                    self.fruitless = if steps == 0 { self.fruitless + 1 } else { 0 };
                }
                Some(Plan::NeedsInput) => {
                    self.table.shared().hints.rest();
                    if self.audience.refresh(&|| self.table.snapshot())? == Readiness::Ready {
                        self.game.await_input()?;
                    }
                }
                None => {}
            }
            self.look_around()?;
            if !self.faults.is_empty() {
                self.recover()?;
            }
        }
    }

    fn seat_players(&mut self) -> Result<(), Error> {
        self.route.clear();
        for seat in self.game.seats().players() {
            signals::check_quit()?;
            let timed = self.journal.is_kept();
            let pid = self.table.seat(seat, timed, |pulse| self.game.sit_down(seat, pulse))?;
            self.journal.enter(self.journal.now(), Happening::Forked { seat, pid })?;
            self.route.push(seat);
        }
        self.travel(Errand::RollCall).map(drop)
    }

    /// `None` while the audience holds the game.
    fn next_plan(&mut self) -> Result<Option<Plan>, Error> {
        if self.audience.pace() == Pace::CardByCard {
            self.table.shared().hints.rest();
        }
        if self.audience.catch_up(&|| self.table.snapshot())? == Readiness::Held {
            return Ok(None);
        }
        self.route.clear();
        self.game.plan(&self.table.shared().board, &mut self.route, self.audience).map(Some)
    }

    /// Notices deaths, then signals: Ctrl-C kills the players too, and that is no fault.
    fn look_around(&mut self) -> Result<(), Error> {
        self.faults.append(&mut self.table.deaths());
        signals::check_quit()
    }

    fn recover(&mut self) -> Result<(), Error> {
        let abort = self.options.on_fault == OnFault::Abort;
        let give_up = abort || self.fruitless >= MAX_FRUITLESS_RESEATS;
        let verdict = match (give_up, abort) {
            (false, _) => "reseating the players".to_owned(),
            (true, true) => "giving up (--on-fault abort)".to_owned(),
            (true, false) => format!("giving up after {} seatings with no play", self.fruitless),
        };
        for fault in std::mem::take(&mut self.faults) {
            self.audience.show_fault(&fault, &format!("{fault}; {verdict}"));
            self.journal.enter(self.journal.now(), Happening::Faulted(&fault))?;
        }
        if give_up {
            let (table, replay) = (self.table.snapshot().post_mortem(), &self.options.replay);
            self.audience.remark(&format!("the table as it stood:\n{table}\n  replay: {replay}"));
            return Err(Error::GaveUp);
        }
        self.table.clear()?;
        self.journal.enter(self.journal.now(), Happening::Reseated)?;
        if self.audience.pace() == Pace::CardByCard {
            self.audience.refresh(&|| self.table.snapshot())?;
        }
        self.seat_players()
    }
}
