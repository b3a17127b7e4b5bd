//! The steps of the protocol, as slow motion tells of them.

use super::seat::Seat;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Wait,
    Write,
    Post(Seat),
}

/// An operation that a process has just carried out.
pub enum Step {
    /// The referee's write.
    Planned,
    /// A player's write. `action` is a phrase that follows its name.
    Wrote {
        seat: Seat,
        action: String,
    },
    Posted {
        seat: Seat,
        to: Seat,
    },
    Woke {
        seat: Seat,
    },
}

/// One node of a player's list. The addresses mean something only in that player's process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ListNode {
    pub address: usize,
    pub prev: usize,
    pub next: usize,
    /// In the game's own code.
    pub card: u32,
}
