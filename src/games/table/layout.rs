//! What lies in the segment.

use std::mem::offset_of;
use std::sync::atomic::AtomicU8;

use super::fault::Violation;
use super::probe::journal::Extents;
use super::probe::{Notes, SlowMotion};
use super::route::Route;
use super::seat::{Seat, Seats};
use super::tuning::Hints;
use super::watchdog::Heartbeat;
use crate::support::os::atomics::{AtomicsOnly, atomics_only};
use crate::support::os::segment::Segment;
use crate::support::os::semaphore::Semaphore;

atomics_only! {
    /// Everything but the semaphores.
    pub struct Shared<Board> {
        pub route: Route,
        pub board: Board,
        pub heartbeat: Heartbeat,
        pub hints: Hints,
        pub notes: Notes,
    }
}

/// The segment as every process sees it: the data, and a semaphore for each seat.
pub struct Table<'t, Board> {
    pub name: &'t str,
    pub seats: Seats,
    pub shared: &'t Shared<Board>,
    /// The same memory as `shared`, for sabotage to write over. Empty in a release build.
    pub bytes: &'t [AtomicU8],
    /// `None` in an unwatched game.
    pub slow_motion: Option<SlowMotion<'t>>,
    semaphores: &'t [Semaphore],
}

impl<'t, Board: AtomicsOnly> Table<'t, Board> {
    pub fn new(
        segment: &'t Segment<Shared<Board>>,
        seats: Seats,
        slow_motion: Option<SlowMotion<'t>>,
    ) -> Self {
        Self {
            name: segment.name(),
            seats,
            shared: segment.data(),
            #[cfg(debug_assertions)]
            bytes: segment.data_bytes(),
            #[cfg(not(debug_assertions))]
            bytes: &[],
            slow_motion,
            semaphores: segment.semaphores(),
        }
    }
}

impl<'t, Board> Table<'t, Board> {
    pub fn semaphore(&self, seat: Seat) -> Result<&'t Semaphore, Violation> {
        self.seats.index(seat).map(|index| &self.semaphores[index]).ok_or(Violation::Corrupt)
    }
}

// Derived, these would ask the same of `Board`.
impl<Board> Copy for Table<'_, Board> {}
impl<Board> Clone for Table<'_, Board> {
    fn clone(&self) -> Self {
        *self
    }
}

pub fn extents<Board: AtomicsOnly>(segment: &Segment<Shared<Board>>) -> Extents {
    let extent = |offset: usize, size: usize| offset..offset + size;
    Extents {
        route: extent(offset_of!(Shared<Board>, route), size_of::<Route>()),
        board: extent(offset_of!(Shared<Board>, board), size_of::<Board>()),
        heartbeat: extent(offset_of!(Shared<Board>, heartbeat), size_of::<Heartbeat>()),
        hints: extent(offset_of!(Shared<Board>, hints), size_of::<Hints>()),
        notes: extent(offset_of!(Shared<Board>, notes), size_of::<Notes>()),
        semaphores: Segment::<Shared<Board>>::SEMAPHORES_OFFSET..segment.size(),
    }
}
