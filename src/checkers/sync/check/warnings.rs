//! Keeps the warnings of a check until its end, when it is known which of them hold.

use std::collections::BTreeSet;

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::detect::keys::BugKey;
use crate::checkers::sync::detect::known::KnownBugs;
use crate::checkers::sync::detect::warnings::Warnings;
use crate::checkers::sync::explain::diagnosis::without_runs;
use crate::checkers::sync::model::bug::{Repetition, Symptom};
use crate::checkers::sync::model::coverage::Coverage;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::report::bugs::report;
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::settings::Settings;

const MOST_WARNINGS: usize = 12;

pub struct WarningList<'a> {
    settings: &'a Settings,
    finder: Warnings,
    known: KnownBugs,
    reports: Vec<Report>,
}

impl<'a> WarningList<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let (finder, known, reports) = Default::default();
        Self { settings, finder, known, reports }
    }

    pub fn take(&mut self, detector: &Detector<'_>, evidence: Evidence<'_>) {
        let mut symptoms = self.finder.of_run(evidence);
        if self.settings.strict && matches!(evidence.record.ending, Ending::StoppedEarly) {
            symptoms.push(Symptom::Endless);
        }
        let mut seen = BTreeSet::new();
        for mut finding in symptoms.into_iter().filter_map(|it| detector.admit(evidence, it)) {
            let kind = finding.symptom.kind();
            // These tell of the runs as a whole, wherever they show.
            if matches!(kind, Kind::Starved | Kind::Endless | Kind::Unwaited) {
                finding.keys = [BugKey::Any(kind)].into();
            }
            let number = self.known.find(&finding.keys).unwrap_or(self.reports.len());
            if number == self.reports.len() && number < MOST_WARNINGS {
                self.reports.push(self.word(evidence, &finding));
            }
            if number < self.reports.len() {
                self.known.add(&finding.keys, number);
                self.reports[number].runs += u64::from(seen.insert(number));
            }
        }
    }

    /// `explained` are the kinds that the cause of a bug has already told of.
    pub fn finish(
        mut self,
        coverage: &Coverage,
        has_bugs: bool,
        explained: &[Kind],
    ) -> Vec<Report> {
        self.reports.retain(|report| match report.kind {
            Kind::Starved => 2 * report.runs > coverage.stopped_early,
            Kind::Endless => coverage.has_no_ending() && !has_bugs,
            kind => !explained.contains(&kind),
        });
        self.reports
    }

    fn word(&self, evidence: Evidence<'_>, finding: &Finding) -> Report {
        let last = finding.symptom.steps().into_iter().max().unwrap_or(0);
        let mut warning = without_runs(evidence, finding, Repetition::Untried);
        warning.repeat.schedule = evidence.schedule_until(last);
        Report { is_warning: !self.settings.strict, ..report(self.settings, evidence, &warning) }
    }
}
