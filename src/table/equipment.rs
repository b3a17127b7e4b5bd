//! Fits a process with its probe and its tuning.

use super::layout::{Shared, Table};
use super::operations::Process;
use super::probe::{Probe, Sabotage, Stopwatch};
use super::seat::Seat;
use super::tuning::{Tuning, WaitMode};

impl<'t, Board> Process<'t, Board> {
    /// `is_timed` if a journal is kept. `reseats` counts the seatings before this one.
    pub fn referee(table: Table<'t, Board>, wait: WaitMode, is_timed: bool, reseats: u64) -> Self {
        let Shared { route, hints, heartbeat, .. } = table.shared;
        heartbeat.reset();
        let tuning =
            (wait == WaitMode::Auto).then(|| Tuning::for_referee(table.seats, route, hints));
        Self::equip(Seat::REFEREE, table, tuning, is_timed, reseats)
    }

    /// The player at `seat`, in a process just forked from this one.
    pub fn forked(&self, seat: Seat, reseats: u64) -> Self {
        let tuning = self.tuning.as_ref().map(|tuning| tuning.for_player(seat));
        Self::equip(seat, self.table, tuning, self.probe.stopwatch.is_some(), reseats)
    }

    fn equip(
        seat: Seat,
        table: Table<'t, Board>,
        tuning: Option<Tuning<'t>>,
        is_timed: bool,
        reseats: u64,
    ) -> Self {
        let probe = Probe {
            seat,
            route: &table.shared.route,
            stopwatch: is_timed.then(|| Stopwatch::new(&table.shared.notes)),
            sabotage: Sabotage::arm(seat, reseats, table.bytes),
        };
        Self { seat, table, probe, tuning }
    }
}
