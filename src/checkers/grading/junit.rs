//! JUnit XML, as CI services and autograders read it. Any text may be given, and stays text.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::support::text::escaped;

/// One program.
pub struct Suite {
    pub name: String,
    pub cases: Vec<Case>,
}

pub struct Case {
    pub name: String,
    pub outcome: Outcome,
}

/// A `message` is one line, and `details` any number.
pub enum Outcome {
    Passed,
    Failed {
        message: String,
        details: String,
    },
    /// The check could not be made.
    Error {
        message: String,
    },
    Skipped,
}

/// A whole document. `checker` names it.
pub fn document(checker: &str, suites: &[Suite]) -> String {
    let mut report = Report::new(checker);
    for Suite { name, cases } in suites {
        let mut suite = TestSuite::new(line(name));
        for case in cases {
            let mut written = TestCase::new(line(&case.name), status(&case.outcome));
            // Many readers group by class, and never show a suite's name.
            written.set_classname(line(name));
            suite.add_test_case(written);
        }
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn status(outcome: &Outcome) -> TestCaseStatus {
    let (kind, message, details) = match outcome {
        Outcome::Passed => return TestCaseStatus::success(),
        Outcome::Skipped => return TestCaseStatus::skipped(),
        Outcome::Failed { message, details } => (NonSuccessKind::Failure, message, details),
        Outcome::Error { message } => (NonSuccessKind::Error, message, message),
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(line(message));
    status.set_description(Vec::from_iter(details.lines().map(line)).join("\n"));
    status
}

/// `quick_junit` would drop control characters, and write two others that XML does not allow.
fn line(text: &str) -> String {
    escaped(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suite(name: &str, outcomes: Vec<Outcome>) -> Suite {
        let cases = outcomes.into_iter().map(|outcome| Case { name: name.to_owned(), outcome });
        Suite { name: name.to_owned(), cases: cases.collect() }
    }

    #[test]
    fn each_outcome_is_counted() {
        let failed = Outcome::Failed { message: "race".into(), details: "one\ntwo".into() };
        let error = Outcome::Error { message: "not built".into() };
        let suites = [suite("a", vec![Outcome::Passed, Outcome::Skipped, failed, error])];
        let xml = document("checker", &suites);
        assert!(xml.contains(r#"name="a" tests="4" skipped="1" errors="1" failures="1""#), "{xml}");
        assert!(xml.contains("<failure message=\"race\">one\ntwo</failure>"), "{xml}");
    }

    #[test]
    fn markup_and_control_characters_stay_text() {
        let text = "<b>&\"]]>\0\x1b[2J\u{9b}\u{ffff}";
        let failed = Outcome::Failed { message: text.into(), details: text.into() };
        let xml = document("checker", &[suite(text, vec![failed])]);
        let written = r"&lt;b&gt;&amp;&quot;]]&gt;\0\u{1b}[2J\u{9b}\u{ffff}";
        assert_eq!(xml.matches(written).count(), 5, "{xml}");
    }
}
