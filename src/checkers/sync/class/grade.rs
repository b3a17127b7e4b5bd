//! Tests, and when one is passed. A pass is earned: no bug was found, and some run ended as expected.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::attempt::Attempt;
use crate::checkers::grading::points::Points;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::report::result::{CheckResult, Summary};
use crate::checkers::sync::settings::Settings;
use crate::support::text::{counted, printable, shell_line};

/// What every submission is asked to do.
pub struct Assignment {
    /// There is at least one, and all have the same format.
    pub tests: Vec<Test>,
    /// The programs were given with `--each`.
    pub is_a_class: bool,
}

pub struct Test {
    /// `None` for the one test that the command line describes without a plan.
    pub name: Option<String>,
    pub points: Points,
    /// Its command holds only the program's arguments.
    pub settings: Settings,
}

pub struct Submission {
    /// As the user has named it.
    pub(super) program: PathBuf,
    pub(super) folder: PathBuf,
    /// How it is started from its folder.
    command: OsString,
}

/// What came of one test of one program.
pub struct Grade<'a> {
    pub test: &'a Test,
    pub attempt: Attempt,
}

/// What came of all tests of one program.
pub struct Row<'a> {
    pub program: &'a Path,
    pub grades: Vec<Grade<'a>>,
}

impl Test {
    pub fn unnamed(settings: Settings) -> Self {
        Self { name: None, points: Points::ONE, settings }
    }
}

impl Submission {
    /// A program that runs in the folder in which it lies.
    pub fn in_own_folder(program: PathBuf) -> Self {
        let folder = program.parent().filter(|it| !it.as_os_str().is_empty());
        let command = Path::new(".").join(program.file_name().unwrap_or_default()).into();
        Self { folder: folder.unwrap_or(Path::new(".")).to_owned(), command, program }
    }

    /// A program that runs in the current folder, and may be one on the PATH.
    pub fn here(program: PathBuf) -> Self {
        Self { folder: ".".into(), command: program.clone().into(), program }
    }

    pub(super) fn settings_for(&self, test: &Test) -> Settings {
        let command = [std::slice::from_ref(&self.command), &test.settings.command].concat();
        Settings { command, folder: Some(self.folder.clone()), ..test.settings.clone() }
    }
}

impl Grade<'_> {
    pub fn result(&self) -> &CheckResult {
        &self.attempt.result
    }

    pub fn has_passed(&self) -> bool {
        let result = self.result();
        result.error.is_none() && result.bugs.is_empty() && self.has_ended_as_expected()
    }

    /// A test gets all its points or none.
    pub fn points(&self) -> Points {
        if self.has_passed() { self.test.points } else { Points::default() }
    }

    pub fn has_ended_as_expected(&self) -> bool {
        let (settings, summary) = (&self.test.settings, &self.result().summary);
        match settings.status {
            ExpectedStatus::Any => true,
            // A program that has been sent a signal may end with any status.
            _ if settings.injection.is_some() => !summary.has_no_ending,
            _ => summary.ended_as_expected > 0,
        }
    }

    /// Why it has passed or not, and in how many runs, in one line.
    pub fn reason(&self) -> String {
        let CheckResult { bugs, warnings, summary, error, .. } = self.result();
        let runs = counted(summary.runs, "run");
        let mut parts = Vec::new();
        if let Some(error) = error {
            parts.extend(error.lines().next().map(str::to_owned));
        }
        let mut runs_by_kind: BTreeMap<Kind, Vec<u64>> = BTreeMap::new();
        for bug in bugs {
            let consequences = bug.consequences.iter().map(|it| (it.kind, it.runs));
            for (kind, runs) in consequences.chain([(bug.kind, bug.runs)]) {
                runs_by_kind.entry(kind).or_default().push(runs);
            }
        }
        for (kind, counts) in runs_by_kind {
            let most = counts.iter().copied().max().unwrap_or(0);
            // Several bugs of one kind may have shown in different runs.
            let bound = if counts.len() > 1 && most < summary.runs { "at least " } else { "" };
            parts.push(format!("{} in {bound}{most} of {runs}", kind.name()));
        }
        if self.has_passed() {
            parts.push(format!("no bug in {runs}"));
            parts.extend(
                (summary.stopped_early > 0)
                    .then(|| format!("{} stopped early", summary.stopped_early)),
            );
            parts.extend((!warnings.is_empty()).then(|| counted(warnings.len() as u64, "warning")));
        } else if parts.is_empty() {
            parts.push(self.wrong_ending());
        }
        let limit =
            if self.attempt.is_time_limited { " (more time could change this)" } else { "" };
        parts.join(", ") + limit
    }

    /// For a program of which no run has ended as expected.
    pub fn wrong_ending(&self) -> String {
        let Summary { runs, has_no_ending, .. } = self.result().summary;
        let runs = counted(runs, "run");
        if has_no_ending {
            format!("never ends, in {runs}")
        } else {
            format!("never ends with status {}, in {runs}", self.test.settings.status)
        }
    }

    /// The program with its arguments, and the test's name if it has one.
    pub fn title(&self, program: &Path) -> String {
        let mut title = printable(program);
        if !self.test.settings.command.is_empty() {
            title += &format!(" {}", shell_line(&self.test.settings.command));
        }
        title + &self.test.name.as_ref().map_or(String::new(), |name| format!(" ({name})"))
    }
}

impl Row<'_> {
    pub fn has_passed(&self) -> bool {
        self.grades.iter().all(Grade::has_passed)
    }

    pub fn is_planned(&self) -> bool {
        self.grades[0].test.name.is_some()
    }

    /// Why the first test that could not be checked could not.
    pub fn error(&self) -> Option<&str> {
        self.grades.iter().find_map(|grade| grade.result().error.as_deref())
    }

    pub fn points(&self) -> Points {
        self.grades.iter().map(Grade::points).sum()
    }

    pub fn max_points(&self) -> Points {
        self.grades.iter().map(|grade| grade.test.points).sum()
    }
}
