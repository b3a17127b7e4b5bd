//! The route that the turn travels: a list of seats that ends with the referee's.
//!
//! There is one turn. Its holder writes to the board, advances the route and rings the next seat's
//! bell, in that order, and then touches nothing until its own bell rings. `position` is stored
//! with release and loaded with acquire, so whoever gets the turn sees all earlier writes.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use zerocopy::FromBytes;

use super::seat::Seat;

/// The most steps that players take on one route.
pub const MAX_STEPS: usize = 2048;

#[derive(FromBytes)]
#[repr(C, align(128))]
pub struct Route {
    /// The step that is due.
    position: AtomicU16,
    steps: [Step; MAX_STEPS + 1],
}

#[derive(FromBytes)]
#[repr(C)]
struct Step {
    seat: AtomicU16,
    /// Who took the step, which shows a play out of turn.
    signature: AtomicU16,
}

impl Route {
    /// Lays a new route. Only the referee does this, while it holds the turn.
    pub fn lay(&self, seats: &[Seat]) {
        assert!(seats.len() <= MAX_STEPS, "a game planned too long a route");
        for (step, seat) in self.steps.iter().zip(seats.iter().chain([&Seat::REFEREE])) {
            step.seat.store(seat.0, Relaxed);
            step.signature.store(Seat::REFEREE.0, Relaxed);
        }
        self.position.store(0, Release);
    }

    /// Marks `step` as taken by `seat`, which publishes what it wrote to the board.
    pub fn advance(&self, step: usize, seat: Seat) {
        self.steps[step].signature.store(seat.0, Relaxed);
        self.position.store(step as u16 + 1, Release);
    }

    pub fn position(&self) -> usize {
        self.position.load(Acquire).into()
    }

    pub fn seat_at(&self, step: usize) -> Option<Seat> {
        self.steps.get(step).map(|step| Seat(step.seat.load(Relaxed)))
    }

    pub fn signature_at(&self, step: usize) -> Seat {
        Seat(self.steps[step].signature.load(Relaxed))
    }
}
