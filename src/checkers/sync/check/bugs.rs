//! Keeps one report for each bug of a check, and has each new bug diagnosed within the time for that.

use std::time::Duration;

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::explain::diagnosis::{Diagnosed, diagnose, without_runs};
use crate::checkers::sync::explain::trial::Trials;
use crate::checkers::sync::model::bug::{Bug, Repetition};
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::report::bugs::report;
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::runner::Runner;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;

/// All diagnoses together take this share of `--time`.
const DIAGNOSES_SHARE: f64 = 0.2;
/// One diagnosis takes this share of what is left of that.
const DIAGNOSIS_SHARE: f64 = 0.7;

/// The bug that `--watch` leads to, and the run that shows it.
pub struct FirstBug {
    pub run: Run,
    pub bug: Bug,
}

pub struct BugList<'a> {
    settings: &'a Settings,
    time_left: Duration,
    pub reports: Vec<Report>,
    /// The kinds of warning that the cause of a bug has told of.
    pub explained: Vec<Kind>,
    /// With `--watch`, the first bug is kept here and not reported.
    pub first: Option<FirstBug>,
}

impl<'a> BugList<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let share = if settings.runs == 1 { 0.0 } else { DIAGNOSES_SHARE };
        let (reports, explained, first) = Default::default();
        Self { settings, time_left: settings.time.mul_f64(share), reports, explained, first }
    }

    /// Adds a report if the finding is new. It does so even if a further run then fails.
    pub fn take(
        &mut self,
        runner: &mut Runner<'a>,
        detector: &mut Detector<'a>,
        run: &Run,
        finding: Finding,
    ) -> Result<(), Error> {
        if self.first.is_some()
            || !detector.claim(&finding)
            || detector.has_known_cause(runner.evidence(run), &finding.symptom)
        {
            return Ok(());
        }
        let (diagnosed, outcome) = match self.diagnose(runner, detector, run, &finding) {
            Ok(Some(diagnosed)) => (diagnosed, Ok(())),
            other => {
                (without_runs(runner.evidence(run), finding, Repetition::Untried), other.map(drop))
            }
        };
        let Diagnosed { run: better, mut bug } = diagnosed;
        let evidence = runner.evidence(better.as_ref().unwrap_or(run));
        detector.drop_harmless_exits(evidence, &mut bug);
        if self.settings.watch {
            self.first = Some(FirstBug { run: better.unwrap_or_else(|| run.clone()), bug });
        } else if !detector.has_known_cause(evidence, &bug.symptom) {
            detector.note_reported(evidence, &bug);
            self.explained.extend(bug.clues.iter().filter_map(|it| it.warning()));
            self.reports.push(report(self.settings, evidence, &bug));
        }
        outcome
    }

    /// `None` if there is no time left.
    fn diagnose(
        &mut self,
        runner: &mut Runner<'a>,
        detector: &Detector<'a>,
        run: &Run,
        finding: &Finding,
    ) -> Result<Option<Diagnosed>, Error> {
        if self.time_left.is_zero() {
            return Ok(None);
        }
        let (start, time) = (runner.elapsed(), self.time_left.mul_f64(DIAGNOSIS_SHARE));
        let diagnosed =
            diagnose(&mut Trials::new(runner, detector, run, time), run, finding.clone());
        self.time_left = self.time_left.saturating_sub(runner.elapsed().saturating_sub(start));
        diagnosed.map(Some)
    }
}
