//! A program's grades as a line of JSON. The names and the order of the fields here are the format.

use serde::Serialize;

use super::grade::{Grade, Row};
use crate::checkers::grading::points::Points;
use crate::checkers::sync::report::json::{JsonEvent, bug, summary};
use crate::checkers::sync::report::result::CheckResult;
use crate::support::text::JSON_VERSION;

#[derive(Serialize)]
struct ProgramFields<'a> {
    event: &'static str,
    version: u8,
    program: String,
    #[serde(flatten)]
    outcome: OutcomeFields<'a>,
    #[serde(flatten)]
    plan: Option<PlanFields<'a>>,
}

#[derive(Serialize)]
struct OutcomeFields<'a> {
    passed: bool,
    reason: String,
    time_limited: bool,
    error: Option<&'a str>,
    faults: Vec<JsonEvent<'a>>,
    /// After an error there is no `result` to hold the warnings.
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<JsonEvent<'a>>>,
    result: Option<JsonEvent<'a>>,
}

#[derive(Serialize)]
struct PlanFields<'a> {
    points: Points,
    max_points: Points,
    tests: Vec<TestFields<'a>>,
}

#[derive(Serialize)]
struct TestFields<'a> {
    name: Option<&'a str>,
    args: Vec<String>,
    points: Points,
    max_points: Points,
    #[serde(flatten)]
    outcome: OutcomeFields<'a>,
}

pub fn row(row: &Row<'_>) -> String {
    let total = row.is_planned().then(|| total(row));
    let fields = ProgramFields {
        event: "program",
        version: JSON_VERSION,
        program: row.program.to_string_lossy().into_owned(),
        outcome: outcome(&row.grades, total.as_ref().unwrap_or(row.grades[0].result())),
        plan: row.is_planned().then(|| PlanFields {
            points: row.points(),
            max_points: row.max_points(),
            tests: row.grades.iter().map(test).collect(),
        }),
    };
    serde_json::to_string(&fields).expect("the fields are plain data") + "\n"
}

fn test<'a>(grade: &'a Grade<'_>) -> TestFields<'a> {
    let arguments = grade.test.settings.command.iter();
    TestFields {
        name: grade.test.name.as_deref(),
        args: arguments.map(|it| it.to_string_lossy().into_owned()).collect(),
        points: grade.points(),
        max_points: grade.test.points,
        outcome: outcome(std::slice::from_ref(grade), grade.result()),
    }
}

/// `result` is that of all the `grades` together. The reason is that of the first to fail.
fn outcome<'a>(grades: &[Grade<'_>], result: &'a CheckResult) -> OutcomeFields<'a> {
    let (failed, error) = (grades.iter().find(|it| !it.has_passed()), result.error.as_deref());
    OutcomeFields {
        passed: failed.is_none(),
        reason: match (failed, grades) {
            (Some(grade), _) | (None, [grade]) => grade.reason(),
            _ => "every test passed".to_owned(),
        },
        time_limited: grades.iter().any(|it| it.attempt.is_time_limited),
        error,
        faults: result.bugs.iter().map(bug).collect(),
        warnings: error.map(|_| result.warnings.iter().map(bug).collect()),
        result: error.is_none().then(|| summary(result)),
    }
}

/// The results of all the tests as one.
fn total(row: &Row<'_>) -> CheckResult {
    let mut total = CheckResult { error: row.error().map(str::to_owned), ..CheckResult::default() };
    for CheckResult { bugs, warnings, summary, .. } in row.grades.iter().map(Grade::result) {
        total.bugs.extend_from_slice(bugs);
        total.warnings.extend_from_slice(warnings);
        total.summary.runs += summary.runs;
        total.summary.stopped_early += summary.stopped_early;
        total.summary.accesses += summary.accesses;
        total.summary.processes = total.summary.processes.max(summary.processes);
        for (ending, runs) in &summary.endings {
            *total.summary.endings.entry(ending.clone()).or_default() += runs;
        }
    }
    total.summary.is_complete = row.grades.iter().all(|it| it.result().summary.is_complete);
    total
}
