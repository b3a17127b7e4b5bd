//! The ways in which one run of a solution is wrong.

use std::mem::discriminant;

use crate::checkers::os::program::keeper::Ending;

/// Turns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bug {
    /// Any ending but an exit.
    BadEnding(Ending),
    /// `printed` is the output up to those weights.
    Weights {
        turn: usize,
        got: Vec<String>,
        printed: String,
    },
    /// There are no weights for this turn.
    StopsShort {
        turn: usize,
    },
    GoesOn,
    /// `printed` is the output without its lists of all players.
    Move {
        turn: usize,
        misnaming: Misnaming,
        printed: String,
    },
    /// `printed` is the output up to that winner.
    WrongWinner {
        got: String,
        printed: String,
    },
    WinnerUnnamed,
    NoWeightsFound,
    NoWinnerFound,
    /// Given bad arguments, it says nothing.
    Silent,
    /// Given bad arguments, it plays.
    Plays,
}

/// The first three say who is not named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misnaming {
    Sender,
    Recipient,
    Neither,
    Reversed,
    /// A card that goes back to its sender is told with another player.
    OwnCard,
}

impl Bug {
    /// The first turn that is wrong, where there is one.
    pub fn turn(&self) -> Option<usize> {
        match *self {
            Self::Weights { turn, .. } | Self::StopsShort { turn } | Self::Move { turn, .. } => {
                Some(turn)
            }
            _ => None,
        }
    }

    /// Whether both are likely to come of one mistake.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::BadEnding(one), Self::BadEnding(other)) => {
                discriminant(one) == discriminant(other)
            }
            (Self::Move { misnaming: one, .. }, Self::Move { misnaming: other, .. }) => {
                one == other
            }
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// Whether it adds nothing to a report of `earlier`.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let is_about_winner =
            |it: &Self| matches!(it, Self::WrongWinner { .. } | Self::WinnerUnnamed);
        self.is_like(earlier)
            || matches!((self, earlier), (Self::Move { .. }, Self::Move { .. }))
            || (is_about_winner(self) && (is_about_winner(earlier) || *earlier == Self::GoesOn))
    }

    /// It shows only when the time is up.
    pub fn is_waited_for(&self) -> bool {
        matches!(self, Self::BadEnding(Ending::TimedOut | Ending::LeftProcesses))
    }

    /// It takes so much time or memory that the solution is given no further game.
    pub fn is_costly(&self) -> bool {
        matches!(self, Self::BadEnding(ending) if !matches!(ending, Ending::Signalled(_)))
    }
}
