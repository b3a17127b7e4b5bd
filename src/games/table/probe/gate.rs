//! Gates, with which a director lets other processes go on one step at a time.
//!
//! Each process waits at a semaphore of its own, its gate. The director posts that, and waits on
//! one more semaphore, which the process posts when it has arrived before its next step.

use crate::support::os::semaphore::{Semaphore, Waited};

/// The director's side.
#[derive(Clone, Copy)]
pub struct Gates<'s> {
    arrivals: &'s Semaphore,
    gates: &'s [Semaphore],
}

/// One process's side.
#[derive(Clone, Copy)]
pub struct Gate<'s> {
    arrivals: &'s Semaphore,
    gate: &'s Semaphore,
}

impl<'s> Gates<'s> {
    pub const fn semaphores_for(processes: usize) -> usize {
        processes + 1
    }

    pub fn new(semaphores: &'s [Semaphore]) -> Self {
        Self { arrivals: &semaphores[0], gates: &semaphores[1..] }
    }

    pub fn of(self, process: usize) -> Gate<'s> {
        Gate { arrivals: self.arrivals, gate: &self.gates[process] }
    }

    pub fn open(self, process: usize) {
        _ = self.gates[process].post();
    }

    /// Blocks until a process has arrived, or returns false when a signal comes first.
    pub fn await_arrival(self) -> bool {
        self.arrivals.wait() == Ok(Waited::Taken)
    }
}

impl Gate<'_> {
    pub fn arrive(self) {
        _ = self.arrivals.post();
    }

    pub fn await_opening(self) {
        while self.gate.wait() == Ok(Waited::Interrupted) {}
    }
}
