//! The result of a check, as data. Text, JSON, JUnit, the rows and the exit status all read this.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::content::Report;
use super::search::NO_PROOF;
use crate::support::error::Error;

#[derive(Default, Serialize, Deserialize)]
pub struct CheckResult {
    pub bugs: Vec<Report>,
    pub warnings: Vec<Report>,
    pub summary: Summary,
    /// Why the check could not be finished. The other fields hold what was found before that.
    pub error: Option<String>,
    /// `--all --strict` has asked for a proof, and there is none.
    pub lacks_a_proof: bool,
}

/// What the runs covered.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub runs: u64,
    pub stopped_early: u64,
    /// The runs in which every process ended, and the first one as `--status` expects.
    pub ended_as_expected: u64,
    /// Every run was stopped before its end.
    pub has_no_ending: bool,
    /// The most processes in one run.
    pub processes: usize,
    /// The most threads that one run has started.
    pub threads: usize,
    pub accesses: u64,
    /// Each way in which the first process ended, and in how many runs.
    pub endings: BTreeMap<String, u64>,
    /// With `--all`, the number of schedules that were tried.
    pub schedules: Option<u64>,
    /// `--all` has tried every schedule.
    pub is_complete: bool,
    pub notes: Vec<String>,
    /// The sentences that say what was left untried.
    pub extent: String,
}

impl CheckResult {
    /// The result of a check that could not begin.
    pub fn failed(error: String) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    pub fn has_reports(&self) -> bool {
        !self.bugs.is_empty() || !self.warnings.is_empty()
    }

    /// What decides the exit status.
    pub fn exit(&self) -> Result<(), Error> {
        match &self.error {
            Some(message) => Err(Error::Failed(message.clone())),
            None if !self.bugs.is_empty() => Err(Error::Fault),
            None if self.lacks_a_proof => Err(Error::Failed(NO_PROOF.to_owned())),
            None => Ok(()),
        }
    }
}
