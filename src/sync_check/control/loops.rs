//! Tells a thread that waits in a loop from one that works.
//!
//! A thread that looks twice at the same thing, with no progress by anybody between, *polls*; that
//! is a guess, and only steers the schedule. If all its registers and private memory are the same
//! at two such looks, it *cycles*: it is certain to go on so until something else changes.

use std::collections::HashSet;

/// A fingerprint is costly, so the first is taken after so many idle steps.
const FIRST_TRIAL: u64 = 24;
const MOST_LOOKS: usize = 256;

/// An instruction, and the address or the stack that it had.
pub type Look = (u64, u64);

/// What is known since the run's latest progress.
#[derive(Default)]
pub struct Loop {
    /// The run's count of progress when this was begun.
    since: u64,
    looks: HashSet<Look>,
    idle_steps: u64,
    next_trial: u64,
    /// The first half of a trial.
    baseline: Option<(Look, u64)>,
    is_polling: bool,
    is_cycling: bool,
    reads_data: bool,
    moves_primitives: bool,
    clock_reads: u32,
}

impl Loop {
    /// Forgets everything if there has been progress.
    pub fn at(&mut self, progress: u64) -> &mut Self {
        if self.since != progress {
            *self = Self { since: progress, ..Self::default() };
        }
        self
    }

    pub fn is_polling(&self, progress: u64) -> bool {
        self.since == progress && self.is_polling
    }

    /// One that reads the clock will see it change.
    pub fn is_cycling(&self, progress: u64) -> bool {
        self.since == progress && self.is_cycling && self.clock_reads == 0
    }

    /// Processes that only pass semaphores round are endless, but wait for nothing.
    pub fn waits_in_vain(&self, progress: u64) -> bool {
        self.is_cycling(progress) && (self.reads_data || !self.moves_primitives)
    }

    pub fn note_data_read(&mut self) {
        self.reads_data = true;
    }

    pub fn note_primitive_moved(&mut self) {
        self.moves_primitives = true;
    }

    /// Returns how many there have been.
    pub fn note_clock_read(&mut self) -> u32 {
        self.clock_reads += 1;
        self.clock_reads
    }

    /// The thread is about to take a step.
    pub fn note_look(&mut self, look: Look, fingerprint: impl FnOnce() -> Option<u64>) {
        self.idle_steps += 1;
        if self.looks.len() == MOST_LOOKS {
            (self.looks, self.baseline) = (HashSet::new(), None);
        }
        if self.looks.insert(look) {
            // It has left its loop, or has yet to go all the way round.
            (self.is_polling, self.is_cycling) = (false, false);
            return;
        }
        // A few rounds of taking and dropping locks are more likely to be work.
        self.is_polling = !self.moves_primitives || self.idle_steps > FIRST_TRIAL;
        match self.baseline {
            _ if self.is_cycling || self.idle_steps < self.next_trial.max(FIRST_TRIAL) => {}
            None => {
                self.baseline = fingerprint().map(|print| (look, print));
                // What it did on its way into the loop says nothing of the loop.
                (self.reads_data, self.moves_primitives) = (false, false);
            }
            Some((anchor, print)) if anchor == look => {
                self.is_cycling = fingerprint() == Some(print);
                self.baseline = None;
            }
            // The anchor may have been on a path that is seldom taken.
            Some(_) if self.idle_steps > 2 * self.next_trial.max(MOST_LOOKS as u64) => {
                self.baseline = None
            }
            Some(_) => return,
        }
        if self.baseline.is_none() && self.idle_steps >= self.next_trial {
            self.next_trial = self.idle_steps + self.idle_steps / 2;
        }
    }
}
