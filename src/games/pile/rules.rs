//! The rules of the pile game, with no process, input or output in them.
//!
//! Players 1 to n each start with cards 1 (top) to c. Each turn, three numbers pick a sender, the
//! end that its card leaves from, and a recipient, who puts it on top. A player with no card after
//! a turn wins. After t turns the lightest pile wins, and of equal piles the lowest number.
//!
//! Our rulings: the mapping in [`Move::from_dice`], and the limits.

use std::fmt;

use super::stack::{Card, End, Pile, Stack, Weight};

pub const MAX_PLAYERS: u16 = 1024;
/// The most cards in all piles together.
pub const MAX_CARDS: u32 = 10_000_000;

/// A player's number, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Player(pub u16);

impl Player {
    pub const fn index(self) -> usize {
        self.0 as usize - 1
    }
}

impl fmt::Display for Player {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// n, c and t, each at least 1.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub players: u16,
    pub cards: u32,
    pub turns: u64,
}

impl Setup {
    pub fn all_players(self) -> impl Iterator<Item = Player> {
        (1..=self.players).map(Player)
    }
}

/// What the dice say is to happen in one turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: Player,
    pub end: End,
    pub to: Player,
}

impl Move {
    pub fn from_dice([x, y, z]: [u64; 3], players: u16) -> Self {
        let player = |number: u64| Player((number % u64::from(players)) as u16 + 1);
        Self {
            from: player(x),
            end: if y % 2 == 0 { End::Top } else { End::Bottom },
            to: player(z),
        }
    }
}

/// A turn that has been played, with the two weights that it changed.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub number: u64,
    pub from: Player,
    pub end: End,
    pub to: Player,
    pub card: Card,
    pub weights: [(Player, Weight); 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub turns: u64,
    pub winner: Player,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Empty,
    Lightest,
}

pub enum Event {
    Start,
    Turn(Turn),
    End(Outcome),
}

/// The whole state of a game.
pub struct Piles<S> {
    setup: Setup,
    piles: Vec<Pile<S>>,
    turns_played: u64,
    outcome: Option<Outcome>,
}

impl<S: Stack> Piles<S> {
    pub fn new(setup: Setup) -> Self {
        let piles = setup.all_players().map(|_| Pile::numbered(setup.cards)).collect();
        Self { setup, piles, turns_played: 0, outcome: None }
    }

    /// Plays one turn. There must be one left, and the sender must have a card.
    pub fn play(&mut self, Move { from, end, to }: Move) -> Turn {
        let card = self.piles[from.index()].discard(end).expect("an empty pile ends the game");
        self.piles[to.index()].accept(card);
        self.turns_played += 1;
        self.outcome = self.judge(from);
        let weights = [from, to].map(|player| (player, self.pile(player).weight()));
        Turn { number: self.turns_played, from, end, to, card, weights }
    }

    fn judge(&self, sender: Player) -> Option<Outcome> {
        let (winner, reason) = if self.pile(sender).size() == 0 {
            (sender, Reason::Empty)
        } else if self.turns_left() == 0 {
            (self.lightest(), Reason::Lightest)
        } else {
            return None;
        };
        Some(Outcome { turns: self.turns_played, winner, reason })
    }

    pub fn lightest(&self) -> Player {
        // Of equal weights, `min_by_key` keeps the first.
        let weight = |player: &Player| self.pile(*player).weight();
        self.setup.all_players().min_by_key(weight).expect("there is at least one player")
    }

    pub fn setup(&self) -> Setup {
        self.setup
    }

    pub fn pile(&self, player: Player) -> &Pile<S> {
        &self.piles[player.index()]
    }

    pub fn turns_played(&self) -> u64 {
        self.turns_played
    }

    pub fn turns_left(&self) -> u64 {
        self.setup.turns - self.turns_played
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.outcome
    }
}

#[cfg(test)]
mod tests;
