//! The grades as rows of text, with the reports after the last.

use std::path::Path;

use super::grade::{Assignment, Grade, Row};
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::report::summary::last_lines;
use crate::checkers::sync::report::text;
use crate::support::text::{counted, escaped, printable, wrapped};

const WIDTH: usize = 80;

pub struct Table {
    program_width: usize,
    test_width: usize,
    /// A single program's tests are all listed, and those of a class only if there is news.
    lists_every_test: bool,
    programs: u64,
    passed: u64,
    reports: String,
}

impl Table {
    pub fn new<'a>(assignment: &Assignment, programs: impl Iterator<Item = &'a Path>) -> Self {
        let names = assignment.tests.iter().filter_map(|test| test.name.as_ref());
        Self {
            program_width: programs.map(|it| printable(it).chars().count()).max().unwrap_or(0),
            test_width: names.map(|it| it.chars().count()).max().unwrap_or(0),
            lists_every_test: !assignment.is_a_class,
            programs: 0,
            passed: 0,
            reports: String::new(),
        }
    }

    /// Gives the row's lines.
    pub fn add(&mut self, row: &Row<'_>) -> String {
        self.programs += 1;
        self.passed += u64::from(row.has_passed());
        for grade in row.grades.iter().filter(|it| !it.has_passed() || it.result().has_reports()) {
            let title = grade.title(row.program);
            self.reports += &format!("==> {title} <==\n{}\n", reports(grade, text::report));
        }
        let (program, width) = (printable(row.program), self.program_width);
        let start =
            format!("{program:width$}  {:5}", word(row.has_passed(), row.error().is_some()));
        if !row.is_planned() {
            return format!("{start}  {}\n", escaped(&row.grades[0].reason()));
        }
        let mut lines = format!("{start}  {} of {} points\n", row.points(), row.max_points());
        for grade in &row.grades {
            if self.lists_every_test || !grade.has_passed() || grade.attempt.is_time_limited {
                let (name, width) =
                    (grade.test.name.as_deref().unwrap_or_default(), self.test_width);
                let word = word(grade.has_passed(), grade.result().error.is_some());
                lines += &format!("  {name:width$}  {word:5}  {}\n", escaped(&grade.reason()));
            }
        }
        lines
    }

    /// What follows the last row.
    pub fn ending(&self) -> String {
        format!(
            "\n{}{} of {} passed\n",
            self.reports,
            self.passed,
            counted(self.programs, "program")
        )
    }
}

fn word(has_passed: bool, has_error: bool) -> &'static str {
    match (has_passed, has_error) {
        (true, _) => "ok",
        (_, true) => "ERROR",
        _ => "FAIL",
    }
}

/// All that a check of its own would have printed. `render` words one bug or warning.
pub fn reports(grade: &Grade<'_>, render: fn(&Report) -> String) -> String {
    String::from_iter(grade.result().bugs.iter().map(render)) + &notes(grade, render)
}

/// The same without the bugs: the warnings, the last lines and the error.
pub fn notes(grade: &Grade<'_>, render: fn(&Report) -> String) -> String {
    let result = grade.result();
    let mut text = String::from_iter(result.warnings.iter().map(render));
    if result.error.is_none() || result.has_reports() {
        let lines = last_lines(result).into_iter().flat_map(|it| wrapped(&it, WIDTH));
        text.extend(lines.map(|line| line + "\n"));
    }
    text + &result.error.as_ref().map_or(String::new(), |error| format!("{error}\n"))
}
