//! A player of the pile game, in its own process.

use super::board::{Board, Task};
use super::rules::Player;
use super::stack::{Card, Stack, Weight, weigh};
use crate::list::List;
use crate::table::sabotage::{self, Point};
use crate::table::{self, Garbled, Pulse};

pub struct PilePlayer {
    pub me: Player,
    pub pile: List<Card>,
}

impl table::Player<Board> for PilePlayer {
    fn act(&mut self, board: &Board, step: usize, pulse: &Pulse) -> Result<(), Garbled> {
        let order = board.order(step)?;
        for earlier in order.collect_from..step {
            if board.recipient(earlier) == self.me {
                self.pile.accept(board.card(earlier));
            }
        }
        match order.task {
            Task::Send { end, .. } => {
                let card = self.pile.discard(end).ok_or(Garbled)?;
                board.write_card(step, if sabotage::cheats(Point::Card) { Card(!0) } else { card });
            }
            Task::Collect => {}
            Task::Weigh => {
                let weight = weigh(pulse.along(self.pile.iter().copied()));
                let weight = if sabotage::cheats(Point::Weight) { Weight(!0) } else { weight };
                board.write_weight(step, weight);
            }
        }
        Ok(())
    }
}
