//! Tells a thread that waits in a loop from one that works.
//!
//! A thread that looks twice at the same thing, with no progress by anybody between, *polls*; that
//! is a guess, and only steers the schedule. If all its registers and private memory are the same
//! at two such looks, it *cycles*: it is certain to go on so until something else changes.

use rustc_hash::FxHashSet;

/// A fingerprint is costly, so the first is taken after so many idle steps.
const FIRST_TRIAL: u64 = 24;
const MOST_LOOKS: usize = 256;

/// An instruction, and the address or the stack that it had.
pub type Position = (u64, u64);

/// What is known since the run's latest progress.
#[derive(Default)]
pub struct Loop {
    looks: FxHashSet<Position>,
    idle_steps: u64,
    next_trial: u64,
    /// The first half of a trial.
    baseline: Option<(Position, u64)>,
    is_polling: bool,
    is_cycling: bool,
    reads_data: bool,
    moves_primitives: bool,
    clock_reads: u32,
    counter: CounterUse,
}

/// What is known of a thread's reading the processor's own counter of time, which takes no call.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CounterUse {
    #[default]
    Unknown,
    Trapped,
    Seen,
}

impl Loop {
    pub fn forget(&mut self) {
        *self = Self { counter: self.counter, ..Self::default() };
    }

    pub fn is_polling(&self) -> bool {
        self.is_polling
    }

    /// One that reads the clock will see it change.
    pub fn is_cycling(&self) -> bool {
        self.is_cycling && self.clock_reads == 0 && self.counter != CounterUse::Seen
    }

    pub fn counter_use(&self) -> CounterUse {
        self.counter
    }

    pub fn note_counter_use(&mut self, counter: CounterUse) {
        self.counter = counter;
    }

    /// Processes that only pass semaphores round are endless, but wait for nothing.
    pub fn waits_in_vain(&self) -> bool {
        self.is_cycling() && (self.reads_data || !self.moves_primitives)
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
    pub fn note_position(&mut self, look: Position, fingerprint: impl FnOnce() -> Option<u64>) {
        self.idle_steps += 1;
        if self.looks.len() == MOST_LOOKS {
            (self.looks, self.baseline) = (FxHashSet::default(), None);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it polls, cycles and waits in vain after so many iterations.
    fn after(iterations: u64, print: fn(u64) -> u64, each_iteration: fn(&mut Loop)) -> [bool; 3] {
        let mut it = Loop::default();
        for iteration in 0..iterations {
            it.note_position((1, 1), || Some(print(iteration)));
            each_iteration(&mut it);
        }
        [it.is_polling(), it.is_cycling(), it.waits_in_vain()]
    }

    #[test]
    fn a_loop_polls_at_once_and_cycles_only_if_nothing_of_its_own_changes() {
        assert_eq!(after(1, |_| 0, Loop::note_data_read), [false; 3]);
        assert_eq!(after(2, |_| 0, Loop::note_data_read), [true, false, false]);
        assert_eq!(after(99, |_| 0, Loop::note_data_read), [true; 3]);
        assert_eq!(after(99, |iteration| iteration, Loop::note_data_read), [true, false, false]);
        assert_eq!(after(99, |_| 0, |it| _ = it.note_clock_read()), [true, false, false]);
        assert_eq!(after(9, |_| 0, Loop::note_primitive_moved), [false; 3]);
        assert_eq!(after(99, |_| 0, Loop::note_primitive_moved), [true, true, false]);
    }
}
