//! How long the loops of a livelock go on before time is fast-forwarded.

use crate::checkers::sync::model::step::{Enabled, Outlook};

/// So many turns for each task must all be in loops.
const TURNS_IN_LOOPS: u64 = 50;

#[derive(Default)]
pub struct LoopTimer {
    futile_turns: u64,
    has_given_up: bool,
}

impl LoopTimer {
    /// Asked once before each turn. True if it is time to fast-forward.
    pub fn is_spent(&mut self, enabled: &Enabled) -> bool {
        let Some(livelock) = enabled.livelock else {
            *self = Self::default();
            return false;
        };
        match livelock.outlook {
            _ if self.futile_turns < TURNS_IN_LOOPS * livelock.movers => return false,
            Outlook::Endless => return false,
            Outlook::Event => *self = Self::default(),
            Outlook::Hopeless => self.has_given_up = true,
        }
        true
    }

    pub fn count_turn(&mut self) {
        self.futile_turns += 1;
    }

    /// The run only goes on to see whether its hang lasts.
    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }
}
