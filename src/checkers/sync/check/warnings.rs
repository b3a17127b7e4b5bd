//! Keeps the warnings of a check until its end, when it is known which of them hold.

use std::collections::BTreeMap;

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::detect::known::KnownBugs;
use crate::checkers::sync::detect::warnings::Warnings;
use crate::checkers::sync::model::bug::{Repeat, Repetition, Symptom};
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
    /// The kinds that hold only if enough runs have them, each with how many do.
    tentative: BTreeMap<Kind, (Report, u64)>,
}

impl<'a> WarningList<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let (finder, known, reports, tentative) = Default::default();
        Self { settings, finder, known, reports, tentative }
    }

    pub fn take(&mut self, detector: &Detector<'_>, evidence: Evidence<'_>) {
        let mut symptoms = self.finder.of_run(evidence);
        if self.settings.strict && matches!(evidence.record.ending, Ending::StoppedEarly) {
            symptoms.push(Symptom::Endless);
        }
        for finding in symptoms.into_iter().filter_map(|it| detector.admit(evidence, it)) {
            let kind = finding.symptom.kind();
            if let Some((_, runs)) = self.tentative.get_mut(&kind) {
                *runs += 1;
            } else if matches!(kind, Kind::Starved | Kind::Endless) {
                self.tentative.insert(kind, (self.word(evidence, finding), 1));
            } else if self.reports.len() < MOST_WARNINGS && self.known.add(&finding) {
                self.reports.push(self.word(evidence, finding));
            }
        }
    }

    /// `explained` are the kinds that the cause of a bug has already told of.
    pub fn finish(self, coverage: &Coverage, has_bugs: bool, explained: &[Kind]) -> Vec<Report> {
        let holds = |(report, runs): &(Report, u64)| match report.kind {
            Kind::Starved => 2 * runs > coverage.stopped_early,
            _ => coverage.has_no_ending() && !has_bugs,
        };
        let tentative = self.tentative.into_values().filter(holds).map(|it| it.0);
        let all = self.reports.into_iter().chain(tentative);
        all.filter(|it| !explained.contains(&it.kind)).collect()
    }

    fn word(&self, evidence: Evidence<'_>, finding: Finding) -> Report {
        let last = finding.symptom.steps().into_iter().max().unwrap_or(0);
        let repeat =
            Repeat { schedule: evidence.schedule_until(last), repetition: Repetition::Untried };
        let warning = finding.explain(evidence, None, repeat);
        Report { is_warning: !self.settings.strict, ..report(self.settings, evidence, &warning) }
    }
}
