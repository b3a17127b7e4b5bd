//! Everything in the segment but the bells.

use std::mem::offset_of;

use zerocopy::FromBytes;

use super::bell::Bell;
use super::journal::{Note, Part};
use super::route::{MAX_STEPS, Route};
use super::segment::Segment;
use super::wait::Hints;
use super::watchdog::Pulse;

#[derive(FromBytes)]
#[repr(C)]
pub struct Shared<Board> {
    pub route: Route,
    pub board: Board,
    pub pulse: Pulse,
    pub hints: Hints,
    pub notes: [Note; MAX_STEPS],
}

impl<Board: FromBytes + Sync> Shared<Board> {
    /// The layout, for a learner.
    pub fn parts(processes: usize) -> [Part; 6] {
        let part = |offset: usize, size: usize, name: &'static str, purpose: &'static str| Part {
            offset,
            size,
            name,
            purpose,
        };
        let (bells, notes) = (processes * size_of::<Bell>(), size_of::<[Note; MAX_STEPS]>());
        [
            part(offset_of!(Self, route), size_of::<Route>(), "route", "who acts, in order"),
            part(offset_of!(Self, board), size_of::<Board>(), "board", "the game's cards"),
            part(offset_of!(Self, pulse), size_of::<Pulse>(), "pulse", "progress of long jobs"),
            part(offset_of!(Self, hints), size_of::<Hints>(), "hints", "spin, yield or sleep?"),
            part(offset_of!(Self, notes), notes, "notes", "the times that are shown here"),
            part(Segment::<Self>::BELLS_OFFSET, bells, "bells", "a semaphore for each process"),
        ]
    }
}
