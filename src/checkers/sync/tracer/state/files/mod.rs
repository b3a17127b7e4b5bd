//! The files of a run: where the program prints, and the names and objects that it has made.

pub mod buffers;
pub mod leftovers;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::buffers::Buffers;
use self::leftovers::Leftovers;
use crate::checkers::sync::isolation::Isolation;
use crate::checkers::sync::model::record::Record;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::tracer::output::Capture;
use crate::checkers::sync::tracer::plan::Plan;

pub struct Files {
    output: Capture,
    buffers: Buffers,
    leftovers: Leftovers,
    isolation: Rc<RefCell<Isolation>>,
    reaches_outside: bool,
    written: u64,
}

impl Files {
    pub fn new(output: Capture, plan: &Plan<'_>) -> Self {
        Self {
            output,
            buffers: Buffers::default(),
            leftovers: Leftovers::default(),
            isolation: Rc::clone(plan.isolation),
            reaches_outside: false,
            written: 0,
        }
    }

    pub fn output(&self) -> &Capture {
        &self.output
    }

    /// Takes what the program has printed, or added to the file of `--output`. `None` if nothing.
    pub fn drain_output(&mut self) -> Option<Vec<Note>> {
        let files = &self.isolation.borrow().files;
        let file = files.has_output().then(|| files.open_output().ok().flatten());
        match file.and_then(|file| self.output.follow(file)) {
            Some(added) => Some(self.output.drain().into_iter().flatten().chain([added]).collect()),
            None => self.output.drain(),
        }
    }

    pub fn count_written(&mut self, bytes: u64) {
        self.written += bytes;
    }

    /// The bytes that the run has written to ordinary files.
    pub fn written(&self) -> u64 {
        self.written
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

    pub fn isolation(&self) -> Rc<RefCell<Isolation>> {
        Rc::clone(&self.isolation)
    }

    /// Where the file that the run sees at `path` really is.
    pub fn actual(&self, path: &Path) -> PathBuf {
        self.isolation.borrow().files.actual(path)
    }

    /// The path under which the run knows a file that the kernel calls `actual`.
    pub fn shown(&self, actual: &Path) -> PathBuf {
        self.isolation.borrow().files.shown(actual)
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
        let leftovers = self.leftovers.remove(|path| self.isolation.borrow().files.actual(path));
        let [stdout, stderr] = self.output.close();
        Record { stdout, stderr, leftovers, doublings: self.buffers.close(), ..record }
    }
}
