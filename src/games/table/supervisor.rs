//! The referee's main loop, for both games: seat, play, and after any fault start afresh.
//!
//! After a fault nothing in shared memory is trusted. All players are killed, the semaphores are
//! made anew, and new players are forked from the referee's record of the checked plays. The rules
//! are deterministic, so they play on as the old ones would have.

use std::time::Duration;

use super::director::travel;
use super::fault::Fault;
use super::frontend::{Frontend, Pace, Readiness};
use super::game::{Game, Plan};
use super::layout::{Table, extents};
use super::ledger::Ledger;
use super::operations::Process;
use super::players::{Counts, Players};
use super::probe::SlowMotion;
use super::probe::journal::{EntryKind, Journal, Observer};
use super::referee::{Referee, Trip};
use super::route::RouteKind;
use super::snapshot::Snapshot;
use super::tuning::WaitMode;
use crate::support::error::Error;
use crate::support::os::clock::Ticker;
use crate::support::os::process::state;
use crate::support::os::segment::Segment;
use crate::support::os::signals;

/// So many starts in a row, each with a play owed and none made, and the referee gives up.
const MAX_FRUITLESS_STARTS: u32 = 20;

pub struct Options {
    pub on_fault: OnFault,
    /// `None` waits forever.
    pub timeout: Option<Duration>,
    pub wait: WaitMode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFault {
    Restart,
    Abort,
}

pub enum Ending {
    Finished,
    GaveUp(PostMortem),
}

/// The table as it stood when the referee gave up.
pub struct PostMortem {
    pub faults: Vec<Fault>,
    /// Seatings in a row with no play, or `None` after `--on-fault abort`.
    pub fruitless: Option<u32>,
    pub table: Snapshot,
    /// For each process of `table` that was alive.
    pub kernel_states: Vec<Option<String>>,
}

/// Plays `game` to its end on forked players. None is left when this returns.
pub fn supervise<G: Game>(
    game: &mut G,
    frontend: &mut dyn Frontend<G::Event>,
    observers: &mut [Box<dyn Observer>],
    options: &Options,
) -> Result<Ending, Error> {
    let (seats, journal) = (game.seats(), &mut Journal::new(observers));
    let mut segment = Segment::create(seats.processes())?;
    journal.enter(EntryKind::Opened { name: segment.name(), extents: &extents(&segment) })?;
    let counts = &mut Counts { restarts: 0, turns: vec![0; seats.processes()] };
    let mut fruitless = 0;
    loop {
        let is_slow = frontend.pace() == Pace::SlowMotion;
        let gates = is_slow.then(|| SlowMotion::create_segment(seats)).transpose()?;
        let slow_motion = gates.as_ref().map(|gates| SlowMotion::new(gates, seats));
        let table = Table::new(&segment, seats, slow_motion);
        let mut me = Process::referee(table, options.wait, journal.is_kept(), counts.restarts);
        let mut referee = Referee {
            game,
            frontend,
            journal,
            players: Players::new(table, counts),
            timeout: options.timeout,
            ticker: Ticker::default(),
            faults: Vec::new(),
            ledger: Ledger::new(),
        };

        let is_over = play_until_fault(&mut referee, &mut me, &mut fruitless)?;
        if let Some(ending) = judge(&mut referee, is_over, options.on_fault, fruitless)? {
            return Ok(ending);
        }
        drop((referee, me));
        segment.renew_semaphores()?;
        counts.restarts += 1;
        journal.enter(EntryKind::Restarted)?;
    }
}

/// One start of the players. True if the game came to its end.
/// `fruitless` counts routes that brought no play.
fn play_until_fault<'t, G: Game>(
    referee: &mut Referee<'t, '_, G>,
    me: &mut Process<'t, G::Board>,
    fruitless: &mut u32,
) -> Result<bool, Error> {
    let (shared, is_paced) = (me.table.shared, referee.frontend.pace() != Pace::Flat);
    if is_paced && referee.players.counts.restarts > 0 {
        referee.refresh_frontend()?;
    }
    referee.fork_players(me)?;
    shared.route.reveal_position();
    let mut route = Vec::from_iter(referee.game.seats().players());
    travel(referee, me, RouteKind::RollCall, &route)?;
    loop {
        if is_paced {
            shared.hints.rest();
        }
        route.clear();
        // A fault while they start is dealt with only after this, which shows if a play was owed.
        if referee.catch_up()? == Readiness::Ready {
            match referee.game.plan(&shared.board, &mut route, referee.frontend)? {
                Plan::Route if !referee.faults.is_empty() => *fruitless += 1,
                Plan::Route => match travel(referee, me, RouteKind::Play, &route)? {
                    Trip::Fruitful => *fruitless = 0,
                    Trip::Fruitless => *fruitless += 1,
                    Trip::Excused => {}
                },
                Plan::NeedsInput => {
                    shared.hints.rest();
                    if referee.refresh_frontend()? == Readiness::Ready {
                        referee.game.await_input()?;
                    }
                }
                Plan::Over if !referee.faults.is_empty() => return Ok(true),
                Plan::Over => return referee.dismiss(me).map(|()| true),
            }
        }
        // Looking for deaths takes a system call, so at full speed it is done once in a tick.
        if is_paced || route.is_empty() || referee.ticker.has_ticked() {
            referee.look_around()?;
        }
        signals::check_quit()?;
        if !referee.faults.is_empty() {
            return Ok(false);
        }
    }
}

/// Tells of the faults since the latest start. `None` if new players are to be started.
fn judge<G: Game>(
    referee: &mut Referee<'_, '_, G>,
    is_over: bool,
    on_fault: OnFault,
    fruitless: u32,
) -> Result<Option<Ending>, Error> {
    let faults = std::mem::take(&mut referee.faults);
    faults.iter().try_for_each(|fault| referee.journal.enter(EntryKind::Faulted(fault)))?;
    if !faults.is_empty() && (on_fault == OnFault::Abort || fruitless >= MAX_FRUITLESS_STARTS) {
        let table = referee.players.snapshot();
        let states = table.processes.iter().map(|process| state(process.living_pid()?));
        let fruitless = (on_fault == OnFault::Restart).then_some(fruitless);
        let kernel_states = states.collect();
        return Ok(Some(Ending::GaveUp(PostMortem { faults, fruitless, table, kernel_states })));
    }
    let sequel = if is_over { "the game was over" } else { "restarting the players" };
    for fault in &faults {
        referee.frontend.show_fault(fault, &format!("{fault}; {sequel}"));
    }
    Ok(is_over.then_some(Ending::Finished))
}
