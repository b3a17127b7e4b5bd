//! A player of the trick game, in its own process.

use super::board::{Board, Instruction};
use super::card::Card;
use super::deal::Deals;
use super::rules::card_to_play;
use super::team::Player;
use crate::games::list::{List, NodeView};
use crate::games::table::{self, ListNode, Turn, Violation};

pub struct TrickPlayer {
    pub me: Player,
    pub hand: List<Card>,
    pub deals: Deals,
}

impl table::Player<Board> for TrickPlayer {
    fn act(&mut self, turn: &Turn<'_, Board>) -> Result<(), Violation> {
        match turn.board.instruction(turn.step) {
            Instruction::Deal { major } => self.deal(turn, major),
            Instruction::Play { place } => self.play(turn, place),
        }
        .ok_or(Violation::Corrupt)
    }

    fn list(&self) -> impl DoubleEndedIterator<Item = ListNode> {
        let nodes = self.hand.nodes();
        nodes.map(|NodeView { address, prev, next, value }| ListNode {
            address,
            prev,
            next,
            card: value.code().into(),
        })
    }

    fn list_length(&self) -> usize {
        self.hand.len()
    }
}

impl TrickPlayer {
    fn deal(&self, turn: &Turn<'_, Board>, major: u64) -> Option<()> {
        let mut hands = self.deals.hands(major)?;
        if turn.sabotage.cheats("deal") {
            hands.reverse();
        }
        for player in (1..=4).map(|places| self.me.after(places)) {
            turn.sabotage.reach("mid-deal");
            turn.board.write_hand(player, hands[player.index()]);
        }
        Some(())
    }

    fn play(&mut self, turn: &Turn<'_, Board>, place: usize) -> Option<()> {
        if self.hand.is_empty() {
            self.hand = turn.board.hand(self.me).collect();
        }
        let opened = if place == 0 { None } else { Some(turn.board.card(0)?.suit()) };
        let mut card = card_to_play(self.hand.iter().copied(), opened)?;
        if turn.sabotage.cheats("card") {
            card = self.hand.iter().copied().find(|&other| other != card)?;
        }
        turn.board.write_card(place, self.hand.remove(&card)?)
    }
}
