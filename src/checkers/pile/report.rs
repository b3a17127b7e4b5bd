//! The verdicts as a table with the failures below it, as JSON, or as JUnit XML.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::verdict::{Check, Failure, Grade, Verdict};
use crate::checkers::grading::junit::{self, Case, Outcome, Suite};
use crate::support::text::{JSON_VERSION, counted, json_line, printable};

pub enum Report {
    Text(Table),
    Json,
    /// The document starts with its totals, so it is written last.
    Junit(Vec<Suite>),
}

pub struct Table {
    name_width: usize,
    has_colour: bool,
    /// What follows the table.
    failures: String,
}

const NAME_HEADING: &str = "program";

impl Report {
    pub fn text(programs: &[PathBuf], has_colour: bool) -> Self {
        let widths = programs.iter().map(|program| printable(program).chars().count());
        let name_width = widths.fold(NAME_HEADING.len(), usize::max);
        Self::Text(Table { name_width, has_colour, failures: String::new() })
    }

    pub(super) fn head(&self) -> String {
        let Self::Text(table) = self else { return String::new() };
        let cells = Check::ALL.map(|check| table.cell(check, check.name(), Style::new()));
        table.row(NAME_HEADING, cells, "found")
    }

    pub(super) fn row(&mut self, program: &Path, verdict: &Verdict) -> String {
        match self {
            Self::Text(table) => table.add(&printable(program), verdict),
            Self::Json => json(program, verdict),
            Self::Junit(suites) => {
                let cases = Check::ALL.map(|check| case(check, verdict)).into();
                suites.push(Suite { name: printable(program), cases, ..Suite::default() });
                String::new()
            }
        }
    }

    pub(super) fn foot(&self, passed: usize, programs: usize) -> String {
        let programs = counted(programs as u64, "program");
        match self {
            Self::Text(table) => format!("{}\n{passed} of {programs} passed\n", table.failures),
            Self::Json => String::new(),
            Self::Junit(suites) => junit::document("pile-check", suites),
        }
    }
}

impl Table {
    fn add(&mut self, name: &str, verdict: &Verdict) -> String {
        verdict.failures.iter().for_each(|failure| self.add_failure(name, failure));
        let cells = Check::ALL.map(|check| match verdict.checks[&check] {
            Grade::Passed => self.cell(check, "ok", AnsiColor::Green.on_default()),
            Grade::Failed => self.cell(check, "FAIL", AnsiColor::Red.on_default().bold()),
            Grade::Skipped => self.cell(check, "skip", Style::new()),
            Grade::Blocked => self.cell(check, "-", Style::new()),
        });
        let found = match (&verdict.dice, verdict.first_player, verdict.failures.first()) {
            (Some(dice), Some(first), _) => format!("{dice}; players from {first}"),
            (_, _, Some(failure)) => failure.message.split([';', ':']).next().unwrap_or("").into(),
            _ => String::new(),
        };
        self.row(name, cells, &found)
    }

    fn add_failure(&mut self, name: &str, failure: &Failure) {
        let title = format!("{name} fails {}: {}", failure.check.name(), failure.message);
        let title = self.paint(&title, Style::new().bold());
        _ = writeln!(self.failures, "\n{title}");
        for line in failure.lines() {
            _ = writeln!(self.failures, "  {line}");
        }
    }

    fn row(&self, name: &str, cells: [String; Check::ALL.len()], found: &str) -> String {
        let line = format!("{name:width$}  {}  {found}", cells.join("  "), width = self.name_width);
        format!("{}\n", line.trim_end())
    }

    fn cell(&self, column: Check, text: &str, style: Style) -> String {
        self.paint(text, style) + &" ".repeat(column.name().len() - text.len())
    }

    fn paint(&self, text: &str, style: Style) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }
}

fn case(check: Check, verdict: &Verdict) -> Case {
    let failures = Vec::from_iter(verdict.failures.iter().filter(|it| it.check == check));
    let told = |failure: &&Failure| {
        failure.lines().fold(failure.message.clone(), |text, line| text + "\n  " + &line)
    };
    let outcome = match (failures.first(), verdict.checks[&check]) {
        (Some(first), _) => Outcome::Failed {
            message: first.message.clone(),
            details: Vec::from_iter(failures.iter().map(told)).join("\n\n"),
        },
        (None, Grade::Passed) => Outcome::Passed,
        (None, Grade::Skipped) => Outcome::Skipped,
        // An autograder must give no points for it, and may give them for a skipped case.
        (None, _) => Outcome::Error { message: "another check's failure stood in the way".into() },
    };
    Case { name: check.name().to_owned(), outcome }
}

fn json(program: &Path, verdict: &Verdict) -> String {
    #[derive(Serialize)]
    struct Program<'a> {
        version: u8,
        program: &'a str,
        passed: bool,
        #[serde(flatten)]
        verdict: &'a Verdict,
    }
    let (program, passed, mut line) = (&program.to_string_lossy(), verdict.passed(), Vec::new());
    json_line("program", Program { version: JSON_VERSION, program, passed, verdict }, &mut line)
        .expect("writing to memory cannot fail");
    String::from_utf8_lossy(&line).into_owned()
}
