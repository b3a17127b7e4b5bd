//! Slow motion's probe: it holds a player at a gate before each wait, write and post.
//!
//! The gates have a segment of their own, so the table's is just as in an unwatched game.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::gate::{Gate, Gates};
use crate::games::table::seat::{Seat, Seats};
use crate::games::table::step::{ListNode, Operation, Walk};
use crate::support::error::Error;
use crate::support::os::atomics::atomics_only;
use crate::support::os::segment::Segment;

/// A hand of the trick game. A longer list is reported by its two ends.
const MOST_NODES: usize = 13;

atomics_only! {
    /// What the player that moved last tells the director. One moves at a time, so one will do.
    pub struct Report {
        held_before: AtomicU8,
        posts: AtomicU16,
        length: AtomicU32,
        nodes: [SharedNode; MOST_NODES],
    }
}

atomics_only! {
    struct SharedNode {
        address: AtomicU64,
        prev: AtomicU64,
        next: AtomicU64,
        card: AtomicU32,
    }
}

/// The director's side.
#[derive(Clone, Copy)]
pub struct SlowMotion<'t> {
    seats: Seats,
    gates: Gates<'t>,
    report: &'t Report,
}

/// A player's side.
#[derive(Clone, Copy)]
pub struct Brake<'t> {
    gate: Gate<'t>,
    report: &'t Report,
}

impl<'t> SlowMotion<'t> {
    pub fn create_segment(seats: Seats) -> Result<Segment<Report>, Error> {
        Segment::create(Gates::semaphores_for(seats.count.into()))
    }

    pub fn new(segment: &'t Segment<Report>, seats: Seats) -> Self {
        Self { seats, gates: Gates::new(segment.semaphores()), report: segment.data() }
    }

    /// `None` for the referee, which as the director holds itself.
    pub fn brake(self, seat: Seat) -> Option<Brake<'t>> {
        Some(Brake { gate: self.gates.of(self.gate_of(seat)?), report: self.report })
    }

    pub fn open_gate(self, seat: Seat) {
        self.gate_of(seat).inspect(|&gate| self.gates.open(gate));
    }

    /// What the player is now held before, or `None` if a signal came before it got there.
    pub fn await_arrival(self) -> Option<Operation> {
        self.gates.await_arrival().then(|| match self.report.held_before.load(Relaxed) {
            0 => Operation::Wait,
            1 => Operation::Write,
            _ => Operation::Post(Seat(self.report.posts.load(Relaxed))),
        })
    }

    pub fn reported_list(self) -> Walk {
        let length = self.report.length.load(Relaxed) as usize;
        let read = |node: &SharedNode| ListNode {
            address: node.address.load(Relaxed) as usize,
            prev: node.prev.load(Relaxed) as usize,
            next: node.next.load(Relaxed) as usize,
            card: node.card.load(Relaxed),
        };
        Walk { length, nodes: self.report.nodes.iter().take(length).map(read).collect() }
    }

    fn gate_of(self, seat: Seat) -> Option<usize> {
        self.seats.index(seat).filter(|_| seat != Seat::REFEREE)
    }
}

impl Brake<'_> {
    /// New players start side by side, and must not all report at once.
    pub fn await_start(self) {
        self.gate.await_opening();
    }

    pub fn hold_before(self, operation: Operation) {
        let code = match operation {
            Operation::Wait => 0,
            Operation::Write => 1,
            Operation::Post(next) => {
                self.report.posts.store(next.0, Relaxed);
                2
            }
        };
        self.report.held_before.store(code, Relaxed);
        self.gate.arrive();
        self.gate.await_opening();
    }

    pub fn report_list(self, mut list: impl DoubleEndedIterator<Item = ListNode>, length: usize) {
        let mut nodes: Vec<ListNode> = list.by_ref().take(MOST_NODES.div_ceil(2)).collect();
        let from_the_tail: Vec<ListNode> = list.rev().take(MOST_NODES / 2).collect();
        nodes.extend(from_the_tail.into_iter().rev());
        for (shared, node) in self.report.nodes.iter().zip(&nodes) {
            shared.address.store(node.address as u64, Relaxed);
            shared.prev.store(node.prev as u64, Relaxed);
            shared.next.store(node.next as u64, Relaxed);
            shared.card.store(node.card, Relaxed);
        }
        self.report.length.store(length as u32, Relaxed);
    }
}
