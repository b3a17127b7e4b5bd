//! Grading: the tests of one program or of a whole class, and a grade for each.
//!
//! | Part | Job |
//! |---|---|
//! | `grade` | When a test is passed, and why it is not |
//! | `attempt` | Checks one program with one test, so that a busy machine changes no grade |
//! | `text`, `json`, `documents` | The grades as rows, as JSON Lines, and for JUnit and Gradescope |

mod attempt;
mod documents;
mod grade;
mod json;
mod text;

use std::ffi::OsString;
use std::path::Path;

use super::input::Input;
use super::settings::{Format, Settings};
use crate::checkers::grading::class::{Class, NO_ANSWER};
use crate::checkers::os::program::keeper::Keeper;
use crate::support::error::Error;
use crate::support::os::affinity::Affinity;
use crate::support::os::output::Output;
use attempt::Attempt;
pub use grade::{Assignment, Submission, Test};
use grade::{Grade, Row};

/// Prints each program's row when it is complete, and keeps what has to follow the last.
struct RowPrinter<'a> {
    assignment: &'a Assignment,
    format: Format,
    table: text::Table,
    /// The rows of a format that is one document.
    rows: Vec<Row<'a>>,
    have_all_passed: bool,
    first_error: Option<String>,
}

/// Runs every test on every submission, `jobs` at a time. `Error::Fault` unless all pass.
pub fn grade_class(
    assignment: &Assignment,
    submissions: &[Submission],
    jobs: usize,
) -> Result<(), Error> {
    let tests = &assignment.tests;
    let inputs: Vec<Input> = tests
        .iter()
        .map(|it| Input::open(it.settings.input.as_deref()))
        .collect::<Result<_, _>>()?;
    // Tests that change a submission's real files must follow one another.
    let tests_a_job = if tests.iter().any(|it| it.settings.keep_files) { tests.len() } else { 1 };
    let jobs_a_submission = tests.len() / tests_a_job;
    let all_jobs = submissions.len() * jobs_a_submission;
    let examine = |job: usize, keeper: &Keeper| {
        // A check stays on one processor, so two on the same one would never part.
        let mut affinity = Affinity::of_this_process();
        if jobs > 1 && all_jobs > 1 {
            affinity.pin(
                affinity.allowed().get(keeper.slot % affinity.allowed().len().max(1)).copied(),
            );
        }
        let own = tests.iter().zip(&inputs).skip(job % jobs_a_submission).take(tests_a_job);
        let submission = &submissions[job / jobs_a_submission];
        let checks = own.map(|(test, input)| (submission.settings_for(test), input)).collect();
        let attempts = attempt::in_folder(&submission.folder, checks);
        serde_json::to_vec(&attempts).expect("the fields are plain data")
    };
    let (mut printer, mut attempts) = (RowPrinter::new(assignment, submissions), Vec::new());
    Class::new(all_jobs, jobs)?.check(examine, |job, answer| {
        let lost =
            |_| Vec::from_iter((0..tests_a_job).map(|_| Attempt::failed(NO_ANSWER.to_owned())));
        attempts.extend(serde_json::from_slice(answer).unwrap_or_else(lost));
        if attempts.len() < tests.len() {
            return String::new();
        }
        printer.add(&submissions[job / jobs_a_submission], std::mem::take(&mut attempts))
    })?;
    printer.finish()
}

/// Checks the program of `settings` here and now, and prints its grade as one document.
pub fn grade_one(settings: Settings) -> Result<(), Error> {
    let (program, arguments) = settings.command.split_first().expect("there is a program");
    let submission = Submission::here(program.into());
    let (attempt, command) = (attempt::here(&settings)?, Vec::<OsString>::from(arguments));
    let tests = vec![Test::unnamed(Settings { command, ..settings })];
    let assignment = Assignment { tests, is_a_class: false };
    let mut printer = RowPrinter::new(&assignment, std::slice::from_ref(&submission));
    printer.add(&submission, vec![attempt]);
    printer.finish()
}

impl<'a> RowPrinter<'a> {
    fn new(assignment: &'a Assignment, submissions: &[Submission]) -> Self {
        let programs = submissions.iter().map(|it| Path::new(&it.program));
        Self {
            assignment,
            format: assignment.tests[0].settings.format,
            table: text::Table::new(assignment, programs),
            rows: Vec::new(),
            have_all_passed: true,
            first_error: None,
        }
    }

    /// Gives what can be printed at once.
    fn add(&mut self, submission: &'a Submission, attempts: Vec<Attempt>) -> String {
        let tests = self.assignment.tests.iter();
        let grades = tests.zip(attempts).map(|(test, attempt)| Grade { test, attempt }).collect();
        let row = Row { program: &submission.program, grades };
        self.have_all_passed &= row.has_passed();
        self.first_error = self.first_error.take().or(row.error().map(str::to_owned));
        match self.format {
            Format::Text => self.table.add(&row),
            Format::Json => json::row(&row),
            Format::Junit | Format::Gradescope => {
                self.rows.push(row);
                String::new()
            }
        }
    }

    fn finish(self) -> Result<(), Error> {
        Output::stdout().print(&match self.format {
            Format::Text => self.table.ending(),
            Format::Json => String::new(),
            Format::Junit => documents::junit(&self.rows),
            Format::Gradescope => documents::gradescope(&self.rows[0]),
        })?;
        match self.first_error {
            // In a class, a program that cannot be checked costs only its row.
            Some(error) if !self.assignment.is_a_class => Err(Error::Failed(error)),
            _ if self.have_all_passed => Ok(()),
            _ => Err(Error::Fault),
        }
    }
}
