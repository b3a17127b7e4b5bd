//! What a run has come to: the reports of its bugs, or that it had none.

use super::likeness::{Likeness, StepLog};
use super::target::Target;
use crate::checkers::sync::detect::findings::Detector;
use crate::checkers::sync::explain::diagnosis::{add_a_fix, explain, without_runs};
use crate::checkers::sync::explain::trial::Trials;
use crate::checkers::sync::model::bug::Repetition;
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::report::bugs::report;
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::report::ends::ending;
use crate::checkers::sync::runner::Runner;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;
use crate::support::terminal::stepping::Status;

/// Of `--time`, for the runs that find the cause. The keys wait meanwhile.
const CAUSE_SHARE: f64 = 0.1;
const MOST_REPORTS: usize = 3;

pub struct Conclusion {
    pub status: Status,
    pub reports: Vec<Report>,
    /// What is said if there is no report.
    pub message: String,
    /// After a race, the run can go on.
    pub is_final: bool,
}

impl Conclusion {
    /// Of a run that is not over, with the target if it has kept to that schedule.
    pub fn of_a_race(
        settings: &Settings,
        evidence: Evidence<'_>,
        target: Option<&Target>,
    ) -> Option<Self> {
        let found = Detector::new(&settings.ignored, settings.status).survey(evidence);
        let race = found.into_iter().find(|it| it.symptom.kind() == Kind::Race)?;
        let report = match target {
            // Its run has gone further, and so shows better what each semaphore is for.
            Some(target) if target.cause.last() <= Some(&evidence.record.moves.len()) => {
                target.report.clone()
            }
            Some(_) => return None,
            None => report(settings, evidence, &without_runs(evidence, &race, Repetition::Untried)),
        };
        Some(Self {
            status: Status::Bug,
            reports: vec![report],
            message: String::new(),
            is_final: false,
        })
    }

    /// `follows_target` if the run has kept to the schedule of the target.
    pub fn of_the_end<'a>(
        settings: &'a Settings,
        runner: &mut Runner<'a>,
        run: &Run,
        (target, follows_target): (Option<&Target>, bool),
    ) -> Result<Self, Error> {
        let (detector, evidence) =
            (Detector::new(&settings.ignored, settings.status), runner.evidence(run));
        let (mut found, kind) = (detector.survey(evidence), target.map(|it| it.kind));
        // Some bugs, such as another output, show only beside other runs.
        let is_unseen = found.iter().all(|it| Some(it.symptom.kind()) != kind);
        let known = target.filter(|target| {
            let likeness = target.step_log.likeness(&StepLog::of(evidence));
            // The name of a leftover may hold a pid.
            let can_match = !matches!(run.record.ending, Ending::StoppedEarly)
                && run.record.leftovers.is_empty();
            follows_target
                && can_match
                && likeness == Likeness::Same
                && (target.is_examined || is_unseen)
        });
        let mut reports = Vec::new();
        found.retain(|it| known.is_none_or(|target| target.kind != it.symptom.kind()));
        let mut trials = Trials::new(runner, &detector, run, settings.time.mul_f64(CAUSE_SHARE));
        // What has ended the run comes first, and its races last.
        for found in found.into_iter().rev().take(MOST_REPORTS) {
            let mut bug = explain(&mut trials, run, &found)?;
            add_a_fix(&mut trials, run, run, &mut bug, settings.runs)?;
            bug.repeat.schedule = run.record.schedule();
            reports.push(report(settings, trials.evidence(run), &bug));
        }
        reports.extend(known.map(|it| it.report.clone()));
        let (status, message) = if reports.is_empty() {
            without_bug(run, settings.status)
        } else {
            (Status::Bug, String::new())
        };
        Ok(Self { status, reports, message, is_final: true })
    }
}

fn without_bug(run: &Run, expected: ExpectedStatus) -> (Status, String) {
    let status = ending(run.record.status);
    match run.record.ending {
        _ if expected.is_met_by(&run.record) => (
            Status::EndedWell,
            format!("Under this schedule the program ends well: no bug, and {status}."),
        ),
        Ending::Finished => (
            Status::Ended,
            format!(
                "Under this schedule there is no bug, and the first process ends with {status}."
            ),
        ),
        Ending::StoppedEarly => (
            Status::Ended,
            "The run was stopped early: it has grown too long, or may wait for something outside."
                .to_owned(),
        ),
        _ => (Status::Ended, "The run ends in a bug that --ignore leaves out.".to_owned()),
    }
}
