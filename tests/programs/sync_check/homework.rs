//! Judges, pairs of programs, and a whole class.

use std::fs;
use std::path::Path;

use super::{CHECK, assert_correct, check, kinds, names_of, new_case};
use crate::support::c::build;
use crate::support::{json_lines, run, some};

#[test]
fn each_sample_judge_fails_the_mistake_and_passes_its_fix_under_every_schedule() {
    for (name, options, says, why) in some([
        ("buffer", "", "is lost", "writes `slots[0]` before"),
        ("barrier", "--tty", "before all have arrived", "a sleep waits for nobody"),
    ]) {
        let (source, options) = (
            format!("samples/homework/{name}.c"),
            format!("{options} --judge samples/homework/{name}.sh"),
        );
        let wrong = build(&source, "-g");
        let (faults, _) = check(&format!("--runs 30 {options} {wrong}"));
        assert!(faults.len() == 1 && faults[0]["kind"] == "wrong-result", "{faults:?}");
        assert!(faults[0]["message"].as_str().unwrap().contains(says));
        assert!(faults[0]["why"].as_str().unwrap().contains(why), "{faults:?}");
        assert_ne!(faults[0]["cause"].as_array().unwrap().len(), 0);
        assert_eq!(run(faults[0]["repeat"][0].as_str().unwrap(), "").status.code(), Some(3));
        let fixed = build(&source, "-g -DFIXED");
        let (faults, result) = check(&format!("--all {options} {fixed}"));
        assert!(faults.is_empty() && result["complete"] == true, "{faults:?} {result}");
    }
}

#[test]
fn trick_check_judges_a_whole_solution() {
    let program = build("samples/mistakes/trick-game.c", "-g -DFIXED");
    assert_correct(3, &format!("--judge trick-check {program}"));
    assert_eq!(
        kinds(&format!("--runs 1 --judge 'sed s/KS/KH/ | trick-check' {program}")),
        ["wrong-result"]
    );
}

#[test]
fn a_command_that_cannot_be_started_is_no_verdict() {
    let program = build("samples/homework/buffer.c", "-g");
    run(&format!("{CHECK} --judge ./absent {program}"), "")
        .refused(1, &["cannot start the judge", "absent"]);
    run(&format!("{CHECK} --first ./absent {program}"), "").refused(1, &["--first", "absent"]);
}

#[test]
fn a_judge_with_a_syntax_error_is_no_verdict_unless_it_quotes_the_program() {
    let (folder, program) =
        (tempfile::tempdir().unwrap(), "sh -c '(echo sh: syntax error) && true'");
    let script = folder.path().join("judge.sh");
    fs::write(&script, "grep -q ace ||\n").unwrap();
    for judge in ["if then".to_owned(), format!("sh {}", script.display())] {
        run(&format!("{CHECK} --judge '{judge}' sh -c '(true) && true'"), "")
            .refused(1, &["the judge has a syntax error"]);
    }
    assert_eq!(kinds(&format!("--runs 1 --judge 'cat && exit 2' {program}")), ["wrong-result"]);
}

#[test]
fn a_program_that_never_gets_to_start_is_no_verdict() {
    let line = "sync-check --time 1s --first 'while :\ndo echo\ndone' true";
    run(line, "").refused(1, &["never got to start", "--first"]);
}

#[test]
fn what_was_found_before_an_error_is_reported_in_every_format() {
    let (folder, program) = (tempfile::tempdir().unwrap(), build("samples/mistakes/score.c", "-g"));
    for (format, says) in [
        ("text", "before the check had to stop"),
        ("json", r#""error":"cannot start"#),
        ("junit", "<failure"),
    ] {
        // The judge passes one run, and then cannot be started.
        let judge = format!("mkdir {}/{format} || exit 127", folder.path().display());
        let finished =
            run(&format!("{CHECK} --keep-files --format {format} --judge '{judge}' {program}"), "");
        let stdout = finished.refused(1, &["cannot start the judge"]);
        assert!(stdout.contains("race") && stdout.contains(says), "{stdout}");
    }
}

#[test]
fn a_server_comes_first_and_is_interrupted_at_the_end() {
    let pair = build("tests/c/sync/pair.c", "-g");
    for server in some(["server", "server_until_interrupted"]) {
        assert_correct(8, &format!("--strict --first '{pair} {server}' {pair} client"));
        assert_eq!(
            kinds(&format!("--runs 8 --first '{pair} {server}' {pair} hasty_client")),
            ["race"]
        );
    }
    assert_eq!(check(&format!("--all --first '{pair} server' {pair} client")).1["complete"], true);
}

/// Right, leaking, right again, not built and not there. All have the same name and key.
fn class(folder: &Path) -> String {
    for (name, flags) in [("a", "-g -DFIXED"), ("b <&>\x1b", "-g"), ("c", "-g -DFIXED"), ("d", "")]
    {
        let program = folder.join(name).join("hw");
        fs::create_dir(folder.join(name)).unwrap();
        match flags {
            "" => fs::write(program, "notes").unwrap(),
            _ => _ = fs::copy(build("tests/c/sync/pair.c", flags).to_string(), program).unwrap(),
        }
    }
    format!("--runs 12 --jobs 3 --each {0}/*/hw {0}/e/hw -- alone_with_its_names", folder.display())
}

#[test]
fn a_class_gets_the_verdicts_that_each_gets_alone_in_every_format() {
    let (folder, case) = (tempfile::tempdir().unwrap(), new_case());
    let arguments = class(folder.path());
    let [json, text, xml] = ["json", "text", "junit"].map(|format| {
        let finished =
            run(&format!("export CASE={case}; {CHECK} --format {format} {arguments}"), "");
        assert_eq!(finished.status.code(), Some(3));
        assert_eq!(finished.stderr, "");
        finished.stdout
    });
    let rows = json_lines(&json);
    assert_eq!(
        Vec::from_iter(rows.iter().map(|it| it["passed"] == true)),
        [true, false, true, false, false]
    );
    assert_eq!(
        Vec::from_iter(rows.iter().map(|it| it["error"].is_string())),
        [false, false, false, true, true]
    );
    assert_eq!(rows[0]["result"]["endings"]["exit status 0"], 12);
    let leak = &rows[1]["faults"][0];
    assert!(
        leak["message"].as_str().unwrap().contains(&format!("sem.ct-case-done-{case})")),
        "{leak}"
    );
    assert_eq!(
        run(&format!("export CASE={case}; bash"), leak["repeat"][0].as_str().unwrap())
            .status
            .code(),
        Some(3)
    );
    assert!(
        text.contains("FAIL   leak in ")
            && text.ends_with("2 of 5 programs passed\n")
            && !text.contains('\x1b'),
        "{text}"
    );
    assert_eq!([xml.matches("<testsuite ").count(), xml.matches("<failure").count()], [5, 1]);
    assert!(xml.contains("b &lt;&amp;&gt;\\u{1b}") && !xml.contains('\x1b'), "{xml}");
    assert_eq!(names_of(case), [""; 0]);
}

#[test]
fn one_program_as_junit_and_a_class_without_each() {
    let program = build("samples/mistakes/score.c", "-g");
    let xml = run(&format!("{CHECK} --runs 1 --format junit {program}"), "");
    assert!(
        xml.status.code() == Some(3)
            && xml.stdout.starts_with("<?xml")
            && xml.stdout.contains("<failure")
    );
    let (_, result) = check(&format!("--runs 1 {program} {program}"));
    assert!(result["notes"].to_string().contains("--each checks each"));
}
