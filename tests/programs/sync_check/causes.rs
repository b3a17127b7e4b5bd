//! Causes, help and warnings. Each program of `tests/c/sync/causes` names its kind in its first line
//! and marks the lines of its cause. The next lines give what its report `says`, the help that is
//! `tested`, what the help `never` says, and what is `unrelated` and so in neither cause nor help.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::{CHECK, check, kinds, new_case};
use crate::support::c::build;
use crate::support::{json_lines, run, some};

fn sources() -> Vec<(String, String)> {
    let paths = fs::read_dir("tests/c/sync/causes").unwrap().map(|it| it.unwrap().path());
    let paths = some(BTreeSet::from_iter(paths)).into_iter();
    paths.map(|path| (path.display().to_string(), fs::read_to_string(&path).unwrap())).collect()
}

/// Of one that never ends, the first run takes two fifths of the time.
fn check_briefly(arguments: &str) -> (Vec<Value>, Value) {
    let line = format!("sync-check --format json --time 3s --runs 30 {arguments}");
    let mut events = json_lines(&run(&line, "").stdout);
    let result = events.pop().unwrap();
    (events.split_off(1), result)
}

#[test]
fn each_mistake_is_one_report_that_gives_its_cause() {
    for (path, text) in sources() {
        let (program, head) = (build(&path, "-g"), text[3..].split(':').next().unwrap());
        let (faults, result) = match head {
            "warning starved" => check_briefly(&program.to_string()),
            _ => check(&format!("--runs 30 {program}")),
        };
        let (kind, is_warning) =
            head.strip_prefix("warning ").map_or((head, false), |it| (it, true));
        let warnings = result["warnings"].as_array().unwrap();
        let (reports, others) = if is_warning { (warnings, &faults) } else { (&faults, warnings) };
        assert_eq!(
            Vec::from_iter(reports.iter().chain(others).map(|it| &it["kind"])),
            [kind],
            "{path}"
        );
        let report = &reports[0];
        let said =
            ["message", "why", "notes", "help", "places"].map(|it| report[it].to_string()).concat();
        let wanted = |prefix| text.lines().filter_map(move |line: &str| line.strip_prefix(prefix));
        for any in wanted("// says: ") {
            assert!(any.split('|').any(|it| said.contains(it)), "{path} lacks {any}: {said}");
        }
        for word in wanted("// never: ").flat_map(|it| it.split('|')) {
            assert!(!report["help"].to_string().contains(word), "{path}: {}", report["help"]);
        }
        for word in wanted("// unrelated: ").flat_map(|it| it.split('|')) {
            let told = format!("{} {}", report["why"], report["help"]);
            assert!(!told.contains(word), "{path}: {told}");
        }
        for words in wanted("// tested: ") {
            let help = report["help"].to_string();
            assert!(report["help_tested"] == true && help.contains(words), "{path}: {help}");
        }
        let cause = report["cause"].as_array().unwrap();
        let lines = BTreeSet::from_iter(cause.iter().filter_map(|it| it["line"].as_u64()));
        let marked = (1..).zip(text.lines()).filter(|it| it.1.ends_with("// CAUSE")).map(|it| it.0);
        assert!(
            BTreeSet::from_iter(marked).is_subset(&lines) && cause.len() <= 8,
            "{path}: {lines:?}"
        );
        assert!(is_warning || report["repeats"] == true, "{path}");
    }
}

#[test]
fn the_twin_of_each_mistake_gets_no_fault_and_no_warning() {
    for (path, _) in sources() {
        let program = build(&path, "-g -O1 -DFIXED");
        assert_eq!(kinds(&format!("--strict --runs 12 {program}")), [""; 0], "{path}");
    }
}

#[test]
fn an_overrun_that_does_no_harm_is_not_the_cause_of_another_fault() {
    let program = build("tests/c/sync/causes/past-the-end.c", "-g -DRACES");
    let (faults, result) = check(&format!("--runs 5 {program}"));
    assert!(faults[0]["why"].as_str().unwrap().starts_with("neither holds a lock"), "{faults:?}");
    assert_eq!(result["warnings"][0]["kind"], "past-the-end");
}

#[test]
fn help_has_two_changes_if_neither_is_enough_by_itself() {
    let program = build("tests/c/sync/both-lock-first.c", "-g");
    let fault = check(&format!("--runs 5 {program}")).0.remove(0);
    let help = fault["help"].as_str().unwrap();
    assert!(help.contains("take `empty` before") && help.contains("take `full` before"), "{help}");
}

#[test]
fn a_leak_is_not_blamed_on_the_order_that_gets_past_a_crash() {
    let program = build("tests/c/sync/unfinished.c", "-g");
    let (faults, _) = check(&format!("--runs 30 --ignore race {program}"));
    let why = |kind| faults.iter().find(|it| it["kind"] == kind).unwrap()["why"].as_str().unwrap();
    assert!(why("leak").starts_with("no call of sem_unlink"), "{faults:?}");
    assert!(why("crash").contains("`*count`"), "{faults:?}");
}

