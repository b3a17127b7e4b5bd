//! Takes in the runs of a check, reports what is new in each, and sums them up.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::detect::warnings::Warnings;
use crate::checkers::sync::explain::diagnosis::{Diagnosis, Outcome, at_a_glance};
use crate::checkers::sync::model::bug::{Bug, Repeat, Repetition, Symptom};
use crate::checkers::sync::model::coverage::{Coverage, SearchProgress};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::report::grades::Marks;
use crate::checkers::sync::report::printer::Printer;
use crate::checkers::sync::report::{Report, coverage};
use crate::checkers::sync::runner::Runner;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;
use crate::support::progress::Progress;
use crate::support::text::{escaped, printable};

/// All inquiries together take this share of the time, and each takes this share of what is left.
const INQUIRIES_SHARE: f64 = 0.2;
const INQUIRY_SHARE: f64 = 0.7;
/// How often a run that has failed is held against one that has not.
const MOST_COMPARISONS: u32 = 8;
const MOST_WARNINGS: usize = 12;

pub struct Verdict<'a> {
    settings: &'a Settings,
    printer: Printer<'a>,
    coverage: Coverage,
    /// With `--watch`, the first fault.
    to_watch: Option<(Run, Bug, Repeat)>,
    findings: Detector<'a>,
    time_for_inquiries: Duration,
    /// The latest run with no fault in which the first process has succeeded.
    passed: Option<(u64, Schedule)>,
    /// The same, in which it has failed.
    failed: Option<Run>,
    comparisons: u32,
    lookout: Warnings,
    warnings: Vec<Report>,
    /// Those that hold only if enough runs have them, and how many have.
    tentative: BTreeMap<Kind, (Report, u64)>,
    /// The kinds of warning whose matter a fault has explained.
    explained: Vec<Kind>,
}

