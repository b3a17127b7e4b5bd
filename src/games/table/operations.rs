//! The three things that a process does at the table: wait, write and post.
//!
//! Each is the real operation, with a call of the probe before and after. The probe watches and
//! tests, and the tuning saves time; the protocol is the same without them.

use super::fault::Violation;
use super::game::Turn;
use super::layout::Table;
use super::probe::{Probe, Wake};
use super::route::Route;
use super::seat::Seat;
use super::step::Operation;
use super::tuning::Tuning;
use crate::support::os::semaphore::Waited;

/// The referee or a player, as seen from inside its own process.
pub struct Process<'t, Board> {
    pub(super) seat: Seat,
    pub(super) table: Table<'t, Board>,
    pub(super) probe: Probe<'t>,
    /// `None` with `--wait sleep`.
    pub(super) tuning: Option<Tuning<'t>>,
}

impl<'t, Board> Process<'t, Board> {
    /// `sem_wait` on our own semaphore: sleeps until it is above 0, and takes 1 from it.
    ///
    /// Nobody else waits on it. With two waiters in glibc, killing one can leave the other asleep.
    pub fn wait(&mut self) -> Result<Waited, Violation> {
        let semaphore = self.table.semaphore(self.seat)?;
        self.probe.before(Operation::Wait);
        if self.tuning.as_mut().is_some_and(|tuning| tuning.takes_without_sleeping(semaphore)) {
            self.probe.after_wait(Wake::Awake);
            return Ok(Waited::Taken);
        }
        let waited = semaphore.wait()?;
        if waited == Waited::Taken {
            self.probe.after_wait(Wake::Slept);
        }
        Ok(waited)
    }

    /// Lends the board to `act`. Only the holder of the turn does this.
    pub fn write(
        &mut self,
        step: usize,
        act: impl FnOnce(&Turn<'_, Board>) -> Result<(), Violation>,
    ) -> Result<(), Violation> {
        let (board, heartbeat) = (&self.table.shared.board, &self.table.shared.heartbeat);
        self.probe.before(Operation::Write);
        act(&Turn { board, step, heartbeat, sabotage: &self.probe.sabotage })?;
        self.probe.after_write();
        Ok(())
    }

    /// `sem_post` on the semaphore of `next`: adds 1 to it, which wakes that process. POSIX
    /// promises that it then sees all that we wrote before.
    pub fn post(&mut self, next: Seat) -> Result<(), Violation> {
        let semaphore = self.table.semaphore(next)?;
        self.probe.before(Operation::Post(next));
        semaphore.post()?;
        self.probe.after_post(next);
        Ok(())
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    pub fn route(&self) -> &'t Route {
        &self.table.shared.route
    }
}
