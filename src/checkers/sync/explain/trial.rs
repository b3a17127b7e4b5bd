//! The one way to run the program again: with a scheduler, within a time, and with its bugs found.

use std::time::Duration;

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::runner::{Runner, Terms};
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;

/// Further runs that are like an earlier one in all but their schedule.
pub struct Trials<'a, 'settings> {
    runner: &'a mut Runner<'settings>,
    pub detector: &'a Detector<'settings>,
    pub terms: Terms,
}

pub struct Trial<S> {
    pub run: Run,
    pub findings: Vec<Finding>,
    pub scheduler: S,
}

impl<'a, 'settings> Trials<'a, 'settings> {
    /// The trials have the seed of `original`, and together take at most `time`.
    pub fn new(
        runner: &'a mut Runner<'settings>,
        detector: &'a Detector<'settings>,
        original: &Run,
        time: Duration,
    ) -> Self {
        let until = runner.elapsed() + time;
        let terms = Terms {
            seed: original.record.seed,
            trace_level: TraceLevel::Close,
            hides_jumps: false,
            until,
            last_moment: until,
            // A hang is proved before it is timed, and the original has been seen to last.
            timeout: Some(Duration::ZERO),
        };
        Self { runner, detector, terms }
    }

    pub fn run<S: Scheduler>(
        &mut self,
        new_scheduler: impl FnMut() -> S,
    ) -> Result<Trial<S>, Error> {
        self.run_on(self.terms, new_scheduler)
    }

    pub fn run_on<S: Scheduler>(
        &mut self,
        terms: Terms,
        new_scheduler: impl FnMut() -> S,
    ) -> Result<Trial<S>, Error> {
        let (run, scheduler) = self.runner.run(terms, new_scheduler, |_| {})?;
        let findings = self.detector.survey(self.evidence(&run));
        Ok(Trial { run, findings, scheduler })
    }

    /// Lets `work` take at most this share of the time that is left.
    pub fn within<T>(
        &mut self,
        share: f64,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (whole, until) = (self.terms, self.runner.elapsed() + self.time_left().mul_f64(share));
        (self.terms.until, self.terms.last_moment) = (until, until);
        let outcome = work(self);
        self.terms = whole;
        outcome
    }

    pub fn evidence<'b>(&'b self, run: &'b Run) -> Evidence<'b> {
        self.runner.evidence(run)
    }

    pub fn time_left(&self) -> Duration {
        self.terms.until.saturating_sub(self.runner.elapsed())
    }

    pub fn is_over(&self) -> bool {
        self.time_left().is_zero()
    }
}
