//! A player of the pile game, in its own process.

use super::board::{Board, Task};
use super::rules::Player;
use super::stack::{Card, Stack, Weight, weigh};
use crate::games::list::{List, NodeView};
use crate::games::table::{self, ListNode, Turn, Violation};

pub struct PilePlayer {
    pub me: Player,
    pub pile: List<Card>,
}

impl table::Player<Board> for PilePlayer {
    fn act(&mut self, turn: &Turn<'_, Board>) -> Result<(), Violation> {
        let Turn { board, step, heartbeat, sabotage } = *turn;
        let instruction = board.instruction(step)?;
        for earlier in instruction.collect_from..step {
            if board.recipient(earlier) == self.me {
                self.pile.accept(board.card(earlier));
            }
        }
        match instruction.task {
            Task::Send { end, .. } => {
                let card = self.pile.discard(end).ok_or(Violation::Corrupt)?;
                board.write_card(step, if sabotage.cheats("card") { Card(!0) } else { card });
            }
            Task::Collect => {}
            Task::Weigh => {
                let weight = weigh(heartbeat.along(self.pile.iter().copied()));
                let weight = if sabotage.cheats("weight") { Weight(!0) } else { weight };
                board.write_weight(step, weight);
            }
        }
        Ok(())
    }

    fn list(&self) -> impl DoubleEndedIterator<Item = ListNode> {
        let nodes = self.pile.nodes();
        nodes.map(|NodeView { address, prev, next, value }| ListNode {
            address,
            prev,
            next,
            card: value.0,
        })
    }

    fn list_length(&self) -> usize {
        self.pile.len()
    }
}
