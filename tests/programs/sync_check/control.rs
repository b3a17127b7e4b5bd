//! Unruly programs, clearing up, and the reasons why it cannot check.

use std::fs;

use nix::sys::signal::Signal::{SIGINT, SIGTERM};

use super::{CHECK, check, names_of, new_case};
use crate::support::c::{Built, build};
use crate::support::{eventually, output, run, start};

fn unruly() -> Built {
    build("tests/c/sync/unruly.c", "-g")
}

fn has_segment(case: u32) -> bool {
    let table = fs::read_to_string("/proc/sysvipc/shm").unwrap();
    table.lines().any(|row| row.split_whitespace().next() == Some(&case.to_string()))
}

#[test]
fn endless_programs_are_cut_which_is_no_fault() {
    let program = unruly();
    for name in ["endless", "ping_pong", "prints_without_end"] {
        let case = new_case();
        let command = format!("sync-check --runs 1 --time 2s --timeout 1ms {program} {name}");
        let report = output(&format!("export CASE={case}; {command}"));
        assert!(
            report.contains("1 run, 1 stopped early") && report.contains("no run reached its end")
        );
        assert!(names_of(case).is_empty() && !has_segment(case) && program.running().is_empty());
    }
}

#[test]
fn a_signal_ends_it_with_nothing_left() {
    let program = unruly();
    for signal in [SIGINT, SIGTERM] {
        let case = new_case();
        let checker = start(&format!("export CASE={case}; {CHECK} {program} endless"));
        eventually("both processes", || program.running().len() == 2 && has_segment(case));
        checker.signal(signal);
        checker.finish().died_quietly_by(signal);
        assert!(names_of(case).is_empty() && !has_segment(case) && program.running().is_empty());
    }
}

#[test]
fn a_semaphore_that_was_there_before_is_used_and_neither_reported_nor_removed() {
    let (program, name) = (unruly(), format!("ct-case-before-{}", new_case()));
    let command = format!("env NAME=/{name} {program} posts");
    assert_eq!(check(&format!("--runs 2 {command}")).0[0]["kind"], "leak");
    assert_eq!(output(&command), "1\n");
    let (faults, result) = check(&format!("--runs 2 {command}"));
    let value = output(&command);
    fs::remove_file(format!("/dev/shm/sem.{name}")).unwrap();
    assert!(faults.is_empty() && result["warnings"][0]["kind"] == "stale", "{result}");
    assert_eq!(value, "4\n");
}

#[test]
fn its_signals_reach_nobody_outside_the_run() {
    let program = unruly();
    let (faults, result) = check(&format!("--runs 3 {program} kills_its_parent_and_its_group"));
    assert_eq!((faults.len(), &result["endings"]["death by SIGKILL"]), (0, &3.into()));
    assert!(result["notes"].to_string().contains("was dropped"));
}

#[test]
fn each_reason_why_it_cannot_check_is_named() {
    let program = unruly();
    for (arguments, says) in [
        ("./absent".to_owned(), &["./absent", "No such file"][..]),
        ("samples/mistakes/score.c".to_owned(), &["compile it first"]),
        ("Cargo.toml".to_owned(), &["write ./Cargo.toml"]),
        (format!("--input absent {program}"), &["absent", "--input"]),
        (
            format!("{program} stays_alone"),
            &["second process", "status 7", "usage: \\u{1b}[2Jgame N"],
        ),
        (format!("{program} forks_without_end"), &["more than 256 processes"]),
    ] {
        assert_eq!(run(&format!("{CHECK} {arguments}"), "").refused(1, says), "");
        assert_eq!(program.running(), [""; 0]);
    }
    // A process can have only one tracer, so the inner one is refused.
    let log = output(&format!("{CHECK} --runs 1 --status 1 --log sync-check {program}"));
    assert!(log.contains("cannot trace") && log.contains("ptrace_scope"), "{log}");
}

#[test]
fn bad_arguments_are_refused_and_the_program_keeps_its_own() {
    for (arguments, says) in [
        ("", "PROGRAM"),
        ("--runs 0 true", "from 1"),
        ("--time 0 true", "above 0"),
        ("--inject all true", "kill-child"),
        ("--ignore game.c:x true", "game.c:17"),
        ("--status 256 true", "0 to 255"),
        ("--rums 1 true", "--rums"),
    ] {
        assert_eq!(run(&format!("sync-check {arguments}"), "").refused(2, &[says]), "");
    }
    let log = output(&format!("{CHECK} --runs 1 --log sh -c 'echo $0 $1 & wait' --runs -h"));
    assert!(log.contains("stdout | --runs -h"), "{log}");
}

#[test]
fn a_stack_that_is_too_small_is_refused() {
    for checker in ["sync-check", "pile-check"] {
        run(&format!("ulimit -s 128; {checker} /bin/true"), "")
            .refused(1, &["128 KiB", "ulimit -s"]);
    }
}
