//! What a player can do in one step.

use std::fmt;

use crate::games::trick::card::Card;
use crate::games::trick::team::Player;

/// A semaphore, by the name that a protocol gives it. A protocol uses one kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sem {
    Mutex,
    Turn(Player),
    Alarm(Player),
    Lock(Player),
}

impl Sem {
    pub fn index(self) -> usize {
        match self {
            Self::Mutex => 0,
            Self::Turn(player) | Self::Alarm(player) | Self::Lock(player) => player.index(),
        }
    }

    pub fn starts_at_1(self, opener: Player) -> bool {
        match self {
            Self::Mutex | Self::Lock(_) => true,
            Self::Turn(player) => player == opener,
            Self::Alarm(_) => false,
        }
    }
}

impl fmt::Display for Sem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Mutex => "Mutex".to_owned(),
            Self::Turn(player) => format!("Turn({player})"),
            Self::Alarm(player) => format!("Alarm({player})"),
            Self::Lock(player) => format!("Lock({player})"),
        })
    }
}

/// What a player is about to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Wait(Sem),
    Post(Sem),
    Look,
    WriteCard,
    SayAsleep(bool),
    SeeIfAsleep(Player),
    Exit,
}

impl Operation {
    /// The byte that stands for it in shared memory.
    pub fn code(self) -> u8 {
        Self::all().take_while(|&other| other != self).count() as u8
    }

    pub fn from_code(code: u8) -> Option<Self> {
        Self::all().nth(code.into())
    }

    fn all() -> impl Iterator<Item = Self> {
        let own =
            Player::ALL.into_iter().flat_map(|it| [Sem::Turn(it), Sem::Alarm(it), Sem::Lock(it)]);
        (own.chain([Sem::Mutex]).flat_map(|sem| [Self::Wait(sem), Self::Post(sem)]))
            .chain(Player::ALL.map(Self::SeeIfAsleep))
            .chain([true, false].map(Self::SayAsleep))
            .chain([Self::Look, Self::WriteCard, Self::Exit])
    }
}

/// What came of an operation, as read from the shared memory afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// A wait that did not have to sleep.
    Takes(Sem),
    Sleeps(Sem),
    Wakes(Sem),
    Posts(Sem),
    /// `down` counts the cards of the whole major round, as `place` does.
    Looks {
        down: usize,
        in_turn: Player,
    },
    Writes {
        card: Card,
        place: usize,
    },
    SaysAsleep(bool),
    Sees {
        other: Player,
        is_asleep: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Step {
    /// From 1.
    pub number: usize,
    pub player: Player,
    /// In the protocol's file.
    pub line: u32,
    pub action: Action,
}
