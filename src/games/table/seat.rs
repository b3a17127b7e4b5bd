//! Who is at the table.

use std::fmt;

/// A player's number, as its game counts them, or the referee. Displays as the process's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seat(pub u16);

impl Seat {
    pub const REFEREE: Self = Self(u16::MAX);
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::REFEREE => f.pad("referee"),
            Self(number) => f.pad(&format!("player-{number}")),
        }
    }
}

/// The players' seats at one table: `count` numbers in a row.
#[derive(Clone, Copy)]
pub struct Seats {
    pub first: u16,
    pub count: u16,
}

impl Seats {
    pub fn players(self) -> impl Iterator<Item = Seat> {
        (self.first..self.first + self.count).map(Seat)
    }

    /// The players and the referee.
    pub fn processes(self) -> usize {
        usize::from(self.count) + 1
    }

    /// Where `seat` stands among the processes, the referee last. `None` if there is no such seat.
    pub fn index(self, seat: Seat) -> Option<usize> {
        match seat {
            Seat::REFEREE => Some(self.count),
            Seat(number) => number.checked_sub(self.first).filter(|&index| index < self.count),
        }
        .map(usize::from)
    }
}
