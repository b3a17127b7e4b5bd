//! Makes the runs of a check within its limits, and hands each to the verdict.

use std::time::Duration;

use super::verdict::Verdict;
use crate::checkers::sync::explain::false_alarm::{is_false_alarm, is_suspect};
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::record::{Caveat, Ending};
use crate::checkers::sync::runner::{Runner, Terms};
use crate::checkers::sync::settings::Settings;
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;
use crate::support::progress::Progress;

/// The first run may take this share of the time, to find out whether the program ends.
const FIRST_RUN_SHARE: f64 = 0.4;
/// A run may be this many times as long as the longest one that ended.
const SLACK: u64 = 4;
const LEAST_STEPS: u64 = 20_000;
/// After this many suspect runs have proved to be real, the clocks are no longer suspected.
const MOST_TRUE_ALARMS: u32 = 8;

pub struct Check<'a> {
    pub settings: &'a Settings,
    pub runner: Runner<'a>,
    pub verdict: Verdict<'a>,
    true_alarms: u32,
    /// How long a hang must last. `None` if no time is enough.
    timeout: Option<Duration>,
}

/// The steps after which a run is stopped, given the longest run that has ended.
pub fn step_limit(longest: u64) -> u64 {
    LEAST_STEPS.max(SLACK * longest)
}

impl<'a> Check<'a> {
    pub fn new(settings: &'a Settings, runner: Runner<'a>) -> Self {
        let timeout = Some(settings.timeout).filter(|it| !it.is_zero());
        Self { settings, runner, verdict: Verdict::new(settings), true_alarms: 0, timeout }
    }

    /// The number of runs that have been counted.
    pub fn runs(&self) -> u64 {
        self.verdict.runs()
    }

    pub fn terms(&self, seed: u64) -> Terms {
        let (&Settings { time, runs, log, .. }, is_first) =
            (self.settings, self.verdict.runs() == 0);
        let share = if is_first && runs > 1 { time.mul_f64(FIRST_RUN_SHARE) } else { time };
        let trace_level = if is_first || log { TraceLevel::Close } else { TraceLevel::Plain };
        let until = time.min(self.runner.elapsed() + share);
        Terms {
            seed,
            trace_level,
            hides_jumps: false,
            until,
            last_moment: time,
            timeout: self.timeout,
        }
    }

    pub fn run<S: Scheduler>(
        &mut self,
        terms: Terms,
        new_scheduler: impl FnMut() -> S,
    ) -> Result<(Run, S), Error> {
        let (settings, runs) = (self.settings, self.verdict.runs());
        let (mut case, scheduler) = self.runner.run(terms, new_scheduler, |elapsed| {
            self.verdict.show_progress(progress(settings, runs, elapsed))
        })?;
        if settings.runs > 1 && self.true_alarms < MOST_TRUE_ALARMS && is_suspect(&case) {
            if is_false_alarm(&mut self.runner, terms, &case)? {
                (case.record.ending, case.record.status) = (Ending::StoppedEarly, None);
                case.record.caveats.insert(Caveat::FalseAlarm);
            } else {
                self.true_alarms += 1;
            }
        }
        Ok((case, scheduler))
    }

    pub fn take(&mut self, case: Run, counts: bool) -> Result<(), Error> {
        // Each hang is proved, and now one of them has been seen to last.
        if matches!(case.record.ending, Ending::Looping(..)) {
            self.timeout = Some(Duration::ZERO);
        }
        self.verdict.take(&mut self.runner, case, counts)
    }

    pub fn is_over(&self) -> bool {
        self.runner.elapsed() >= self.settings.time || self.verdict.has_fault_to_watch()
    }
}

/// By whichever limit is nearer.
fn progress(settings: &Settings, runs: u64, elapsed: Duration) -> Progress {
    if runs as f64 / settings.runs as f64 >= elapsed.div_duration_f64(settings.time) {
        return Progress { done: runs, total: settings.runs, unit: "runs" };
    }
    Progress {
        done: elapsed.as_secs(),
        total: settings.time.as_secs_f64().ceil() as u64,
        unit: "seconds",
    }
}
