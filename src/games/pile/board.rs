//! The pile game's part of the segment: an instruction and an answer for each step of the route.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::rules::{MAX_PLAYERS, Player};
use super::stack::{Card, End, Weight};
use crate::games::table::{MAX_STEPS, Violation};
use crate::support::os::atomics::atomics_only;

atomics_only! {
    pub struct Board {
        slots: [Slot; MAX_STEPS],
        /// By step, as the low and the high half.
        weights: [[AtomicU64; 2]; MAX_PLAYERS as usize],
    }
}

atomics_only! {
    struct Slot {
        task: AtomicU8,
        /// The card's recipient, or 0 if this step sends none.
        to: AtomicU16,
        collect_from: AtomicU16,
        /// The player's answer; 0 until it is written.
        card: AtomicU32,
    }
}

/// What the referee asks of a player in one step.
#[derive(Clone, Copy)]
pub struct Instruction {
    /// Before its task, the player takes the cards sent to it from this step on.
    pub collect_from: usize,
    pub task: Task,
}

#[derive(Clone, Copy)]
pub enum Task {
    Send {
        end: End,
        to: Player,
    },
    /// Nothing more. The slots are about to be used again, so no card may stay in them.
    Collect,
    Weigh,
}

impl Board {
    pub fn write_instruction(&self, step: usize, instruction: Instruction) {
        let (task, to) = match instruction.task {
            Task::Send { end: End::Top, to } => (1, to.0),
            Task::Send { end: End::Bottom, to } => (2, to.0),
            Task::Collect => (3, 0),
            Task::Weigh => (4, 0),
        };
        let slot = &self.slots[step];
        slot.task.store(task, Relaxed);
        slot.to.store(to, Relaxed);
        slot.collect_from.store(instruction.collect_from as u16, Relaxed);
        slot.card.store(0, Relaxed);
        if let Task::Weigh = instruction.task {
            self.weights[step].iter().for_each(|half| half.store(u64::MAX, Relaxed));
        }
    }

    pub fn instruction(&self, step: usize) -> Result<Instruction, Violation> {
        let slot = &self.slots[step];
        let to = Player(slot.to.load(Relaxed));
        let task = match slot.task.load(Relaxed) {
            1 => Task::Send { end: End::Top, to },
            2 => Task::Send { end: End::Bottom, to },
            3 => Task::Collect,
            4 if step < self.weights.len() => Task::Weigh,
            _ => return Err(Violation::Corrupt),
        };
        Ok(Instruction { collect_from: slot.collect_from.load(Relaxed).into(), task })
    }

    pub fn write_card(&self, step: usize, card: Card) {
        self.slots[step].card.store(card.0, Relaxed);
    }

    pub fn card(&self, step: usize) -> Card {
        Card(self.slots[step].card.load(Relaxed))
    }

    pub fn recipient(&self, step: usize) -> Player {
        Player(self.slots[step].to.load(Relaxed))
    }

    pub fn write_weight(&self, step: usize, weight: Weight) {
        let [low, high] = &self.weights[step];
        low.store(weight.0 as u64, Relaxed);
        high.store((weight.0 >> 64) as u64, Relaxed);
    }

    pub fn weight(&self, step: usize) -> Weight {
        let [low, high] = self.weights[step].each_ref().map(|half| u128::from(half.load(Relaxed)));
        Weight(high << 64 | low)
    }
}
