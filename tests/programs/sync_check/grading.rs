//! Plans, `--output`, earned passes and the formats for autograders, on the sample assignment.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{CHECK, check, kinds};
use crate::support::c::build;
use crate::support::{json_lines, output, run, some};

/// The time bounds only the search for causes: a check that loses time to other tests gets more.
const PLAN: &str = "sync-check --time 10s --runs 12 --plan samples/assignment/plan.toml";
/// Two processes that append to the file `out`, in either order.
const APPENDS: &str = "sh -c 'echo noise && (echo a >> out & echo b >> out && wait)'";

/// The two sample solutions, each in its folder and with an old result.
fn class() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["right", "wrong"] {
        let own = folder.path().join(name);
        fs::create_dir(&own).unwrap();
        let built = build(&format!("samples/assignment/{name}/tickets.c"), "-g");
        fs::copy(built.to_string(), own.join("tickets")).unwrap();
        fs::write(own.join("tickets.out"), "old\n").unwrap();
    }
    folder
}

/// A submission that is a shell script.
fn script(class: &Path, name: &str, code: &str) {
    let own = class.join(name);
    fs::create_dir(&own).unwrap();
    fs::write(own.join("source"), format!("#!/bin/sh\n{code}\n")).unwrap();
    // A file that this process has just written can still be open in another test's child.
    output(&format!("install {0}/source {0}/hw", own.display()));
}

fn column(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}

#[test]
fn a_plan_gives_the_same_points_at_any_number_of_jobs_and_changes_no_file() {
    let class = class();
    let programs = format!("{0}/*/tickets {0}/absent/tickets", class.path().display());
    let graded = |jobs: u32| {
        let finished = run(&format!("{PLAN} --format json -j {jobs} --each {programs}"), "");
        assert_eq!((finished.status.code(), &*finished.stderr), (Some(3), ""));
        json_lines(&finished.stdout)
    };
    let all = Vec::from_iter(some([4, 1]).into_iter().map(graded));
    let one = &all[0][..];
    assert!(all.iter().all(|rows| column(rows, "reason") == column(one, "reason")));
    assert_eq!(column(one, "points"), json!([10, 3, 0]));
    assert_eq!(column(one, "max_points"), json!([10, 10, 10]));
    assert_eq!(column(one, "passed"), json!([true, false, false]));
    let tests = one[1]["tests"].as_array().unwrap();
    assert_eq!(column(tests, "points"), json!([2, 0, 0, 1, 0]));
    assert!(tests[1]["reason"].as_str().unwrap().starts_with("wrong-result in "), "{}", tests[1]);
    assert_eq!(fs::read_to_string(class.path().join("wrong/tickets.out")).unwrap(), "old\n");

    // The command needs no plan, and works from any folder.
    let repeat = tests[1]["faults"][0]["repeat"][0].as_str().unwrap();
    assert!(run("sh", repeat).stdout.contains("should be \"sold out\""), "{repeat}");
}

