//! What the processes record of their own turns, for `--explain`, `--stats` and `--trace`.
//!
//! A player notes its times in the segment, beside its step. The referee reads them once it has
//! checked the step, and tells the observers. With no observer, nobody reads the clock.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use nix::unistd::Pid;
use zerocopy::FromBytes;

use super::clock::Moment;
use super::fault::Fault;
use super::game::Deed;
use super::seat::Seat;
use super::wait::Wake;
use crate::error::Error;

pub trait Observer {
    fn observe(&mut self, entry: &Entry<'_>) -> Result<(), Error>;

    /// The table has been cleared for good, however the game ended.
    fn close(&mut self) -> Result<(), Error>;
}

/// One thing that one process did.
pub struct Entry<'a> {
    pub at: Moment,
    pub seat: Seat,
    pub pid: Pid,
    pub what: Happening<'a>,
}

pub enum Happening<'a> {
    Opened { name: &'a str, size: usize, parts: &'a [Part] },
    Forked { seat: Seat, pid: Pid },
    Routed { route: &'a [Seat] },
    Posted { to: Seat },
    Woke { since: Moment, wake: Wake },
    Did { since: Moment, deed: &'a dyn Deed },
    Checked { since: Moment, steps: usize },
    Faulted(&'a Fault),
    Reseated,
}

/// A stretch of the segment.
pub struct Part {
    pub offset: usize,
    pub size: usize,
    pub name: &'static str,
    pub purpose: &'static str,
}

/// A player's record of one step.
#[derive(FromBytes)]
#[repr(C)]
pub struct Note {
    waiting_since: AtomicU64,
    began: AtomicU64,
    ended: AtomicU64,
    /// A [`Wake`], or 0 if the player had kept the turn.
    wake: AtomicU8,
}

/// A player's means of writing notes.
pub struct Stopwatch {
    running: bool,
    last_ended: Moment,
    woke: Option<(Moment, Wake)>,
}

impl Stopwatch {
    pub fn start(running: bool) -> Self {
        Self { running, last_ended: Moment::now(), woke: None }
    }

    pub fn woke(&mut self, wake: Wake) {
        self.woke = self.running.then(|| (Moment::now(), wake));
    }

    pub fn note_step(&mut self, note: &Note) {
        if self.running {
            let woke = self.woke.take();
            note.waiting_since.store(self.last_ended.0, Relaxed);
            note.began.store(woke.map_or(self.last_ended, |(at, _)| at).0, Relaxed);
            note.wake.store(woke.map_or(0, |(_, wake)| wake as u8), Relaxed);
            self.last_ended = Moment::now();
            note.ended.store(self.last_ended.0, Relaxed);
        }
    }
}

/// The referee's means of telling the observers, in order of time.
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

    /// Enters something that the referee did at `at`.
    pub fn enter(&mut self, at: Moment, what: Happening<'_>) -> Result<(), Error> {
        self.tell(Entry { at, seat: Seat::REFEREE, pid: self.referee, what })
    }

    /// Enters a player's step from its note: the wake-up, the deed and the post to `next`.
    pub fn enter_step(
        &mut self,
        (seat, pid): (Seat, Pid),
        note: &Note,
        deed: &dyn Deed,
        next: Seat,
        finished_by: Moment,
    ) -> Result<(), Error> {
        // The notes are shared memory too, so they are held to the bounds that the referee knows.
        let read = |time: &AtomicU64| Moment(time.load(Relaxed)).min(finished_by);
        let began = read(&note.began).max(self.latest);
        let ended = read(&note.ended).max(began);
        let code = note.wake.load(Relaxed);
        if let Some(wake) = [Wake::Awake, Wake::Slept].into_iter().find(|&w| w as u8 == code) {
            let since = read(&note.waiting_since).min(began);
            self.tell(Entry { at: began, seat, pid, what: Happening::Woke { since, wake } })?;
        }
        self.tell(Entry { at: ended, seat, pid, what: Happening::Did { since: began, deed } })?;
        if next != seat {
            self.tell(Entry { at: ended, seat, pid, what: Happening::Posted { to: next } })?;
        }
        Ok(())
    }

    fn tell(&mut self, entry: Entry<'_>) -> Result<(), Error> {
        self.latest = entry.at;
        self.observers.iter_mut().try_for_each(|observer| observer.observe(&entry))
    }
}
