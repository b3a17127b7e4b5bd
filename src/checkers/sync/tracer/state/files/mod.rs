//! The files of a run: where the program prints, and the names and objects that it has made.

pub mod buffers;
pub mod leftovers;

use std::rc::Rc;

use self::buffers::Buffers;
use self::leftovers::Leftovers;
use crate::checkers::os::turns::{Turn, Turns};
use crate::checkers::sync::model::record::{Ending, Leftover, Memory, Record};
use crate::checkers::sync::model::trace::{Entry, Note};
use crate::checkers::sync::tracer::output::Capture;
use crate::checkers::sync::tracer::plan::Plan;
use crate::checkers::sync::tracer::private_names::PrivateNames;

pub struct Files {
    output: Capture,
    buffers: Buffers,
    leftovers: Leftovers,
    turns: Rc<Turns>,
    private_names: Rc<PrivateNames>,
    reaches_outside: bool,
}

impl Files {
    pub fn new(output: Capture, plan: &Plan<'_>) -> Self {
        Self {
            output,
            buffers: Buffers::default(),
            leftovers: Leftovers::default(),
            turns: Rc::clone(&plan.turns),
            private_names: Rc::clone(&plan.private_names),
            reaches_outside: false,
        }
    }

    pub fn output(&self) -> &Capture {
        &self.output
    }

    pub fn output_mut(&mut self) -> &mut Capture {
        &mut self.output
    }

    pub fn buffers_mut(&mut self) -> &mut Buffers {
        &mut self.buffers
    }

    pub fn leftovers(&self) -> &Leftovers {
        &self.leftovers
    }

    pub fn leftovers_mut(&mut self) -> &mut Leftovers {
        &mut self.leftovers
    }

    pub fn private_names(&self) -> &PrivateNames {
        &self.private_names
    }

    /// False if another check is using the name.
    pub fn try_take_turn(&self, turn: Turn) -> bool {
        self.turns.try_take(turn)
    }

    /// Whether the program has opened a socket, so that a wait may be for something outside the run.
    pub fn reaches_outside(&self) -> bool {
        self.reaches_outside
    }

    pub fn note_reaching_outside(&mut self) {
        self.reaches_outside = true;
    }

    /// Removes what the program has made, and adds what is known of its files to `record`. The
    /// processes must have ended.
    pub fn close(mut self, record: Record) -> Record {
        let is_injection = |it: &Entry| matches!(it.note(), Some(Note::Injected { .. }));
        if matches!(record.ending, Ending::Finished) && !record.trace.iter().any(is_injection) {
            self.leftovers.spare_ordinary_files();
        }
        let (names, [stdout, stderr]) = (&self.private_names, self.output.close());
        let memory = |it: Memory| Memory { backing: names.public_backing(it.backing), ..it };
        let leftover = |it: Leftover| Leftover { resource: names.public(it.resource), ..it };
        Record {
            memories: record.memories.into_iter().map(memory).collect(),
            stdout,
            stderr,
            leftovers: self.leftovers.remove().into_iter().map(leftover).collect(),
            doublings: self.buffers.close(),
            ..record
        }
    }
}
