//! The solutions that are to be checked, and how.

use std::path::PathBuf;
use std::time::Duration;

use super::checks::examine;
use super::report::Report;
use super::solution::Solution;
use super::verdict::{Check, Verdict};
use crate::checkers::grading::class::{self, NO_ANSWER};
use crate::checkers::os::program::keeper::Keeper;
use crate::support::error::Error;
use crate::support::os::output::{Output, say};

const NO_LISTENER: &str = "this system refuses a seccomp listener, so games take turns and what \
    they leave behind stays; Linux 5.7 or later has one";

pub struct Class {
    pub programs: Vec<PathBuf>,
    /// At least one, in the order of [`Check::ALL`].
    pub checks: Vec<Check>,
    pub timeout: Duration,
    pub jobs: usize,
}

impl Class {
    /// [`Error::Fault`] if any program fails.
    pub fn check(&self, mut report: Report) -> Result<(), Error> {
        let (total, mut stdout, mut passed) = (self.programs.len(), Output::stdout(), 0);
        let class = class::Class::new(total, self.jobs)?;
        if !class.workers.can_listen {
            say(NO_LISTENER);
        }
        stdout.print(&report.head())?;
        let examine = |index: usize, keeper: &Keeper| {
            let solution = Solution::new(keeper, &self.programs[index], self.timeout);
            serde_json::to_vec(&examine(&solution, &self.checks)).unwrap_or_default()
        };
        class.check(examine, |index, answer| {
            let verdict = self.verdict(answer);
            passed += usize::from(verdict.passed());
            report.row(&self.programs[index], &verdict)
        })?;
        stdout.print(&report.foot(passed, total))?;
        if passed == total { Ok(()) } else { Err(Error::Fault) }
    }

    fn verdict(&self, answer: &[u8]) -> Verdict {
        serde_json::from_slice(answer).unwrap_or_else(|_| {
            let mut verdict = Verdict::open(&self.checks);
            verdict.fail_outright(NO_ANSWER.to_owned());
            verdict
        })
    }
}
