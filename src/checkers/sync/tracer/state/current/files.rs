//! The program's output, and the names and objects that it has made.

use super::Current;
use super::trace::UsesTrace;
use crate::checkers::os::turns::Turn;
use crate::checkers::sync::isolation::withheld::Withheld;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::tracer::state::files::Files;
use crate::checkers::sync::tracer::state::journal::AbortReason;

pub trait UsesFiles {
    fn files(&self) -> &Files;

    fn files_mut(&mut self) -> &mut Files;

    fn note_made(&mut self, resource: Resource);

    /// False if another check has it. The run then ends here, and is made again later.
    fn take_turn(&mut self, turn: Turn) -> bool;

    /// Ends the run, since one of its calls can be neither made nor answered.
    fn abort_for(&mut self, withheld: Withheld);

    /// Takes in what the program has printed. True if there was something.
    fn drain_output(&mut self) -> bool;
}

impl UsesFiles for Current<'_> {
    fn files(&self) -> &Files {
        &self.machine.files
    }

    fn files_mut(&mut self) -> &mut Files {
        &mut self.machine.files
    }

    fn note_made(&mut self, resource: Resource) {
        let maker = self.task().actor();
        self.files_mut().leftovers_mut().add(resource, maker, false);
    }

    fn take_turn(&mut self, turn: Turn) -> bool {
        let taken = self.files().isolation().borrow_mut().take_turn(turn);
        taken.map_err(|withheld| self.abort_for(withheld)).is_ok()
    }

    fn abort_for(&mut self, withheld: Withheld) {
        self.machine.journal.abort_run(match withheld {
            Withheld::Failed(error) => AbortReason::Failed(error),
            _ => AbortReason::Restart,
        });
    }

    fn drain_output(&mut self) -> bool {
        let Some(notes) = self.files_mut().drain_output() else { return false };
        notes.into_iter().for_each(|note| self.note(note));
        true
    }
}
