//! The times that each process notes in the segment, beside its step, for the journal.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use crate::games::table::route::MAX_STEPS;
use crate::support::os::atomics::atomics_only;
use crate::support::os::clock::Moment;

/// How a wait ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wake {
    /// In `sem_trywait`.
    Awake,
    /// In `sem_wait`.
    Slept,
}

atomics_only! {
    pub struct Notes {
        /// The last step of a route is the referee's.
        by_step: [Note; MAX_STEPS + 1],
    }
}

atomics_only! {
    struct Note {
        /// Noted by the previous holder before its post, since afterwards it may write no more.
        posting: AtomicU64,
        waiting_since: AtomicU64,
        woke: AtomicU64,
        wrote: AtomicU64,
        slept: AtomicU8,
    }
}

/// What was noted of one step. `None` is what did not happen.
pub struct Times {
    pub posting: Option<Moment>,
    pub waiting_since: Moment,
    pub woke: Option<Moment>,
    pub wake: Wake,
    pub wrote: Option<Moment>,
}

impl Notes {
    /// A time outside `trip` is left from an earlier route, or was written over.
    pub fn take(&self, step: usize, trip: RangeInclusive<Moment>) -> Times {
        let note = &self.by_step[step];
        let take =
            |time: &AtomicU64| Some(Moment(time.swap(0, Relaxed))).filter(|t| trip.contains(t));
        Times {
            posting: take(&note.posting),
            waiting_since: Moment(note.waiting_since.load(Relaxed)),
            woke: take(&note.woke),
            wake: if note.slept.load(Relaxed) == 0 { Wake::Awake } else { Wake::Slept },
            wrote: take(&note.wrote),
        }
    }
}

/// A process's means of writing notes.
pub struct Stopwatch<'t> {
    notes: &'t Notes,
    /// A wait that signals cut short counts from its first try.
    waiting_since: Option<Moment>,
}

impl<'t> Stopwatch<'t> {
    pub fn new(notes: &'t Notes) -> Self {
        Self { notes, waiting_since: None }
    }

    pub fn begins_to_wait(&mut self) {
        self.waiting_since.get_or_insert_with(Moment::now);
    }

    pub fn woke(&mut self, step: Option<usize>, wake: Wake) {
        let since = self.waiting_since.take().unwrap_or_default();
        if let Some(note) = step.and_then(|step| self.notes.by_step.get(step)) {
            note.woke.store(Moment::now().0, Relaxed);
            note.waiting_since.store(since.0, Relaxed);
            note.slept.store((wake == Wake::Slept).into(), Relaxed);
        }
    }

    pub fn wrote(&self, step: usize) {
        self.notes.by_step.get(step).inspect(|note| note.wrote.store(Moment::now().0, Relaxed));
    }

    /// `step` is the one that the post is for.
    pub fn posts(&self, step: usize) {
        self.notes.by_step.get(step).inspect(|note| note.posting.store(Moment::now().0, Relaxed));
    }
}
