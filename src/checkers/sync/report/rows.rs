//! The results of several programs: as rows of text, as JSON or as JUnit XML.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::result::CheckResult;
use super::summary::verdict;
use super::{json, text};
use crate::checkers::grading::junit::{self, Case, Outcome, Suite};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::settings::{Format, Ignore, Settings};
use crate::support::text::{counted, escaped, printable};

pub struct Rows<'a> {
    settings: &'a Settings,
    name_width: usize,
    passed: usize,
    suites: Vec<Suite>,
    /// The text that follows the rows.
    reports: String,
}

impl<'a> Rows<'a> {
    pub fn new(settings: &'a Settings, programs: &[PathBuf]) -> Self {
        let name_width = programs.iter().map(|it| printable(it).chars().count()).max().unwrap_or(0);
        Self { settings, name_width, passed: 0, suites: Vec::new(), reports: String::new() }
    }

    /// Gives what can be printed at once.
    pub fn add(&mut self, program: &Path, result: &CheckResult) -> String {
        let name = printable(program);
        self.passed += usize::from(result.has_passed());
        self.suites.push(Suite { name: name.clone(), cases: cases(self.settings, result) });
        match self.settings.format {
            Format::Text => self.text_row(&name, result),
            Format::Json => json::row(program, result),
            Format::Junit => String::new(),
        }
    }

    /// What is printed after the last row.
    pub fn ending(&self) -> String {
        match self.settings.format {
            Format::Text => format!(
                "\n{}{} of {} passed\n",
                self.reports,
                self.passed,
                counted(self.suites.len() as u64, "program")
            ),
            Format::Json => String::new(),
            Format::Junit => junit::document("sync-check", &self.suites),
        }
    }

    pub fn have_all_passed(&self) -> bool {
        self.passed == self.suites.len()
    }

    fn text_row(&mut self, name: &str, result: &CheckResult) -> String {
        let kinds = BTreeSet::from_iter(result.bugs.iter().map(|it| it.kind.name()));
        let (grade, found) = match &result.error {
            Some(error) => ("ERROR", error.lines().next().unwrap_or_default().to_owned()),
            None if kinds.is_empty() => ("ok", verdict(result)),
            None => ("FAIL", Vec::from_iter(kinds).join(", ")),
        };
        if result.error.is_some() || result.has_reports() || result.summary.has_no_ending {
            let bugs = String::from_iter(result.bugs.iter().map(text::report));
            let error = result.error.as_ref().map_or(String::new(), |it| format!("{it}\n"));
            self.reports += &format!("==> {name} <==\n{bugs}{}{error}\n", text::ending(result));
        }
        format!("{name:width$}  {grade:5}  {}\n", escaped(&found), width = self.name_width)
    }
}

/// One case for each kind that was looked for, so that every program has the same.
fn cases(settings: &Settings, result: &CheckResult) -> Vec<Case> {
    let is_sought = |&kind: &Kind| match kind {
        Kind::Output => settings.same_output,
        Kind::WrongResult => settings.judge.is_some(),
        _ => settings.strict || !kind.needs_strict(),
    };
    let case = |kind: Kind| {
        let bugs = Vec::from_iter(result.bugs.iter().filter(|it| it.kind == kind));
        let outcome = match (bugs.first(), &result.error) {
            (Some(first), _) => Outcome::Failed {
                message: first.headline(),
                details: bugs.iter().map(|it| text::plain_report(it)).collect(),
            },
            (None, Some(error)) => Outcome::Error { message: error.replace('\n', "; ") },
            _ if settings.ignored.contains(&Ignore::Kind(kind)) => Outcome::Skipped,
            _ => Outcome::Passed,
        };
        Case { name: kind.name().to_owned(), outcome }
    };
    Kind::ALL.iter().copied().filter(is_sought).map(case).collect()
}
