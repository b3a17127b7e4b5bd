//! What the runs so far have covered.

use std::collections::BTreeSet;
use std::process::ExitStatus;

use super::evidence::Evidence;
use super::footprint::Incompleteness;
use super::record::{Caveat, Ending};

const MOST_CAVEATS: usize = 8;

#[derive(Default)]
pub struct Coverage {
    pub runs: u64,
    pub cut: u64,
    /// Those that a search has ended early, since the rest had been tried, or has made again.
    pub abandoned: u64,
    /// With `--all`.
    pub reach: Option<SearchProgress>,
    pub faults: u64,
    /// The most in one run.
    pub processes: usize,
    /// In choices.
    pub longest: usize,
    pub accesses: u64,
    /// How the first process ended, and in how many runs.
    pub endings: Vec<(ExitStatus, u64)>,
    /// The last line on stderr of a run in which it failed.
    pub complaint: Option<String>,
    pub caveats: BTreeSet<Caveat>,
    pub is_injected: bool,
    pub has_threads: bool,
    /// Some were in code that may be a C library's.
    pub has_doubtful_accesses: bool,
}

/// How far a search has got.
pub struct SearchProgress {
    /// The branches that it knows of and has not tried. Each may lead to many orders.
    pub left: u64,
    /// All orders that leave the plainest one no more often than this have been tried.
    pub deviations_tried: Option<u32>,
    pub doubts: BTreeSet<Incompleteness>,
}

impl SearchProgress {
    pub fn is_complete(&self) -> bool {
        self.left == 0 && self.doubts.is_empty()
    }
}

impl Coverage {
    pub fn add(&mut self, evidence: Evidence<'_>) {
        let record = evidence.record;
        self.runs += 1;
        self.longest = self.longest.max(record.moves.len());
        self.abandoned += u64::from(matches!(record.ending, Ending::Abandoned));
        self.has_threads |= !record.threads.is_empty();
        self.is_injected |= record.is_injected();
        self.cut += u64::from(matches!(record.ending, Ending::StoppedEarly));
        self.processes = self.processes.max(record.processes);
        for entry in record.trace.iter().filter(|it| it.access().is_some()) {
            self.accesses += 1;
            self.has_doubtful_accesses |= evidence.site(entry.actor).is_doubtful;
        }
        match self.endings.iter_mut().find(|(status, _)| Some(*status) == record.status) {
            Some((_, runs)) => *runs += 1,
            None => self.endings.extend(record.status.map(|status| (status, 1))),
        }
        if record.status.and_then(|status| status.code()).is_some_and(|code| code != 0) {
            self.complaint = record.stderr.last_line().or(self.complaint.take());
        }
        let room = MOST_CAVEATS.saturating_sub(self.caveats.len());
        self.caveats.extend(record.caveats.iter().take(room).cloned());
    }
}
