//! The grades for JUnit and for Gradescope, which each read one whole document.

use super::grade::{Grade, Row};
use super::text;
use crate::checkers::grading::gradescope;
use crate::checkers::grading::junit::{self, Case, Outcome, Suite};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::report::text::plain_report;
use crate::checkers::sync::settings::Ignore;
use crate::support::text::escaped;

pub fn junit(rows: &[Row<'_>]) -> String {
    let suite = |row: &Row<'_>, grade: &Grade<'_>| {
        let points = [("points", grade.points()), ("max_points", grade.test.points)];
        let points = points.map(|(name, points)| (name, points.to_string()));
        Suite {
            name: grade.title(row.program),
            properties: if row.is_planned() { points.into() } else { Vec::new() },
            cases: cases(grade),
            notes: format!("{}\n\n{}", grade.reason(), text::notes(grade, plain_report)),
        }
    };
    let suites = rows.iter().flat_map(|row| row.grades.iter().map(move |grade| suite(row, grade)));
    junit::document("sync-check", &Vec::from_iter(suites))
}

/// A case for each kind that was looked for, and one for the ending. All programs have the same.
fn cases(grade: &Grade<'_>) -> Vec<Case> {
    let (settings, result) = (&grade.test.settings, grade.result());
    let is_sought = |&kind: &Kind| match kind {
        Kind::Output => settings.same_output,
        Kind::WrongResult => settings.judge.is_some(),
        _ => settings.strict || !kind.needs_strict(),
    };
    let error =
        || result.error.as_ref().map(|it| Outcome::Error { message: it.replace('\n', "; ") });
    let case = |kind: Kind| {
        let shows =
            |bug: &&Report| bug.kind == kind || bug.consequences.iter().any(|it| it.kind == kind);
        let bugs = Vec::from_iter(result.bugs.iter().filter(shows));
        let failure = bugs.first().map(|first| Outcome::Failed {
            message: first.headline(),
            details: bugs.iter().map(|it| plain_report(it)).collect(),
        });
        let is_ignored = settings.ignored.contains(&Ignore::Kind(kind));
        let otherwise = if is_ignored { Outcome::Skipped } else { Outcome::Passed };
        Case { name: kind.name().to_owned(), outcome: failure.or_else(error).unwrap_or(otherwise) }
    };
    let ending = error().unwrap_or(if grade.has_ended_as_expected() {
        Outcome::Passed
    } else {
        Outcome::Failed { message: grade.wrong_ending(), details: grade.reason() }
    });
    let ending = Case { name: "ends-as-expected".to_owned(), outcome: ending };
    Kind::ALL.iter().copied().filter(is_sought).map(case).chain([ending]).collect()
}

pub fn gradescope(row: &Row<'_>) -> String {
    let tests = row.grades.iter().map(|grade| {
        let (title, reason) = (grade.title(row.program), escaped(&grade.reason()));
        gradescope::Test {
            name: grade.test.name.as_deref().unwrap_or("sync-check"),
            has_passed: grade.has_passed(),
            points: grade.points(),
            max_points: grade.test.points,
            output: format!("{title}: {reason}\n\n{}", text::reports(grade, plain_report)),
        }
    });
    gradescope::document(&Vec::from_iter(tests))
}
