//! The four players, their two teams, and points.

use std::cmp::Ordering;
use std::fmt;

/// 0 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Player(u8);

impl Player {
    pub const ALL: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The player who sits `places` further on in the order of play.
    pub const fn after(self, places: usize) -> Self {
        Self::ALL[(self.index() + places) % 4]
    }

    pub const fn team(self) -> Team {
        Team::BOTH[self.index() % 2]
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    One,
    Two,
}

impl Team {
    pub const BOTH: [Self; 2] = [Self::One, Self::Two];

    pub const fn number(self) -> u8 {
        self as u8 + 1
    }
}

impl fmt::Display for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "team {}", self.number())
    }
}

/// A number for each team: sums, minor points or major points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally(pub [u64; 2]);

impl Tally {
    pub const fn of(self, team: Team) -> u64 {
        self.0[team as usize]
    }

    pub const fn add(&mut self, team: Team, amount: u64) {
        self.0[team as usize] += amount;
    }

    pub fn highest(self) -> u64 {
        self.0[0].max(self.0[1])
    }

    /// `None` is a draw.
    pub fn leader(self) -> Option<Team> {
        match self.0[0].cmp(&self.0[1]) {
            Ordering::Greater => Some(Team::One),
            Ordering::Less => Some(Team::Two),
            Ordering::Equal => None,
        }
    }

    /// Scores one point for the team that leads `contest`, and names it.
    pub fn award(&mut self, contest: Self) -> Option<Team> {
        contest.leader().inspect(|&team| self.add(team, 1))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0[0], self.0[1])
    }
}
