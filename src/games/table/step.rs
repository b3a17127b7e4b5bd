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

/// A player's list, as its own process walked it.
pub struct Walk {
    pub length: usize,
    /// From the head on. Of a long list, only both ends are here.
    pub nodes: Vec<ListNode>,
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
