//! What lies in a lesson's segment.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::step::{Operation, Sem};
use crate::games::table::Gates;
use crate::games::trick::card::Card;
use crate::games::trick::team::Player;
use crate::support::error::Error;
use crate::support::os::atomics::atomics_only;
use crate::support::os::segment::Segment;
use crate::support::os::semaphore::Semaphore;

const PLAYERS: usize = Player::ALL.len();

atomics_only! {
    struct Data {
        /// The whole major round, in order of play.
        cards: [AtomicU8; 52],
        down: AtomicU8,
        asleep: [AtomicU8; PLAYERS],
        notes: [Note; PLAYERS],
    }
}

atomics_only! {
    /// What a player is held before, for the referee.
    struct Note {
        operation: AtomicU8,
        line: AtomicU32,
    }
}

/// The data, a protocol's semaphores, and the gates.
pub struct Board(Segment<Data>);

impl Board {
    pub fn create() -> Result<Self, Error> {
        Segment::create(PLAYERS + Gates::semaphores_for(PLAYERS)).map(Self)
    }

    pub fn semaphore(&self, sem: Sem) -> &Semaphore {
        &self.0.semaphores()[sem.index()]
    }

    pub fn gates(&self) -> Gates<'_> {
        Gates::new(&self.0.semaphores()[PLAYERS..])
    }

    pub fn down(&self) -> usize {
        self.0.data().down.load(Relaxed).into()
    }

    pub fn card(&self, place: usize) -> Option<Card> {
        Card::from_code(self.0.data().cards.get(place)?.load(Relaxed))
    }

    pub fn write_card(&self, place: usize, card: Card) {
        self.0.data().cards[place].store(card.code(), Relaxed);
        self.0.data().down.store(place as u8 + 1, Relaxed);
    }

    pub fn says_asleep(&self, player: Player) -> bool {
        self.0.data().asleep[player.index()].load(Relaxed) != 0
    }

    pub fn say_asleep(&self, player: Player, is_asleep: bool) {
        self.0.data().asleep[player.index()].store(is_asleep.into(), Relaxed);
    }

    pub fn write_note(&self, player: Player, operation: Operation, line: u32) {
        let note = &self.0.data().notes[player.index()];
        note.operation.store(operation.code(), Relaxed);
        note.line.store(line, Relaxed);
    }

    /// The operation that a player is held before, and its line.
    pub fn note(&self, player: Player) -> (Operation, u32) {
        let note = &self.0.data().notes[player.index()];
        let operation = Operation::from_code(note.operation.load(Relaxed));
        (operation.unwrap_or(Operation::Exit), note.line.load(Relaxed))
    }
}
