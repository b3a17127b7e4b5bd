//! What a run has come to: the reports of its faults, or that it had none.

use super::likeness::{Likeness, StepLog};
use super::target::Target;
use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::explain::diagnosis::{Diagnosis, at_a_glance};
use crate::checkers::sync::model::bug::{Repeat, Repetition};
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::report::Report;
use crate::checkers::sync::report::ends::ending;
use crate::checkers::sync::runner::Runner;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;
use crate::support::terminal::stepping::Status;

/// Of `--time`, for the runs that find the cause. The keys wait meanwhile.
const CAUSE_SHARE: f64 = 0.1;
const MOST_REPORTS: usize = 3;
/// Such a run may take twice the user's choices, and so many more.
const SLACK: u64 = 500;

pub struct Conclusion {
    pub status: Status,
    pub text: String,
    /// After a race, the run can go on.
    pub is_final: bool,
}

impl Conclusion {
    /// Of a run that is not over, with the target if it has kept to that order.
    pub fn of_a_race(
        settings: &Settings,
        evidence: Evidence<'_>,
        target: Option<&Target>,
    ) -> Option<Self> {
        let found = Detector::new(&settings.ignored).survey(evidence);
        let race = found.into_iter().find(|it| it.symptom.kind() == Kind::Race)?;
        let text = match target {
            // Its run has gone further, and so shows better what each semaphore is for.
            Some(target) if target.cause.last() <= Some(&evidence.record.moves.len()) => {
                target.report.text.clone()
            }
            Some(_) => return None,
            None => {
                let seen = at_a_glance(evidence, race, Repetition::Untried);
                Report::new(settings, evidence, &seen.fault, &seen.repeat, false).text
            }
        };
        Some(Self { status: Status::Fault, text, is_final: false })
    }

    /// `is_led` if the run has kept to the order of the target.
    pub fn of_the_end<'a>(
        settings: &'a Settings,
        runner: &mut Runner<'a>,
        case: &Run,
        (target, is_led): (Option<&Target>, bool),
    ) -> Result<Self, Error> {
        let (findings, evidence) = (Detector::new(&settings.ignored), runner.evidence(case));
        let (mut found, kind) = (findings.survey(evidence), target.map(|it| it.kind));
        // It is a fault only where the check has seen other orders succeed.
        found.retain(|it| it.symptom.kind() != Kind::Failure || kind == Some(Kind::Failure));
        // Some faults, such as another output, show only beside other runs.
        let is_unseen = found.iter().all(|it| Some(it.symptom.kind()) != kind);
        let known = target.filter(|target| {
            let likeness = target.step_log.likeness(&StepLog::of(evidence));
            // The name of a leftover may hold a pid.
            let can_match = !matches!(case.record.ending, Ending::StoppedEarly)
                && case.record.leftovers.is_empty();
            is_led && can_match && likeness == Likeness::Same && (target.is_examined || is_unseen)
        });
        let mut text = String::new();
        found.retain(|it| known.is_none_or(|target| target.kind != it.symptom.kind()));
        let until = runner.elapsed() + settings.time.mul_f64(CAUSE_SHARE);
        let mut diagnosis =
            Diagnosis { runner, findings: &findings, seed: case.record.seed, until };
        // What has ended the run comes first, and its races last.
        for found in found.into_iter().rev().take(MOST_REPORTS) {
            text += &report(settings, &mut diagnosis, case, found)?;
        }
        text.extend(known.map(|it| it.report.text.as_str()));
        let (status, text) =
            if text.is_empty() { without_fault(case) } else { (Status::Fault, text) };
        Ok(Self { status, text, is_final: true })
    }
}

/// Of the user's own order, which is not shrunk.
fn report(
    settings: &Settings,
    diagnosis: &mut Diagnosis<'_, '_>,
    case: &Run,
    found: Finding,
) -> Result<String, Error> {
    let crossings = diagnosis.decisive(case, &found, 2 * case.record.moves.len() as u64 + SLACK)?;
    let evidence = diagnosis.runner.evidence(case);
    let repeat = Repeat { order: case.record.schedule(), repetition: Repetition::Untried };
    Ok(Report::new(settings, evidence, &found.explain(evidence, crossings), &repeat, false).text)
}

fn without_fault(case: &Run) -> (Status, String) {
    let status = ending(case.record.status);
    match case.record.ending {
        _ if case.has_ended_well() => (
            Status::EndedWell,
            "In this order the program ends well: no fault, and exit status 0.".to_owned(),
        ),
        Ending::Finished => (
            Status::Ended,
            format!("In this order there is no fault, and the first process ends with {status}."),
        ),
        Ending::StoppedEarly => (
            Status::Ended,
            "The run was cut: it has grown too long, or may wait for something outside.".to_owned(),
        ),
        _ => (Status::Ended, "The run ends in a fault that --ignore leaves out.".to_owned()),
    }
}
