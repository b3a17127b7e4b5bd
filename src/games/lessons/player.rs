//! The steps that a protocol is made of. Each waits at the player's gate, and then does the real
//! thing. `#[track_caller]` tells which line of the protocol has asked for it.

use std::panic::Location;

use super::board::Board;
use super::step::{Operation, Sem};
use crate::games::list::List;
use crate::games::table::Gate;
use crate::games::trick::card::{Card, CardSet, Suit};
use crate::games::trick::rules::card_to_play;
use crate::games::trick::team::Player;
use crate::support::os::semaphore::Waited;

/// A player, as seen from inside its own process.
pub struct Me<'a> {
    pub seat: Player,
    hand: List<Card>,
    board: &'a Board,
    gate: Gate<'a>,
    /// Who plays each card of the major round. The rules leave no choices, so it is known.
    route: &'a [Player],
    seen: Seen,
}

/// The table at a player's latest look.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub is_my_turn: bool,
    free_place: usize,
    opened: Option<Suit>,
}

impl<'a> Me<'a> {
    /// A player's process from its fork to its exit.
    pub fn live(
        seat: Player,
        hand: CardSet,
        board: &'a Board,
        route: &'a [Player],
        play: fn(&mut Me),
    ) {
        let (hand, gate) = (hand.iter().collect(), board.gates().of(seat.index()));
        play(&mut Self { seat, hand, board, gate, route, seen: Seen::default() });
        board.write_note(seat, Operation::Exit, 0);
        gate.arrive();
    }

    pub fn has_cards(&self) -> bool {
        !self.hand.is_empty()
    }

    /// Who plays after our card of this minor round: our neighbour, or the next round's opener.
    pub fn next(&self, round: usize) -> Player {
        let mut from_us = self.route[4 * round..].iter().skip_while(|&&other| other != self.seat);
        from_us.nth(1).copied().unwrap_or(self.seat.after(1))
    }

    /// `sem_wait`.
    #[track_caller]
    pub fn wait(&self, sem: Sem) {
        self.hold_before(Operation::Wait(sem));
        while self.board.semaphore(sem).wait().expect("sem_wait") == Waited::Interrupted {}
    }

    /// `sem_post`.
    #[track_caller]
    pub fn post(&self, sem: Sem) {
        self.hold_before(Operation::Post(sem));
        self.board.semaphore(sem).post().expect("sem_post");
    }

    /// Reads how many cards are down, and which suit has been opened.
    #[track_caller]
    pub fn look(&mut self) -> Seen {
        self.hold_before(Operation::Look);
        let down = self.board.down();
        let first_of_round = (down - down % 4..down).next().and_then(|it| self.board.card(it));
        let is_my_turn = self.route.get(down) == Some(&self.seat);
        self.seen = Seen { is_my_turn, free_place: down, opened: first_of_round.map(Card::suit) };
        self.seen
    }

    /// Plays the card that fits the latest look, into the place that was free then.
    #[track_caller]
    pub fn write_card(&mut self) {
        self.hold_before(Operation::WriteCard);
        let card = card_to_play(self.hand.iter().copied(), self.seen.opened);
        let card = card.and_then(|card| self.hand.remove(&card)).expect("a card is left");
        self.board.write_card(self.seen.free_place, card);
    }

    /// Writes our flag in the shared memory.
    #[track_caller]
    pub fn say_asleep(&self, is_asleep: bool) {
        self.hold_before(Operation::SayAsleep(is_asleep));
        self.board.say_asleep(self.seat, is_asleep);
    }

    /// Reads another player's flag.
    #[track_caller]
    pub fn sees_asleep(&self, other: Player) -> bool {
        self.hold_before(Operation::SeeIfAsleep(other));
        self.board.says_asleep(other)
    }

    #[track_caller]
    fn hold_before(&self, operation: Operation) {
        self.board.write_note(self.seat, operation, Location::caller().line());
        self.gate.arrive();
        self.gate.await_opening();
    }
}
