//! What happened at the table, in order of time, for `--explain`, `--stats` and `--trace`.

use std::fmt;
use std::ops::Range;

use nix::unistd::Pid;

use super::notes::{Notes, Wake};
use crate::games::table::fault::Fault;
use crate::games::table::route::RouteKind;
use crate::games::table::seat::Seat;
use crate::support::error::Error;
use crate::support::os::clock::Moment;

pub trait Observer {
    fn observe(&mut self, entry: &Entry<'_>) -> Result<(), Error>;

    /// Called at least at each tick, for an observer that holds output back.
    fn keep_up(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// The table is gone, however the game ended.
    fn close(&mut self) -> Result<(), Error>;
}

/// What a player did in one step. Displays as a phrase that follows its name.
pub trait Action: fmt::Display {
    /// The same in a few words.
    fn title(&self) -> String;
    fn is_play(&self) -> bool;
}

/// One thing that one process did.
pub struct Entry<'a> {
    pub at: Moment,
    pub seat: Seat,
    pub pid: Pid,
    pub kind: EntryKind<'a>,
}

pub enum EntryKind<'a> {
    Opened {
        name: &'a str,
        extents: &'a Extents,
    },
    Forked {
        seat: Seat,
        pid: Pid,
    },
    Routed {
        kind: RouteKind,
        seats: &'a [Seat],
    },
    Posted {
        to: Seat,
    },
    Woke {
        since: Moment,
        wake: Wake,
    },
    /// With no action, the referee did not accept the write.
    Wrote {
        since: Moment,
        action: Option<&'a dyn Action>,
    },
    Checked {
        since: Moment,
        steps: usize,
    },
    Faulted(&'a Fault),
    Restarted,
    /// The referee has reaped a player that exited with status 0.
    SawOff {
        seat: Seat,
    },
}

/// Which bytes of the segment each part takes.
pub struct Extents {
    pub route: Range<usize>,
    pub board: Range<usize>,
    pub heartbeat: Range<usize>,
    pub hints: Range<usize>,
    pub notes: Range<usize>,
    pub semaphores: Range<usize>,
}

/// One process on a route, as the referee finds it.
pub struct Stop<'a> {
    pub step: usize,
    /// The process before it.
    pub poster: (Seat, Pid),
    pub seat: Seat,
    pub pid: Pid,
    pub semaphore: i32,
    pub action: Option<&'a dyn Action>,
}

pub struct Journal<'a> {
    observers: &'a mut [Box<dyn Observer>],
    referee: Pid,
    /// The time of the latest entry.
    latest: Moment,
}

impl<'a> Journal<'a> {
    pub fn new(observers: &'a mut [Box<dyn Observer>]) -> Self {
        Self { observers, referee: Pid::this(), latest: Moment::now() }
    }

    pub fn is_kept(&self) -> bool {
        !self.observers.is_empty()
    }

    pub fn now(&self) -> Moment {
        if self.is_kept() { Moment::now() } else { self.latest }
    }

    pub fn keep_up(&mut self) -> Result<(), Error> {
        self.observers.iter_mut().try_for_each(|observer| observer.keep_up())
    }

    /// Enters something that the referee does now.
    pub fn enter(&mut self, kind: EntryKind<'_>) -> Result<(), Error> {
        self.tell(self.now(), (Seat::REFEREE, self.referee), kind)
    }

    /// Enters the posts, wake-ups and writes that were noted at `stops` up to `end`, each once.
    pub fn enter_stops<'s>(
        &mut self,
        notes: &Notes,
        stops: impl Iterator<Item = Stop<'s>>,
        end: Moment,
    ) -> Result<(), Error> {
        for Stop { step, poster, seat, pid, semaphore, action } in stops {
            let times = notes.take(step, self.latest..=end);
            // A process can die between its note and its post, so only the effect proves the post.
            if let Some(at) = times.posting.filter(|_| times.woke.is_some() || semaphore > 0) {
                self.tell(at, poster, EntryKind::Posted { to: seat })?;
            }
            if let Some(at) = times.woke {
                let (since, wake) = (times.waiting_since.min(at), times.wake);
                self.tell(at, (seat, pid), EntryKind::Woke { since, wake })?;
            }
            if times.wrote.is_some() || action.is_some() {
                let since = self.latest;
                let at = times.wrote.unwrap_or(since);
                self.tell(at, (seat, pid), EntryKind::Wrote { since, action })?;
            }
        }
        Ok(())
    }

    fn tell(&mut self, at: Moment, by: (Seat, Pid), kind: EntryKind<'_>) -> Result<(), Error> {
        self.latest = self.latest.max(at);
        let entry = Entry { at: self.latest, seat: by.0, pid: by.1, kind };
        self.observers.iter_mut().try_for_each(|observer| observer.observe(&entry))
    }
}
