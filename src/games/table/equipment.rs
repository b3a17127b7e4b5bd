//! Fits a process with its probe and its tuning.

use super::fault::Violation;
use super::game::{Player, Turn};
use super::layout::{Shared, Table};
use super::operations::Process;
use super::probe::{Brake, Probe, Sabotage, Stopwatch};
use super::seat::Seat;
use super::step::ListNode;
use super::tuning::{Tuning, WaitMode};

impl<'t, Board> Process<'t, Board> {
    /// `is_timed` if a journal is kept. `restarts` counts the starts before this one.
    pub fn referee(table: Table<'t, Board>, wait: WaitMode, is_timed: bool, restarts: u64) -> Self {
        let Shared { route, hints, heartbeat, .. } = table.shared;
        heartbeat.reset();
        // Slow motion has no time to save.
        let is_tuned = wait == WaitMode::Auto && table.slow_motion.is_none();
        let tuning = is_tuned.then(|| Tuning::for_referee(table.seats, route, hints));
        Self::equip(Seat::REFEREE, table, tuning, is_timed, restarts)
    }

    /// The player at `seat`, in a process just forked from this one.
    pub fn forked(&self, seat: Seat, restarts: u64) -> Self {
        let tuning = self.tuning.as_ref().map(|tuning| tuning.for_player(seat));
        Self::equip(seat, self.table, tuning, self.probe.stopwatch.is_some(), restarts)
    }

    fn equip(
        seat: Seat,
        table: Table<'t, Board>,
        tuning: Option<Tuning<'t>>,
        is_timed: bool,
        restarts: u64,
    ) -> Self {
        let probe = Probe {
            seat,
            route: &table.shared.route,
            stopwatch: is_timed.then(|| Stopwatch::new(&table.shared.notes)),
            sabotage: Sabotage::arm(seat, restarts, table.bytes),
            brake: table.slow_motion.and_then(|slow_motion| slow_motion.brake(seat)),
        };
        Self { seat, table, probe, tuning }
    }
}

/// A player that in slow motion reports its list when it has sat down, and after each write.
pub struct Watched<'t, P> {
    player: P,
    brake: Option<Brake<'t>>,
}

impl<'t, P> Watched<'t, P> {
    pub fn new<Board>(player: P, me: &Process<'t, Board>) -> Self
    where
        P: Player<Board>,
    {
        if let Some(brake) = me.probe.brake {
            brake.await_start();
            brake.report_list(player.list(), player.list_length());
        }
        Self { player, brake: me.probe.brake }
    }
}

impl<Board, P: Player<Board>> Player<Board> for Watched<'_, P> {
    fn act(&mut self, turn: &Turn<'_, Board>) -> Result<(), Violation> {
        self.player.act(turn)?;
        if let Some(brake) = self.brake {
            brake.report_list(self.list(), self.list_length());
        }
        Ok(())
    }

    fn list(&self) -> impl DoubleEndedIterator<Item = ListNode> {
        self.player.list()
    }

    fn list_length(&self) -> usize {
        self.player.list_length()
    }
}
