//! The turns of one check. A run that meets another check is made again when its turn has come.

use std::collections::BTreeSet;

use super::withheld::Withheld;
use crate::checkers::os::turns::{Turn, Turns};
use crate::support::error::Error;

#[derive(Default)]
pub struct TurnTaker {
    held: Turns,
    /// The turns that another check has been seen to take.
    contested: BTreeSet<Turn>,
}

impl TurnTaker {
    /// Before a run, waits for the contested turns.
    pub fn wait(&mut self) -> Result<(), Error> {
        self.give_back();
        self.held = Turns::wait_for(&self.contested)?;
        Ok(())
    }

    pub fn take(&mut self, turn: Turn) -> Result<(), Withheld> {
        if self.held.try_take(&turn)? {
            return Ok(());
        }
        self.contested.insert(turn);
        Err(Withheld::Restart)
    }

    pub fn give_back(&mut self) {
        self.held = Turns::default();
    }
}
