//! The whole outcome of a check, and a sheet of several: as rows of text, as JSON or as JUnit XML.

use std::path::{Path, PathBuf};

use anstream::adapter::strip_str;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::finished::Report;
use crate::checkers::grading::junit::{self, Case, Outcome, Suite};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::settings::{Format, Ignore, Settings};
use crate::support::text::{JSON_VERSION, counted, escaped, json_line, printable};

#[derive(Default, Serialize, Deserialize)]
pub struct Marks {
    /// Why the program could not be checked.
    pub error: Option<String>,
    pub faults: Vec<Report>,
    /// The warnings and the last lines, as text.
    pub summary: String,
    /// The last of those lines.
    pub verdict: String,
    pub result: Option<Box<RawValue>>,
}

impl Marks {
    pub fn failed(error: String) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    pub fn has_passed(&self) -> bool {
        self.error.is_none() && self.faults.is_empty()
    }
}

pub struct Sheet<'a> {
    settings: &'a Settings,
    name_width: usize,
    passed: usize,
    suites: Vec<Suite>,
    /// What follows the rows.
    reports: String,
}

impl<'a> Sheet<'a> {
    pub fn new(settings: &'a Settings, programs: &[PathBuf]) -> Self {
        let name_width = programs.iter().map(|it| printable(it).chars().count()).max().unwrap_or(0);
        Self { settings, name_width, passed: 0, suites: Vec::new(), reports: String::new() }
    }

    /// Gives what can be printed at once.
    pub fn row(&mut self, program: &Path, marks: Marks) -> String {
        let name = printable(program);
        self.passed += usize::from(marks.has_passed());
        self.suites.push(Suite { name: name.clone(), cases: cases(self.settings, &marks) });
        match self.settings.format {
            Format::Text => self.text_row(&name, &marks),
            Format::Json => json_row(program, &marks),
            Format::Junit => String::new(),
        }
    }

    pub fn foot(&self) -> String {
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

    fn text_row(&mut self, name: &str, marks: &Marks) -> String {
        let mut kinds = Vec::from_iter(marks.faults.iter().map(|it| it.kind.as_str()));
        kinds.sort_unstable();
        kinds.dedup();
        let (grade, found) = match &marks.error {
            Some(error) => {
                ("ERROR", error.split(['\n', ';']).next().unwrap_or_default().to_owned())
            }
            None if kinds.is_empty() => {
                ("ok", marks.verdict.split_inclusive('.').next().unwrap_or_default().to_owned())
            }
            None => ("FAIL", kinds.join(", ")),
        };
        if !marks.has_passed() || !marks.verdict.starts_with("Found nothing") {
            let faults = String::from_iter(marks.faults.iter().map(|it| it.text.as_str()));
            let error = marks.error.as_ref().map_or(String::new(), |it| format!("{it}\n"));
            self.reports += &format!("==> {name} <==\n{faults}{}{error}\n", marks.summary);
        }
        format!("{name:width$}  {grade:5}  {}\n", escaped(&found), width = self.name_width)
    }
}

fn json_row(program: &Path, marks: &Marks) -> String {
    #[derive(Serialize)]
    struct Program<'a> {
        version: u8,
        program: &'a str,
        passed: bool,
        error: Option<&'a str>,
        faults: Vec<&'a RawValue>,
        result: Option<&'a RawValue>,
    }
    let (faults, mut line) = (marks.faults.iter().map(|it| &*it.json).collect(), Vec::new());
    let (program, error, result) =
        (&program.to_string_lossy(), marks.error.as_deref(), marks.result.as_deref());
    let fields = Program {
        version: JSON_VERSION,
        program,
        passed: marks.has_passed(),
        error,
        faults,
        result,
    };
    json_line("program", fields, &mut line).expect("the fields are plain data");
    String::from_utf8_lossy(&line).into_owned()
}

/// One for each kind that was looked for, so that every program has the same.
fn cases(settings: &Settings, marks: &Marks) -> Vec<Case> {
    let is_sought = |&kind: &Kind| match kind {
        Kind::Output => settings.same_output,
        Kind::WrongResult => settings.judge.is_some(),
        _ => settings.strict || kind <= Kind::Failure,
    };
    let case = |kind: Kind| {
        let faults = Vec::from_iter(marks.faults.iter().filter(|it| it.kind == kind.name()));
        let outcome = match (&marks.error, faults.first()) {
            (Some(error), _) => Outcome::Error { message: error.replace('\n', "; ") },
            (_, Some(first)) => Outcome::Failed {
                message: first.message.clone(),
                details: faults.iter().map(|it| strip_str(&it.text).to_string()).collect(),
            },
            _ if settings.ignored.contains(&Ignore::Kind(kind)) => Outcome::Skipped,
            _ => Outcome::Passed,
        };
        Case { name: kind.name().to_owned(), outcome }
    };
    Kind::ALL.into_iter().filter(is_sought).map(case).collect()
}
