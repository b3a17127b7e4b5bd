//! A player of the trick game, in its own process.

use super::board::{Board, Order};
use super::card::Card;
use super::deal::Deals;
use super::rules::card_to_play;
use super::team::Player;
use crate::list::List;
use crate::table::sabotage::{self, Point};
use crate::table::{self, Garbled, Pulse};

pub struct TrickPlayer {
    pub me: Player,
    pub hand: List<Card>,
    pub deals: Deals,
}

impl table::Player<Board> for TrickPlayer {
    fn act(&mut self, board: &Board, step: usize, _: &Pulse) -> Result<(), Garbled> {
        match board.order(step) {
            Order::Deal { major } => self.deal(board, major),
            Order::Play { place } => self.play(board, place),
        }
        .ok_or(Garbled)
    }
}

impl TrickPlayer {
    fn deal(&self, board: &Board, major: u64) -> Option<()> {
        let mut hands = self.deals.hands(major)?;
        if sabotage::cheats(Point::Deal) {
            hands.reverse();
        }
        for player in (1..=4).map(|places| self.me.after(places)) {
            sabotage::reach(Point::MidDeal);
            board.write_hand(player, hands[player.index()]);
        }
        Some(())
    }

    fn play(&mut self, board: &Board, place: usize) -> Option<()> {
        if self.hand.is_empty() {
            self.hand = board.hand(self.me).collect();
        }
        let opened = if place == 0 { None } else { Some(board.card(0)?.suit()) };
        let mut card = card_to_play(self.hand.iter().copied(), opened)?;
        if sabotage::cheats(Point::Card) {
            card = self.hand.iter().copied().find(|&other| other != card)?;
        }
        board.write_card(place, self.hand.remove(&card)?)
    }
}
