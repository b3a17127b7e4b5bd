//! The words of reports, on runs that are written out and need no process.

use super::bugs::report;
use super::content::Report;
use super::result::{CheckResult, Summary};
use super::summary::last_lines;
use super::who::{Who, titles};
use super::{json, text};
use crate::checkers::sync::detect::tests::script::Script;
use crate::checkers::sync::explain::diagnosis::without_runs;
use crate::checkers::sync::model::bug::Repetition;
use crate::checkers::sync::settings::Settings;

fn report_of(steps: &str) -> Report {
    let script = Script::new(steps);
    let bug = without_runs(script.evidence(), &script.found()[0], Repetition::Untried);
    report(&Settings::default(), script.evidence(), &bug)
}

fn process(number: u16, role: &str) -> Who {
    let role = Some(role.to_owned()).filter(|it| !it.is_empty());
    let (is_extra_thread, is_in_lone_process) = (false, false);
    Who { process: number, task: number.into(), is_extra_thread, is_in_lone_process, role }
}

#[test]
fn several_tasks_share_a_noun_and_a_role_only_if_all_have_it() {
    let thread = Who { is_extra_thread: true, task: 5, ..process(1, "play") };
    assert_eq!(titles(&[process(1, "play")]), "process 1 (play)");
    assert_eq!(titles(&[process(2, "play"), process(1, "play")]), "processes 1 and 2 (play)");
    assert_eq!(titles(&[process(1, "deal"), process(2, "play")]), "processes 1 and 2");
    assert_eq!(titles(&[process(0, ""), thread]), "process 0 and thread 5 of process 1");
}

#[test]
fn a_cause_capitalises_its_own_sentences_and_leaves_a_quotation_alone() {
    let why = ["it says \"failed. the end\"", "process 1 exits", "`lock` is 0"].map(String::from);
    let report = Report { why: why.into(), ..report_of("0 starts 1; 0 exits 1") };
    assert_eq!(report.why_text(), "it says \"failed. the end\". Process 1 exits. `lock` is 0.");
}

#[test]
fn text_and_json_say_the_same_of_a_race() {
    let race = report_of("0 starts 1; 0 writes x; 1 reads x");
    let message = "process 0 writes shared memory and process 1 reads it";
    let fields: serde_json::Value = serde_json::from_str(&json::report(&race)).unwrap();
    assert!(text::plain_report(&race).starts_with(&format!("race: {message}")));
    assert!(fields["message"].as_str().unwrap().starts_with(message));
    assert_eq!((&fields["event"], &fields["places"][1]["line"]), (&"fault".into(), &3.into()));
    assert_eq!(fields["places"][1]["detail"], "reads 4 bytes at offset 768");
}

#[test]
fn a_failure_names_both_statuses() {
    let failure = report_of("0 starts 1; 0 exits 4");
    assert_eq!(failure.message, "the first process exits with status 4, and status 0 is expected");
}

#[test]
fn the_last_line_never_says_nothing_was_found_if_no_run_ended_or_the_check_stopped() {
    let last = |result: &CheckResult| last_lines(result).pop().unwrap();
    assert!(last(&CheckResult::default()).starts_with("Found nothing."));

    let summary = Summary { has_no_ending: true, ..Summary::default() };
    assert!(last(&CheckResult { summary, ..CheckResult::default() }).starts_with("No run ended"));

    let mut stopped = CheckResult::failed("too many processes".to_owned());
    assert_eq!([text::ending(&stopped), json::ending(&stopped)], ["", ""]);
    stopped.bugs.push(report_of("0 starts 1; 0 exits 4"));
    assert_eq!(last(&stopped), "Found 1 bug before the check had to stop.");
    assert!(json::ending(&stopped).contains(r#""error":"too many processes""#));
}
