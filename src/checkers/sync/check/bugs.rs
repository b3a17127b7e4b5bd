//! Keeps one report for each mistake, and has each new bug diagnosed within the time for that.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::detect::keys;
use crate::checkers::sync::detect::known::KnownBugs;
use crate::checkers::sync::explain::diagnosis::{Diagnosed, add_a_fix, diagnose, without_runs};
use crate::checkers::sync::explain::trial::Trials;
use crate::checkers::sync::model::bug::{Bug, Repetition};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::report::bugs::report;
use crate::checkers::sync::report::content::{Consequence, Report};
use crate::checkers::sync::runner::Runner;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;

/// All diagnoses together take at most this share of `--time`.
const DIAGNOSES_SHARE: f64 = 0.33;
/// The cause of one bug may take this share of what is left of that, and then its fix the same.
const SHARE_OF_ONE: f64 = 0.6;

/// The bug that `--watch` leads to, and the run that shows it.
pub struct FirstBug {
    pub run: Run,
    pub bug: Bug,
}

pub struct BugList<'a> {
    settings: &'a Settings,
    known: KnownBugs,
    time_left: Duration,
    pub reports: Vec<Report>,
    /// What the latest run has shown: the number of a report, and the kind that it has shown as.
    latest: BTreeSet<(usize, Kind)>,
    /// The kinds of warning that the cause of a bug has told of.
    pub explained: Vec<Kind>,
    /// With `--watch`, the first bug is kept here and not reported.
    pub first: Option<FirstBug>,
}

impl<'a> BugList<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let share = if settings.runs == 1 { 0.0 } else { DIAGNOSES_SHARE };
        let time_left = settings.time.mul_f64(share);
        Self {
            settings,
            known: KnownBugs::default(),
            time_left,
            reports: Vec::new(),
            latest: BTreeSet::new(),
            explained: Vec::new(),
            first: None,
        }
    }

    /// Adds a report if the finding is a new mistake. It does so even if a further run fails.
    pub fn take(
        &mut self,
        runner: &mut Runner<'a>,
        detector: &Detector<'a>,
        run: &Run,
        finding: &Finding,
    ) -> Result<(), Error> {
        if self.first.is_some() {
            return Ok(());
        }
        let mut outcome = Ok(());
        let number = match self.known.find(&finding.keys) {
            Some(number) => number,
            None => {
                let bug = without_runs(runner.evidence(run), finding, Repetition::Untried);
                let mut diagnosed = Diagnosed { run: None, bug };
                outcome = self.diagnose(runner, detector, run, finding, &mut diagnosed);
                self.add(runner, run, diagnosed)
            }
        };
        self.known.add(&finding.keys, number);
        self.latest.insert((number, finding.symptom.kind()));
        outcome
    }

    /// Counts the findings of a run, once they have all been taken.
    pub fn end_run(&mut self, seed: u64, counts: bool) {
        for (number, kind) in std::mem::take(&mut self.latest).into_iter().filter(|_| counts) {
            let Some(report) = self.reports.get_mut(number) else { continue };
            match report.consequences.iter_mut().find(|it| it.kind == kind) {
                _ if kind == report.kind => report.runs += 1,
                Some(known) => known.runs += 1,
                None => report.consequences.push(Consequence { kind, runs: 1, first_seed: seed }),
            }
        }
    }

    /// Improves `diagnosed` by further runs, until its cause turns out to be known.
    fn diagnose(
        &mut self,
        runner: &mut Runner<'a>,
        detector: &Detector<'a>,
        run: &Run,
        finding: &Finding,
        diagnosed: &mut Diagnosed,
    ) -> Result<(), Error> {
        if self.time_left.is_zero()
            || self.known_cause(runner.evidence(run), &diagnosed.bug).is_some()
        {
            return Ok(());
        }
        let trials = &mut Trials::new(runner, detector, run, self.time_left);
        let outcome =
            trials.within(SHARE_OF_ONE, |it| diagnose(it, run, finding)).and_then(|better| {
                *diagnosed = better;
                let shown = diagnosed.run.as_ref().unwrap_or(run);
                // A run with a fix may write what the program itself never would.
                if self.settings.keep_files
                    || self.known_cause(trials.evidence(shown), &diagnosed.bug).is_some()
                {
                    return Ok(());
                }
                let runs = self.settings.runs;
                trials
                    .within(SHARE_OF_ONE, |it| add_a_fix(it, shown, run, &mut diagnosed.bug, runs))
            });
        self.time_left = trials.time_left();
        outcome
    }

    /// Gives the number of the bug's report, which is an earlier one if they have one cause.
    fn add(
        &mut self,
        runner: &Runner<'a>,
        run: &Run,
        Diagnosed { run: better, bug }: Diagnosed,
    ) -> usize {
        let evidence = runner.evidence(better.as_ref().unwrap_or(run));
        let known = self.known_cause(evidence, &bug);
        let number = known.unwrap_or(self.reports.len());
        self.known.add(&keys::of_cause(evidence, &bug.cause), number);
        self.explained.extend(bug.cause.iter().filter_map(|it| it.warning()));
        if self.settings.watch {
            self.first = Some(FirstBug { run: better.unwrap_or_else(|| run.clone()), bug });
        } else if known.is_none() {
            self.reports.push(report(self.settings, evidence, &bug));
        }
        number
    }

    fn known_cause(&self, evidence: Evidence<'_>, bug: &Bug) -> Option<usize> {
        self.known.find(&keys::of_cause(evidence, &bug.cause))
    }
}
