//! What the reports say, and the options that shape them.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{CHECK, check, kinds};
use crate::support::c::build;
use crate::support::terminal::Terminal;
use crate::support::{output, path, run};

const SCORE: &str = "samples/mistakes/score.c";

#[test]
fn the_readme_shows_a_real_report_whose_command_repeats_it() {
    let program = build("samples/mistakes/lost-wakeup.c", "-g");
    let report = run(&format!("sync-check --runs 2 --time 10m {program}"), "").stdout;
    let repeat = report.lines().find_map(|line| line.split_once("repeat: ")).unwrap().1;
    assert_eq!(run(repeat, "").stdout.split("= why").next(), report.split("= why").next());
    let fault = report.split("\n\n").next().unwrap();
    let fault = fault.replace(&format!("--time 10m {program}"), "./a.out");
    assert!(include_str!("../../../README.md").contains(&fault), "{fault}");
}

#[test]
fn a_deadlock_tells_each_wait_its_value_its_last_taker_and_the_circle() {
    let program = build("samples/mistakes/two-locks.c", "-g");
    let (faults, _) = check(&format!("--runs 12 {program}"));
    assert_eq!(
        faults[0]["places"][0]["detail"],
        "waits on semaphore 1 of the set made at two-locks.c:28, value 0, \
         last taken by process 2 at two-locks.c:21"
    );
    assert_eq!(faults[0]["places"][0]["callers"][0]["line"], 22);
    let why = faults[0]["why"].as_str().unwrap();
    assert!(why.contains("process 3 holds semaphore 2 and waits for semaphore 0"), "{why}");
}

#[test]
fn without_debug_information_it_names_functions_and_says_how_to_get_lines() {
    let program = build(SCORE, "");
    let (faults, result) = check(&format!("--runs 1 {program}"));
    let place = &faults[0]["places"][0];
    assert!(place["function"] == "main" && place["line"].is_null(), "{place}");
    assert!(place["address"].as_str().unwrap().starts_with("score+0x"));
    assert!(result["notes"].to_string().contains("with -g"));
}

#[test]
fn ignore_takes_a_kind_a_line_or_a_function_and_tells_of_one_that_matches_nothing() {
    let program = build(SCORE, "-g");
    for what in ["race", "score.c:24", "mistakes/score.c:24", "main"] {
        assert_eq!(kinds(&format!("--runs 1 --ignore leak --ignore {what} {program}")), [""; 0]);
    }
    for what in ["races", "core.c:24", "score.c:23"] {
        let (faults, result) = check(&format!("--runs 1 --ignore {what} {program}"));
        assert_eq!(faults.len(), 1);
        assert_eq!(result["notes"][0], format!("--ignore {what} matched nothing"));
    }
}

#[test]
fn differing_output_gives_the_line_and_both_seeds() {
    let program = build("tests/c/sync/faults/any-order.c", "-g");
    assert_eq!(kinds(&format!("--runs 12 {program}")), [""; 0]);
    let fault = check(&format!("--runs 12 --same-output {program}")).0.remove(0);
    for (index, seed) in [&fault["other_seed"], &fault["seed"]].into_iter().enumerate() {
        let log = output(fault["repeat"][index].as_str().unwrap());
        let line = log.lines().find_map(|line| line.split_once("stdout | ")).unwrap().1;
        assert_eq!(fault["notes"][index], format!("seed {seed}: {line}"));
    }
}

#[test]
fn a_seed_fixes_the_steps_the_clock_and_the_random_bytes_and_each_run_gets_the_input() {
    let program = build("tests/c/sync/unruly.c", "-g");
    let log = |seed: u8| {
        let command = format!("{CHECK} --runs 2 --seed {seed} --log --input /dev/stdin");
        run(&format!("trap '' HUP; {command} {program} shows_its_world"), "ace").clean()
    };
    let printed = |log: &str| {
        Vec::from_iter(log.lines().filter_map(|it| Some(it.split_once("| ")?.1.to_owned())))
    };
    let (first, next) = (printed(&log(1)), printed(&log(2)));
    assert!(first[0] != first[1] && first[1] == next[0], "{first:?} {next:?}");
    assert!(first.iter().all(|line| line.starts_with("read ace;") && line.ends_with("\\u{1b}[2J")));
    let (_, unfed) = check(&format!("--runs 1 {program} shows_its_world"));
    assert!(
        unfed["notes"].to_string().contains("stdin, which was empty")
            && !log(1).contains("was empty")
    );
    let game = build("tests/c/sync/orderings.c", "-g");
    for name in ["system_v_semaphore", "record_lock", "condition"] {
        let command = format!("{CHECK} --runs 6 --log {game} {name}");
        assert!(output(&command) == output(&command), "{name}");
    }
}

#[test]
fn the_source_and_its_name_are_escaped() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("\x1b[2J.c");
    let text =
        fs::read_to_string(SCORE).unwrap().replace("+= points;", "+= points; /* \x1b[2J é */");
    fs::write(&source, text.replace('\n', "\r\n")).unwrap();
    output(&format!("cc -g -pthread -o '{0}.out' '{0}'", source.display()));
    let report = run(&format!("sync-check --runs 1 '{}.out'", source.display()), "").stdout;
    assert!(report.contains("\\u{1b}[2J é */\n") && !report.contains(['\x1b', '\r']), "{report:?}");
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let program = build(SCORE, "-g -DFIXED");
    let mut terminal = Terminal::open(
        &format!("exec sync-check --runs 99999999 --time 1h {program}"),
        &path(),
        (80, 24),
    );
    terminal.expect("/3,600 seconds");
    kill(Pid::from_raw(terminal.pid()), Signal::SIGINT).unwrap();
    terminal.finish();
    assert!(!terminal.text().contains("seconds"));
}