impl<'a> Verdict<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let is_one_run = settings.runs == 1;
        Self {
            settings,
            printer: Printer::new(settings),
            coverage: Coverage::default(),
            to_watch: None,
            findings: Detector::new(&settings.ignored),
            time_for_inquiries: if is_one_run {
                Duration::ZERO
            } else {
                settings.time.mul_f64(INQUIRIES_SHARE)
            },
            passed: None,
            failed: None,
            comparisons: 0,
            lookout: Warnings::default(),
            warnings: Vec::new(),
            tentative: BTreeMap::new(),
            explained: Vec::new(),
        }
    }

    pub fn runs(&self) -> u64 {
        self.coverage.runs
    }

    /// `--watch` needs no more runs.
    pub fn has_fault_to_watch(&self) -> bool {
        self.to_watch.is_some()
    }

    pub fn into_fault_to_watch(self) -> Option<(Run, Bug, Repeat)> {
        self.to_watch
    }

    pub fn show_progress(&mut self, progress: Progress) {
        self.printer.show_progress(progress);
    }

    /// After each run of a search. If that begins again, its runs so far count for no order.
    pub fn note_search(&mut self, reach: SearchProgress, begins_again: bool) {
        self.coverage.reach = Some(reach);
        if begins_again {
            self.coverage.abandoned = self.coverage.runs;
        }
    }

    /// A run that does not count is still looked at for faults.
    pub fn take(&mut self, runner: &mut Runner<'a>, case: Run, counts: bool) -> Result<(), Error> {
        let (record, faults_before) = (&case.record, self.coverage.faults);
        if self.coverage.runs == 0
            && record.is_alone()
            && !matches!(record.ending, Ending::Crashed(..))
        {
            let program = printable(Path::new(&self.settings.command[0]));
            return Err(Error::Failed(coverage::lone_process(record, &program)));
        } else if self.coverage.runs == 0 {
            coverage::unstarted_command(runner.evidence(&case), self.settings)
                .map_or(Ok(()), |it| Err(Error::Failed(it)))?;
            self.printer.start()?;
        }
        if self.settings.log {
            self.printer.log(runner.evidence(&case))?;
        }
        let mut found = self.findings.survey(runner.evidence(&case));
        let has_passed = found.is_empty() && case.has_ended_well();
        let failure = found.pop_if(|it| it.symptom.kind() == Kind::Failure);
        for found in found {
            self.report(runner, &case, found)?;
        }
        if counts || self.coverage.faults > faults_before {
            self.coverage.add(runner.evidence(&case));
            self.warn(runner.evidence(&case), failure.as_ref());
        }
        if has_passed {
            self.findings.note_passed(record);
            self.passed = Some((record.seed, record.schedule()));
        }
        if self.settings.same_output {
            self.findings.hold_others_against(case.record);
        } else if failure.is_some_and(|it| !self.findings.is_known(&it)) {
            self.failed = Some(case);
        }
        self.compare(runner)
    }

    pub fn conclude(mut self, runner: &Runner<'_>) -> Result<Marks, Error> {
        let Coverage { runs, cut, abandoned, faults, .. } = self.coverage;
        let holds = |kind: Kind, count: u64| match kind {
            Kind::Starved => 2 * count > cut,
            _ => count == runs - abandoned && faults == 0,
        };
        let tentative =
            std::mem::take(&mut self.tentative).into_iter().filter(|it| holds(it.0, it.1.1));
        self.warnings.extend(tentative.map(|it| it.1.0));
        self.warnings.retain(|it| self.explained.iter().all(|kind| kind.name() != it.kind));
        if self.settings.strict {
            self.coverage.faults += self.warnings.len() as u64;
            self.warnings.drain(..).try_for_each(|it| self.printer.fault(it))?;
        }
        let mut notes = coverage::caveats(&self.coverage, runner.program());
        notes.extend(self.findings.ignores().map(|(ignore, is_used)| {
            let effect = if is_used { "left faults out" } else { "matched nothing" };
            format!("--ignore {} {effect}", escaped(&ignore.to_string()))
        }));
        notes.extend(coverage::more_programs(self.settings));
        self.printer.result(&self.coverage, &self.warnings, &notes)
    }

    fn report(&mut self, runner: &mut Runner<'a>, case: &Run, found: Finding) -> Result<(), Error> {
        if self.to_watch.is_some()
            || !self.findings.claim(&found)
            || self.findings.has_known_cause(runner.evidence(case), &found.symptom)
        {
            return Ok(());
        }
        let Outcome { case: better, mut fault, repeat } = match self.time_for_inquiries {
            Duration::ZERO => at_a_glance(runner.evidence(case), found, Repetition::Untried),
            _ => self.inquire(runner, case.record.seed, |it| it.examine(case, found))?,
        };
        let evidence = runner.evidence(better.as_ref().unwrap_or(case));
        self.findings.drop_harmless_exits(evidence, &mut fault);
        if self.settings.watch {
            self.to_watch = Some((better.unwrap_or_else(|| case.clone()), fault, repeat));
            return Ok(());
        }
        if !self.findings.has_known_cause(evidence, &fault.symptom) {
            self.findings.note_reported(evidence, &fault);
            self.explained.extend(fault.clues.iter().filter_map(|it| it.warning()));
            self.coverage.faults += 1;
            self.printer.fault(Report::new(self.settings, evidence, &fault, &repeat, false))?;
        }
        Ok(())
    }

    fn inquire<T>(
        &mut self,
        runner: &mut Runner<'a>,
        seed: u64,
        ask: impl FnOnce(&mut Diagnosis<'_, 'a>) -> T,
    ) -> T {
        let start = runner.elapsed();
        let until = start + self.time_for_inquiries.mul_f64(INQUIRY_SHARE);
        let answer = ask(&mut Diagnosis { runner, findings: &self.findings, seed, until });
        self.time_for_inquiries =
            self.time_for_inquiries.saturating_sub(runner.elapsed().saturating_sub(start));
        answer
    }

    /// A failure is a fault if the same seed succeeds in another order.
    fn compare(&mut self, runner: &mut Runner<'a>) -> Result<(), Error> {
        let Some((seed, order)) =
            self.passed.clone().filter(|_| self.comparisons < MOST_COMPARISONS)
        else {
            return Ok(());
        };
        let Some(failed) = self.failed.take() else { return Ok(()) };
        self.comparisons += 1;
        let (its_seed, its_order) = (failed.record.seed, failed.record.schedule());
        let mut follow = |seed: u64, order: &Schedule| {
            let until = runner.elapsed() + self.settings.time.mul_f64(INQUIRIES_SHARE);
            Diagnosis { runner, findings: &self.findings, seed, until }.follow(order, u64::MAX)
        };
        // Twice each, since a program that draws on its pid fails by chance.
        let mut trials = Vec::new();
        for seed in [its_seed, seed] {
            trials.clear();
            for order in [&order, &its_order, &order, &its_order] {
                let (case, mut found) = follow(seed, order)?;
                let failure = found.pop_if(|it| it.symptom.kind() == Kind::Failure);
                let is_as_before = match trials.len() % 2 {
                    0 => found.is_empty() && case.has_ended_well(),
                    _ => failure.is_some(),
                };
                if !is_as_before {
                    break;
                }
                trials.push((case, failure));
            }
            if trials.len() == 4 {
                break;
            }
        }
        match trials.into_iter().nth(3) {
            Some((case, Some(failure))) => self.report(runner, &case, failure),
            _ => Ok(()),
        }
    }

    fn warn(&mut self, evidence: Evidence<'_>, failure: Option<&Finding>) {
        let mut symptoms = self.lookout.of_run(evidence);
        if let Some(&Symptom::Failure { end, .. }) = failure.map(|it| &it.symptom) {
            symptoms.push(Symptom::Failure { end, is_in_every_run: true });
        }
        if self.settings.strict && matches!(evidence.record.ending, Ending::StoppedEarly) {
            symptoms.push(Symptom::Endless);
        }
        for symptom in symptoms {
            let (kind, is_tentative) = (
                symptom.kind(),
                !matches!(symptom, Symptom::Warning(kind, _) if kind != Kind::Starved),
            );
            let Some(found) = self.findings.admit(evidence, symptom) else { continue };
            if let Some((_, count)) = self.tentative.get_mut(&kind).filter(|_| is_tentative) {
                *count += 1;
            } else if is_tentative {
                self.tentative
                    .insert(kind, (self.worded(evidence, found.explain(evidence, None)), 1));
            } else if self.warnings.len() < MOST_WARNINGS && self.findings.claim(&found) {
                self.warnings.push(self.worded(evidence, found.explain(evidence, None)));
            }
        }
    }

    fn worded(&self, evidence: Evidence<'_>, warning: Bug) -> Report {
        let last = warning.cause().last().copied();
        let moves = &evidence.record.moves[..evidence.record.moves_until(last.unwrap_or(0))];
        let repeat = Repeat {
            order: moves.iter().map(|it| it.choice).collect(),
            repetition: Repetition::Untried,
        };
        Report::new(self.settings, evidence, &warning, &repeat, !self.settings.strict)
    }
}
