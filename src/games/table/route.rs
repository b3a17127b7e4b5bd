//! The route that the turn travels: a list of seats that ends with the referee's.
//!
//! The semaphores order everything between players. But after a fault the referee reads the board
//! without the turn, so `position` is stored with release and loaded with acquire.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::fault::Violation;
use super::seat::Seat;
use crate::support::os::atomics::{atomics_only, reveal_as_atomic};

/// The most steps that players take on one route.
pub const MAX_STEPS: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RouteKind {
    /// Nobody writes. When the turn is back, every new player has built its hand.
    RollCall = 1,
    Play,
    Leave,
}

atomics_only! {
    #[repr(align(128))]
    pub struct Route {
        kind: AtomicU16,
        /// The step that comes next.
        position: AtomicU16,
        steps: [Step; MAX_STEPS + 1],
    }
}

atomics_only! {
    struct Step {
        seat: AtomicU16,
        /// Who took the step, which shows a play out of turn.
        signature: AtomicU16,
    }
}

impl Route {
    /// Writes a new route. Only the referee does this, while it holds the turn.
    pub fn lay(&self, kind: RouteKind, seats: &[Seat]) {
        assert!(seats.len() <= MAX_STEPS, "a game planned too long a route");
        for (step, &seat) in seats.iter().chain([&Seat::REFEREE]).enumerate() {
            self.assign(step, seat);
        }
        self.kind.store(kind as u16, Relaxed);
        self.position.store(0, Release);
    }

    pub fn assign(&self, step: usize, seat: Seat) {
        self.steps[step].seat.store(seat.0, Relaxed);
        self.steps[step].signature.store(Seat::REFEREE.0, Relaxed);
    }

    pub fn kind(&self) -> Result<RouteKind, Violation> {
        let code = self.kind.load(Relaxed);
        let kinds = [RouteKind::RollCall, RouteKind::Play, RouteKind::Leave];
        kinds.into_iter().find(|&kind| kind as u16 == code).ok_or(Violation::Corrupt)
    }

    /// The step for which the player at `seat` has been woken.
    pub fn step_of(&self, seat: Seat) -> Result<usize, Violation> {
        let step = self.position();
        match self.seat_at(step) {
            Some(expected) if expected != seat => Err(Violation::WokenOutOfTurn),
            Some(_) if step < MAX_STEPS => Ok(step),
            _ => Err(Violation::Corrupt),
        }
    }

    /// Marks `step` as taken by `seat`, and returns who is next.
    pub fn advance(&self, step: usize, seat: Seat) -> Result<Seat, Violation> {
        self.steps[step].signature.store(seat.0, Relaxed);
        self.position.store(step as u16 + 1, Release);
        self.seat_at(step + 1).ok_or(Violation::Corrupt)
    }

    pub fn position(&self) -> usize {
        self.position.load(Acquire).into()
    }

    pub fn seat_at(&self, step: usize) -> Option<Seat> {
        self.steps.get(step).map(|step| Seat(step.seat.load(Relaxed)))
    }

    /// For the referee's look after a fault.
    pub fn reveal_position(&self) {
        reveal_as_atomic!(self.position);
    }

    /// For a step that waiters will look at without the turn.
    pub fn reveal(&self, step: usize) {
        reveal_as_atomic!(self.position, self.steps[step].seat);
    }

    pub fn signature_at(&self, step: usize) -> Seat {
        Seat(self.steps[step].signature.load(Relaxed))
    }
}
