//! A game to give to a solution, and what the rules make of it.

use super::convention::{Convention, Roll};
use crate::games::pile::record::Record;
use crate::games::pile::rules::{Move, Outcome, Piles, Player, Setup};
use crate::games::pile::stack::{End, Weight};

#[derive(Clone)]
pub struct Game {
    setup: Setup,
    convention: Convention,
    /// One for each turn that is played, and no more.
    rolls: Vec<Roll>,
    outcome: Outcome,
}

impl Game {
    /// Drops the rolls after the game's end, or lowers t to their number, which is at least 1.
    pub fn new(mut setup: Setup, convention: Convention, mut rolls: Vec<Roll>) -> Self {
        let mut piles = Piles::<Record>::new(setup);
        let outcome = rolls.iter().find_map(|&roll| {
            piles.play(convention.read(roll, setup.players));
            piles.outcome()
        });
        let Some(outcome) = outcome else {
            setup.turns = rolls.len() as u64;
            return Self::new(setup, convention, rolls);
        };
        rolls.truncate(outcome.turns as usize);
        Self { setup, convention, rolls, outcome }
    }

    /// With the smallest numbers that give these moves.
    pub fn of_moves(setup: Setup, convention: Convention, moves: &[Move]) -> Self {
        let rolls = moves.iter().map(|&it| convention.write(it, setup.players, [0; 3]));
        Self::new(setup, convention, rolls.collect())
    }

    pub fn setup(&self) -> Setup {
        self.setup
    }

    pub fn convention(&self) -> Convention {
        self.convention
    }

    pub fn rolls(&self) -> &[Roll] {
        &self.rolls
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    pub fn moves(&self) -> Vec<Move> {
        self.rolls.iter().map(|&roll| self.convention.read(roll, self.setup.players)).collect()
    }

    /// The piles after so many turns. They have room for a turn too many.
    pub fn piles_after(&self, turns: usize) -> Piles<Record> {
        let mut piles = Piles::new(Setup { turns: self.setup.turns + 1, ..self.setup });
        self.moves().into_iter().take(turns).for_each(|it| _ = piles.play(it));
        piles
    }

    pub fn final_piles(&self) -> Piles<Record> {
        self.piles_after(self.rolls.len())
    }

    /// Those who end as light as the winner, and lose for their higher number.
    pub fn tied_losers(&self) -> Vec<Player> {
        let (weights, winner) = (weights_of(&self.final_piles()), self.outcome.winner);
        let ties = |it: &Player| *it != winner && weights[it.index()] == weights[winner.index()];
        self.setup.all_players().filter(ties).collect()
    }

    /// Every player's, after each turn.
    pub fn weights(&self) -> Vec<Vec<Weight>> {
        let mut piles = Piles::new(self.setup);
        let play = |it| {
            piles.play(it);
            weights_of(&piles)
        };
        self.moves().into_iter().map(play).collect()
    }

    /// What a solution that does not stop plays next. It changes weights, and often the winner.
    fn spare_move(&self) -> Move {
        let (piles, to) = (self.final_piles(), self.outcome.winner);
        let losers = self.setup.all_players().filter(|&player| player != to);
        let from = losers.max_by_key(|&player| piles.pile(player).size()).unwrap_or(to);
        Move { from, end: End::Bottom, to }
    }

    pub fn weights_after_spare_move(&self) -> Vec<Weight> {
        let mut piles = self.final_piles();
        piles.play(self.spare_move());
        weights_of(&piles)
    }

    pub fn invocation(&self) -> Invocation {
        let Setup { players, cards, turns } = self.setup;
        Invocation {
            arguments: vec![players.to_string(), cards.to_string(), turns.to_string()],
            needed: self.rolls.concat(),
            spare: self.convention.write(self.spare_move(), players, [0; 3]).to_vec(),
            // Some solutions read the numbers of all t turns before they play.
            count_up_to: 3 * (turns - self.outcome.turns) + 30,
        }
    }
}

pub fn weights_of(piles: &Piles<Record>) -> Vec<Weight> {
    piles.setup().all_players().map(|player| piles.pile(player).weight()).collect()
}

pub const fn send(from: u16, end: End, to: u16) -> Move {
    Move { from: Player(from), end, to: Player(to) }
}

/// All that a solution is given, in a form that a short shell command can repeat.
#[derive(Default)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub needed: Vec<u64>,
    pub spare: Vec<u64>,
    /// Last come the numbers from 1 to this.
    pub count_up_to: u64,
}

impl Invocation {
    pub fn stdin(&self) -> String {
        let numbers = self.needed.iter().chain(&self.spare).copied().chain(1..=self.count_up_to);
        numbers.map(|number| format!("{number}\n")).collect()
    }
}
