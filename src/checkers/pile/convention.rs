//! The ways in which a solution may turn three numbers into a move. The exercise fixes none.

use std::fmt;

use crate::games::pile::rules::{Move, Player};
use crate::games::pile::stack::End;

/// A turn's three numbers, in the order in which they are read.
pub type Roll = [u64; 3];

/// The exercise's generator stays below this, so a solution may read into an `int`.
const RANGE: u64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convention {
    order: [Role; 3],
    die: Die,
    /// The coin shows whether a number modulo this is in the lower or the upper half.
    coin_period: u64,
    lower_half: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Sender,
    End,
    Recipient,
}

/// How a number x picks one of n players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Die {
    /// x mod n, after dropping some low bits; 0 is the first player.
    Remainder { dropped_bits: u32 },
    /// x mod n; 1 is the first player, and 0 the last.
    ZeroIsLast,
    /// x × n / 2^31, in whole numbers or in floating point.
    Scaled,
}

const PLAIN: Die = Die::Remainder { dropped_bits: 0 };

const ORDERS: [[Role; 3]; 6] = {
    use Role::{End, Recipient, Sender};
    [
        [Sender, End, Recipient],
        [Sender, Recipient, End],
        [End, Sender, Recipient],
        [Recipient, End, Sender],
        [Recipient, Sender, End],
        [End, Recipient, Sender],
    ]
};

impl Convention {
    pub const OURS: Self =
        Self { order: ORDERS[0], die: PLAIN, coin_period: 2, lower_half: End::Top };

    /// One rule for the die and the coin.
    pub fn likeliest() -> impl Iterator<Item = Self> {
        Self::in_every_order([(PLAIN, 2), (Die::Scaled, RANGE), (Die::ZeroIsLast, 2)].into_iter())
    }

    pub fn usual() -> impl Iterator<Item = Self> {
        Self::likeliest()
            .chain(Self::in_every_order([(Die::Scaled, 2), (PLAIN, RANGE)].into_iter()))
    }

    /// So many that one of them fits a wrong program better than its own does.
    pub fn unusual() -> impl Iterator<Item = Self> {
        let coins = (2..31).map(|bits| 1 << bits).chain([6, 10, 100, 1000]);
        let shifted = (1..=16).map(|bits| (Die::Remainder { dropped_bits: bits }, 2 << bits));
        Self::in_every_order(coins.map(|period| (PLAIN, period)).chain(shifted))
    }

    fn in_every_order(dice: impl Iterator<Item = (Die, u64)>) -> impl Iterator<Item = Self> {
        dice.flat_map(|(die, coin_period)| {
            ORDERS.into_iter().flat_map(move |order| {
                [End::Top, End::Bottom].map(|lower_half| Self {
                    order,
                    die,
                    coin_period,
                    lower_half,
                })
            })
        })
    }

    pub fn read(self, roll: Roll, players: u16) -> Move {
        let number = |role| roll[self.order.iter().position(|&it| it == role).unwrap_or_default()];
        let face = |role| self.die.face(number(role), players.into());
        let is_lower = number(Role::End) % self.coin_period < self.coin_period / 2;
        let is_bottom = is_lower == (self.lower_half == End::Bottom);
        Move::from_dice([face(Role::Sender), is_bottom.into(), face(Role::Recipient)], players)
    }

    /// Numbers that are read as this move: near those of `noise`, so small ones for zeros.
    pub fn write(self, Move { from, end, to }: Move, players: u16, noise: Roll) -> Roll {
        let pick =
            |player: Player, near| self.die.number(player.index() as u64, players.into(), near);
        let period = self.coin_period;
        let quarters = if end == self.lower_half { 1 } else { 3 };
        std::array::from_fn(|place| match self.order[place] {
            Role::Sender => pick(from, noise[place]),
            Role::End => round_down(noise[place], period) + period * quarters / 4,
            Role::Recipient => pick(to, noise[place]),
        })
    }
}

impl Die {
    /// From 0.
    fn face(self, number: u64, sides: u64) -> u64 {
        match self {
            Self::Remainder { dropped_bits } => (number >> dropped_bits) % sides,
            Self::ZeroIsLast => (number + sides - 1) % sides,
            Self::Scaled => number * sides / RANGE,
        }
    }

    fn number(self, face: u64, sides: u64, near: u64) -> u64 {
        match self {
            Self::Remainder { dropped_bits } => {
                round_down(near, sides << dropped_bits) + (face << dropped_bits)
            }
            Self::ZeroIsLast => round_down(near, sides) + (face + 1) % sides,
            // In the middle of the face's share, where no rounding can move it.
            Self::Scaled => (face * RANGE + RANGE / 2) / sides,
        }
    }
}

/// To a multiple of `step` that leaves a whole step below [`RANGE`].
fn round_down(number: u64, step: u64) -> u64 {
    number.min(RANGE - step) / step * step
}

impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second, third] = self.order.map(|role| format!("{role:?}").to_lowercase());
        write!(f, "{first}, {second}, {third}")?;
        match self.die {
            PLAIN => {}
            Die::Remainder { dropped_bits } => write!(f, " by (x >> {dropped_bits}) mod n")?,
            Die::ZeroIsLast => write!(f, " by (x - 1) mod n")?,
            Die::Scaled => write!(f, " by x * n / 2^31")?,
        }
        match self.coin_period {
            2 => write!(f, "; even")?,
            RANGE => write!(f, "; x < 2^30")?,
            period => write!(f, "; x mod {period} < {}", period / 2)?,
        }
        write!(f, " is {}", self.lower_half.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ours_is_the_ruling_and_every_convention_reads_what_it_wrote() {
        let noises = [[0; 3], [RANGE - 1; 3], [1321405333, 101558674, 1824353598]];
        for (players, noise) in [1, 2, 7, 1024].into_iter().flat_map(|n| noises.map(|it| (n, it))) {
            assert_eq!(Convention::OURS.read(noise, players), Move::from_dice(noise, players));
            for convention in Convention::usual().chain(Convention::unusual()) {
                for end in [End::Top, End::Bottom] {
                    let wanted = Move { from: Player(players), end, to: Player(1) };
                    let roll = convention.write(wanted, players, noise);
                    assert_eq!(convention.read(roll, players), wanted, "{convention}");
                    assert!(roll.iter().all(|&number| number < RANGE), "{convention}");
                }
            }
        }
    }
}
