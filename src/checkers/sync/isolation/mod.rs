//! Makes each run independent of the runs before it, of other checks and of the user's files.
//!
//! It stands between the program and the kernel, and translates a system call's arguments on the
//! way in and its results on the way out. So it needs no namespace and no privilege.
//!
//! | Part | Job |
//! |---|---|
//! | `files/` | A file that a run changes is first copied to a scratch folder, and the run uses the copy |
//! | `pids/` | The pids that a run sees are fixed by its seed |
//! | `turns` | What cannot be made private, such as a System V key, is used by one check at a time |
//! | `caller`, `withheld` | The thread that makes a call, and why a call may not reach the kernel |

pub mod caller;
pub mod files;
pub mod pids;
mod turns;
pub mod withheld;

use caller::{Arguments, Caller, Replacements};
use files::PrivateFiles;
use files::calls::GivenPath;
use pids::Pids;
use turns::TurnTaker;
use withheld::Withheld;

use super::arch::Sysno;
use crate::checkers::os::turns::Turn;
use crate::support::error::Error;

/// One for all the runs of a check. Dropping it removes the scratch folders.
#[derive(Default)]
pub struct Isolation {
    pub files: PrivateFiles,
    pub pids: Pids,
    turns: TurnTaker,
}

impl Isolation {
    /// With `keeps_files`, only new shared memory and semaphores are private. For a search of all
    /// schedules, each file is the same one throughout a run, so that all its uses conflict.
    pub fn new(keeps_files: bool, is_for_a_search: bool) -> Self {
        Self { files: PrivateFiles::new(keeps_files, is_for_a_search), ..Self::default() }
    }

    /// Waits until no other check uses what earlier runs have needed.
    pub fn wait_for_turns(&mut self) -> Result<(), Error> {
        self.turns.wait()
    }

    pub fn begin_run(&mut self, seed: u64) -> Result<(), Error> {
        self.pids = Pids::new(seed);
        self.files.begin_run()
    }

    /// Drops the run's changes to files, and lets other checks have their turns.
    pub fn end_run(&mut self) -> Result<(), Error> {
        self.turns.give_back();
        self.files.end_run()
    }

    pub fn take_turn(&mut self, turn: Turn) -> Result<(), Withheld> {
        self.turns.take(turn)
    }

    /// The paths that a call names, each followed to its end.
    pub fn paths(&self, caller: &dyn Caller, number: Sysno, given: Arguments) -> Vec<GivenPath> {
        self.files.paths(caller, &self.pids, number, given)
    }

    /// Prepares a call for the kernel. `given` has real pids, and `paths` are the call's.
    pub fn enter(
        &mut self,
        caller: &mut dyn Caller,
        number: Sysno,
        given: Arguments,
        paths: &[GivenPath],
    ) -> Result<Replacements, Withheld> {
        self.pids.enter(caller, number, given)?;
        self.files.enter(caller, &self.pids, &mut self.turns, (number, given), paths)
    }

    /// Translates what the kernel has answered. Gives the result that the program is to get.
    pub fn leave(
        &mut self,
        caller: &mut dyn Caller,
        number: Sysno,
        given: Arguments,
        paths: &[GivenPath],
        result: i64,
    ) -> Result<i64, Error> {
        self.files.leave(caller, (number, given), paths, result)?;
        Ok(self.pids.leave(caller, number, given, result))
    }
}
