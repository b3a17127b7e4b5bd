//! Lets a seed choose who takes the next step.
//!
//! A fresh draw at each step would seldom keep one process back for long, and many bugs need
//! just that. So the ready process with the highest priority goes, and priorities change by chance.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::round::{Round, State};
use super::step::Operation;
use crate::games::trick::team::Player;

pub struct Scheduler {
    /// Only its raw words are used, which stay the same between versions of `rand`.
    rng: ChaCha8Rng,
    priorities: [u32; 4],
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Self { priorities: Player::ALL.map(|_| rng.next_u32()), rng }
    }

    pub fn pick(&mut self, round: &Round) -> Option<Player> {
        let picked = round.ready().max_by_key(|player| self.priorities[player.index()])?;
        let state = round.process(picked).state;
        if matches!(state, State::HeldBefore(Operation::Look | Operation::Wait(_)))
            && self.one_in(2)
        {
            // The worst moments to be kept back: having just looked, or just taken something.
            self.priorities[picked.index()] = 0;
        } else if self.one_in(2) {
            self.priorities[picked.index()] = self.rng.next_u32();
        }
        // Otherwise one that polls for its turn could keep the others back forever.
        if self.one_in(16) {
            self.priorities = Player::ALL.map(|_| self.rng.next_u32());
        }
        Some(picked)
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.next_u32().is_multiple_of(chances)
    }
}