#[test]
fn a_status_that_a_child_also_gives_when_all_goes_well_is_no_cause() {
    let program = build("tests/c/sync/elusive.c", "-g");
    let fault = check(&format!("--runs 12 {program} a_lost_update_beside_statuses")).0.remove(0);
    let why = fault["why"].as_str().unwrap();
    assert!(fault["kind"] == "failure" && why.contains("flag") && !why.contains("status"), "{why}");
}

#[test]
fn whole_reports_read_as_they_should() {
    for name in ["failed-exec", "lock-first", "past-the-end"] {
        let program = build(&format!("tests/c/sync/causes/{name}.c"), "-g");
        let report = run(&format!("{CHECK} --runs 9 {program}"), "").stdout;
        let report = report.split("\n\n").next().unwrap().replace(&program.to_string(), "./a.out");
        assert_eq!(report + "\n", fs::read_to_string(format!("tests/reports/{name}.txt")).unwrap());
    }
}

#[test]
fn an_unexpected_status_is_a_failure_whether_some_schedules_give_it_or_all() {
    let program = build("tests/c/sync/causes/fails-sometimes.c", "-g");
    let fault = check(&format!("--runs 30 {program}")).0.remove(0);
    assert_eq!(run(fault["repeat"][0].as_str().unwrap(), "").status.code(), Some(3));

    let failing = "--runs 3 sh -c '(true) && echo no cards >&2 && exit 4'";
    let fault = check(failing).0.remove(0);
    assert!(fault["kind"] == "failure" && fault["notes"].to_string().contains("stderr: no cards"));
    for options in ["--status 4", "--status any", "--ignore failure"] {
        assert_eq!(kinds(&format!("{options} {failing}")), [""; 0], "{options}");
    }
    let fault = check("--runs 2 --status 4 sh -c '(true) && exit 0'").0.remove(0);
    assert!(fault["repeat"][0].as_str().unwrap().contains("--status 4"), "{fault}");
}

#[test]
fn a_signal_is_an_expected_end_only_if_the_first_process_sends_it() {
    assert_eq!(kinds("--runs 2 --strict sh -c '(true) && kill 0'"), [""; 0]);
    assert_eq!(kinds("--runs 2 sh -c '(kill $$) && sleep 9'"), ["failure"]);
}

#[test]
fn a_program_that_is_expected_to_refuse_need_not_fork() {
    assert_eq!(kinds("--status 1 false"), [""; 0]);
    assert_eq!(kinds("--status 1 true"), ["failure"]);
}

#[test]
fn a_child_of_the_shell_that_gives_up_is_named_with_its_words() {
    let pair = build("tests/c/sync/pair.c", "-g");
    let (_, result) = check(&format!("--runs 2 sh -c '{pair} client || true'"));
    let why = result["warnings"][0]["why"].as_str().unwrap();
    assert!(
        why.contains("process 1 (pair) exits") && why.contains("no server: No such file"),
        "{why}"
    );
}

#[test]
fn an_object_from_before_is_a_warning_with_its_size() {
    let (pair, case) = (build("tests/c/sync/pair.c", "-g"), new_case());
    let name = format!("/dev/shm/ct-case-desk-{case}");
    fs::write(&name, [0; 99]).unwrap();
    let report =
        run(&format!("export CASE={case}; {CHECK} --runs 2 sh -c '{pair} client || true'"), "")
            .stdout;
    fs::remove_file(name).unwrap();
    assert!(report.starts_with("warning, stale") && report.contains("99 bytes"), "{report}");
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn never_ending_is_a_fault_only_when_strict() {
    let endless = "sh -c 'while :\ndo (echo)\ndone'";
    assert!(check_briefly(endless).0.is_empty());
    assert_eq!(check_briefly(&format!("--strict {endless}")).0[0]["kind"], "endless");
}

#[test]
fn the_order_is_shrunk_unless_there_is_only_one_run() {
    let program = build("samples/mistakes/lost-wakeup.c", "-g");
    let switches = |runs: u8| {
        let fault = check(&format!("--seed 24 --runs {runs} {program}")).0.remove(0);
        fault["order"].as_str().unwrap().matches(',').count()
    };
    assert!(switches(2) <= 3 && switches(1) > 3);
}

#[test]
fn a_program_that_does_not_repeat_is_said_not_to_and_why() {
    let folder = tempfile::tempdir().unwrap();
    let once = folder.path().join("once");
    let script =
        format!("sh -c '(true) && [ -e {0} ] && exit\n: > {0} && kill -SEGV $$'", once.display());
    let fault = check(&format!("--keep-files --runs 2 {script}")).0.remove(0);
    assert!(
        fault["repeats"] == false && fault["notes"].to_string().contains("did not repeat"),
        "{fault}"
    );
}

#[test]
fn the_log_has_values_and_errors() {
    let program = build("tests/c/sync/causes/unheeded-timeout.c", "-g");
    let log = run(&format!("{CHECK} --runs 12 --log {program}"), "").stdout;
    for step in [
        "sem_init on `lock` = 1",
        "sem_post on `lock`: now 1",
        "writes `pot` = 0.5",
        "fails with EAGAIN",
    ] {
        assert!(log.contains(step), "{step}");
    }
}
