//! What the runs of a check have covered so far.

use std::collections::BTreeSet;
use std::process::ExitStatus;

use super::evidence::Evidence;
use super::footprint::Incompleteness;
use super::record::{Caveat, Ending};
use super::status::ExpectedStatus;

const MOST_CAVEATS: usize = 8;

#[derive(Clone, Default)]
pub struct Coverage {
    pub runs: u64,
    pub stopped_early: u64,
    /// The runs in which every process ended, and the first one as `--status` expects.
    pub ended_as_expected: u64,
    /// The runs that a search has given up because their rest had been tried, or has made again.
    pub abandoned: u64,
    /// How far `--all` has got.
    pub search: Option<SearchProgress>,
    /// The most processes in one run.
    pub processes: usize,
    /// The most choices in one run.
    pub longest: usize,
    pub accesses: u64,
    /// How the first process ended, and in how many runs.
    pub endings: Vec<(ExitStatus, u64)>,
    pub caveats: BTreeSet<Caveat>,
    pub is_injected: bool,
    /// The most threads that one run has started.
    pub threads: usize,
    /// Some accesses were in code that may be a C library's.
    pub has_doubtful_accesses: bool,
}

/// How far a search has got.
#[derive(Clone)]
pub struct SearchProgress {
    /// The branches that it knows of and has not tried. Each may lead to many schedules.
    pub left: u64,
    /// All schedules that leave the first one no more often than this have been tried.
    pub deviations_tried: Option<u32>,
    pub doubts: BTreeSet<Incompleteness>,
}

impl SearchProgress {
    pub fn is_complete(&self) -> bool {
        self.left == 0 && self.doubts.is_empty()
    }
}

impl Coverage {
    pub fn add(&mut self, evidence: Evidence<'_>, expected: ExpectedStatus) {
        let record = evidence.record;
        self.runs += 1;
        self.longest = self.longest.max(record.moves.len());
        self.abandoned += u64::from(matches!(record.ending, Ending::Abandoned));
        self.stopped_early += u64::from(matches!(record.ending, Ending::StoppedEarly));
        self.ended_as_expected += u64::from(expected.is_met_by(record));
        self.threads = self.threads.max(record.threads.len());
        self.is_injected |= record.is_injected();
        self.processes = self.processes.max(record.processes);
        for entry in record.trace.iter().filter(|it| it.access().is_some()) {
            self.accesses += 1;
            self.has_doubtful_accesses |= evidence.site(entry.actor).is_doubtful;
        }
        match self.endings.iter_mut().find(|(status, _)| Some(*status) == record.status) {
            Some((_, runs)) => *runs += 1,
            None => self.endings.extend(record.status.map(|status| (status, 1))),
        }
        let room = MOST_CAVEATS.saturating_sub(self.caveats.len());
        self.caveats.extend(record.caveats.iter().take(room).cloned());
    }

    /// Whether every run was stopped before its end.
    pub fn has_no_ending(&self) -> bool {
        self.stopped_early > 0 && self.stopped_early + self.abandoned == self.runs
    }
}