#[test]
fn one_program_gets_a_line_for_each_test_and_a_junit_suite_too() {
    let class = class();
    let [right, wrong] =
        ["right", "wrong"].map(|it| format!("{}/{it}/tickets", class.path().display()));
    let text = output(&format!("{PLAN} {right}").replace("--runs 12", "--runs 1"));
    assert!(text.contains("ok     10 of 10 points\n  one seller  "), "{text}");
    let xml =
        run(&format!("{PLAN} --format junit {wrong}").replace("--runs 12", "--runs 1"), "").stdout;
    assert_eq!(xml.matches("<testsuite ").count(), 5);
    assert!(
        xml.contains("tickets 3 6 (three sellers)\" tests=") && xml.contains("<system-out>"),
        "{xml}"
    );
    run(&format!("{PLAN} {right} {wrong}"), "").refused(2, &["--each"]);
    run(&format!("{PLAN} --format gradescope --each {right} {wrong}"), "")
        .refused(2, &["one program"]);
    run(&format!("{CHECK} --plan Cargo.toml {right}"), "")
        .refused(1, &["Cargo.toml, line 1", "package"]);
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn the_sample_autograder_builds_a_submission_and_writes_its_results() {
    let root = tempfile::tempdir().unwrap();
    let grade = |change: &str| {
        let script = format!(
            "cd samples/assignment; export AUTOGRADER={0}; rm -rf {0}/*; mkdir {0}/source
            cp -r wrong {0}/submission; {change}
            cp judge.sh {0}/source; ln -s \"$(command -v sync-check)\" {0}/source
            sed 's/^runs = .*/runs = 12/' plan.toml > {0}/source/plan.toml
            sh run_autograder",
            root.path().display()
        );
        assert!(run("sh", script).status.success());
        let results = fs::read_to_string(root.path().join("results/results.json")).unwrap();
        serde_json::from_str::<Value>(&results).unwrap()
    };
    let results = grade("");
    let tests = results["tests"].as_array().unwrap();
    assert_eq!(
        (&results["score"], column(tests, "max_score")),
        (&json!(3), json!([2, 4, 2, 1, 1]))
    );
    assert_eq!(column(tests, "status"), json!(["passed", "failed", "failed", "passed", "failed"]));
    let report = tests[1]["output"].as_str().unwrap();
    assert!(report.contains("sold out") && !report.contains("no debug information"), "{report}");
    assert_eq!(grade("echo broken >> $AUTOGRADER/submission/tickets.c")["score"], 0);
}

#[test]
fn a_program_that_never_ends_or_always_fails_earns_no_pass() {
    let class = tempfile::tempdir().unwrap();
    script(class.path(), "a", "(true); true");
    script(class.path(), "b", "(true); exit 1");
    script(class.path(), "c", "(true); while :; do echo more; done");
    let graded = |options: &str| {
        let programs = format!("{}/*/hw", class.path().display());
        run(&format!("sync-check --runs 3 --time 2s {options} --each {programs}"), "").stdout
    };
    let rows = json_lines(&graded("--format json"));
    assert_eq!(column(&rows, "passed"), json!([true, false, false]));
    assert_eq!(rows[1]["reason"], "failure in 3 of 3 runs");
    assert!(rows[2]["reason"].as_str().unwrap().starts_with("never ends, in "), "{}", rows[2]);
    assert_eq!(column(&rows, "time_limited"), json!([false, false, true]));
    let rows = json_lines(&graded("--format json --status any"));
    assert_eq!(column(&rows, "passed"), json!([true, true, true]));
    // To leave the report out does not make the ending right.
    let xml = graded("--format junit --ignore failure");
    assert_eq!(xml.matches("<failure message=\"never ends").count(), 2, "{xml}");
}

#[test]
fn the_output_file_takes_the_place_of_stdout_and_is_absent_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out");
    fs::write(&file, "old\n").unwrap();
    let options = format!("--runs 20 --output {}", file.display());
    let program = APPENDS.replace("out", &file.to_string_lossy());
    let judge = r#"--judge 'test "$(sort | xargs)" = "a b" && test "$1" = -c'"#;
    assert_eq!(kinds(&format!("{options} {judge} {program}")), [""; 0]);
    let (bugs, _) = check(&format!("{options} --same-output {program}"));
    assert!(
        bugs[0]["message"].as_str().unwrap().contains(&format!("line 1 of {}", file.display())),
        "{bugs:?}"
    );
    let log = output(&format!("{CHECK} --runs 1 --log --output {} {program}", file.display()));
    assert!(log.contains("out | b") && !log.contains("stdout |"), "{log}");
    // A run that does not make the file is not judged by an old one.
    let (bugs, _) = check(&format!("{options} --judge 'grep -q old' sh -c '(echo old) && true'"));
    assert_eq!(bugs[0]["kind"], "wrong-result");
    assert_eq!(fs::read_to_string(&file).unwrap(), "old\n");
    run(&format!("{CHECK} --output {} {program}", folder.path().display()), "")
        .refused(1, &["--output"]);
}

#[test]
fn a_talkative_judge_is_quoted_by_its_first_and_last_lines() {
    let (bugs, _) = check("--runs 1 --judge 'seq 100 && false' sh -c '(true) && true'");
    let message = bugs[0]["message"].as_str().unwrap();
    assert!(
        message.starts_with("1\n2\n") && message.ends_with("99\n100") && message.len() < 80,
        "{message}"
    );
}
