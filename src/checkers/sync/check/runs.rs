//! Makes the runs of a check within its limits, and hands each to the parts that look at it.

use std::time::Duration;

use super::bugs::{BugList, FirstBug};
use super::first_run;
use super::warnings::WarningList;
use crate::checkers::sync::detect::findings::Detector;
use crate::checkers::sync::explain::false_alarm::{is_false_alarm, is_suspect};
use crate::checkers::sync::explain::trial::Trials;
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::coverage::Coverage;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::program::Program;
use crate::checkers::sync::model::record::{Caveat, Ending};
use crate::checkers::sync::report::printer::Printer;
use crate::checkers::sync::report::result::CheckResult;
use crate::checkers::sync::report::summary::summarise;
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
    pub coverage: Coverage,
    runner: Runner<'a>,
    detector: Detector<'a>,
    bugs: BugList<'a>,
    warnings: WarningList<'a>,
    printer: Printer<'a>,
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
        Self {
            settings,
            runner,
            coverage: Coverage::default(),
            detector: Detector::new(&settings.ignored, settings.status),
            bugs: BugList::new(settings),
            warnings: WarningList::new(settings),
            printer: Printer::new(settings),
            true_alarms: 0,
            timeout,
        }
    }

    /// The number of runs that have been counted.
    pub fn runs(&self) -> u64 {
        self.coverage.runs
    }

    /// The terms of the next run.
    pub fn terms(&self, seed: u64) -> Terms {
        let (&Settings { time, runs, log, .. }, is_first) = (self.settings, self.runs() == 0);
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

    /// Makes one run. It is not looked at until it is given to `take`.
    pub fn run<S: Scheduler>(
        &mut self,
        terms: Terms,
        new_scheduler: impl FnMut() -> S,
    ) -> Result<(Run, S), Error> {
        let (settings, runs) = (self.settings, self.runs());
        let (mut run, scheduler) = self.runner.run(terms, new_scheduler, |elapsed| {
            self.printer.show_progress(progress(settings, runs, elapsed))
        })?;
        if settings.runs > 1
            && self.true_alarms < MOST_TRUE_ALARMS
            && is_suspect(&run, settings.status)
        {
            let mut trials = Trials::new(&mut self.runner, &self.detector, &run, Duration::ZERO);
            trials.terms = terms;
            if is_false_alarm(&mut trials, &run)? {
                (run.record.ending, run.record.status) = (Ending::StoppedEarly, None);
                run.record.caveats.insert(Caveat::FalseAlarm);
            } else {
                self.true_alarms += 1;
            }
        }
        Ok((run, scheduler))
    }

    /// Reports what is new in a run. One that does not `count` is counted only if it has a new bug.
    pub fn take(&mut self, run: Run, counts: bool) -> Result<(), Error> {
        // Each hang is proved, and now one of them has been seen to last.
        if matches!(run.record.ending, Ending::Looping(..)) {
            self.timeout = Some(Duration::ZERO);
        }
        let mut size = Ok(());
        if self.runs() == 0 {
            first_run::accept(self.settings, self.runner.evidence(&run))?;
            let terms = self.terms(run.record.seed);
            size = first_run::accept_size(&mut self.runner, terms, &run.record);
            self.printer.start()?;
        }
        if self.settings.log {
            self.printer.log(self.runner.evidence(&run))?;
        }

        let findings = self.detector.survey(self.runner.evidence(&run));
        let known = self.bugs.reports.len();
        let outcome = findings.into_iter().try_for_each(|finding| {
            let printed = self.bugs.reports.len();
            let outcome = self.bugs.take(&mut self.runner, &self.detector, &run, &finding);
            self.bugs.reports[printed..].iter().try_for_each(|it| self.printer.bug(it)).and(outcome)
        });
        let counts = (counts && size.is_ok()) || self.bugs.reports.len() > known;
        self.bugs.end_run(run.record.seed, counts);
        if counts {
            self.coverage.add(self.runner.evidence(&run), self.settings.status);
            self.warnings.take(&self.detector, self.runner.evidence(&run));
        }
        if self.settings.same_output {
            self.detector.compare_others_with(run.record);
        }
        outcome.and(size)
    }

    /// Reports what is new in a run that is not part of a search. True if it has a new bug.
    pub fn take_uncounted(&mut self, run: Run) -> Result<bool, Error> {
        let (known, coverage) = (self.bugs.reports.len(), self.coverage.clone());
        let outcome = self.take(run, false);
        self.coverage = coverage;
        outcome.map(|()| self.bugs.reports.len() > known)
    }

    pub fn program(&self) -> &Program {
        self.runner.program()
    }

    /// Prints the warnings and the last lines. `error` is what has stopped the check, if anything.
    pub fn finish(self, error: Option<String>) -> Result<CheckResult, Error> {
        let Self { settings, coverage, runner, detector, bugs, warnings, mut printer, .. } = self;
        let mut warnings = warnings.finish(&coverage, !bugs.reports.is_empty(), &bugs.explained);
        let mut bugs = bugs.reports;
        if settings.strict {
            warnings.iter().try_for_each(|it| printer.bug(it))?;
            bugs.append(&mut warnings);
        }
        let summary =
            summarise(settings, &coverage, runner.program(), !bugs.is_empty(), detector.ignores());
        let lacks_a_proof = settings.all && settings.strict && !summary.is_complete;
        let result = CheckResult { bugs, warnings, summary, error, lacks_a_proof };
        printer.finish(&result)?;
        Ok(result)
    }

    /// Ends the search of `--watch`, and takes its progress bar away.
    pub fn into_first_bug(self) -> (Runner<'a>, Option<FirstBug>) {
        (self.runner, self.bugs.first)
    }

    pub fn is_over(&self) -> bool {
        self.runner.elapsed() >= self.settings.time || self.bugs.first.is_some()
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
