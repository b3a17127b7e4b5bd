//! A check among what else the machine has: files of others, other checks, and refusals.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal::{SIGINT, SIGTERM};

use super::{CHECK, assert_correct, check, names_of, new_case};
use crate::support::c::{Built, build};
use crate::support::{eventually, json_lines, output, run, start};

fn neighbours() -> Built {
    build("tests/c/sync/neighbours.c", "-g")
}

fn deny() -> Built {
    build("tests/c/sync/deny.c", "")
}

#[test]
fn a_file_of_results_in_dev_shm_is_no_leak_whatever_its_flags() {
    let (program, path) = (neighbours(), format!("/dev/shm/ct-data-{}", new_case()));
    assert_correct(1, &format!("env WORK={path} {program} saves_its_work"));
    assert!(!fs::exists(path).unwrap());
}

#[test]
fn a_check_says_what_it_waits_for_and_another_cannot_remove_its_objects() {
    let (program, case) = (neighbours(), new_case());
    let command = |name: &str| format!("export CASE={case}; {CHECK} --runs 1 {program} {name}");
    let set = || {
        let sets = fs::read_to_string("/proc/sysvipc/sem").unwrap();
        let mut rows = sets.lines().map(|it| Vec::from_iter(it.split_whitespace()));
        rows.find(|it| it[0] == case.to_string()).map(|it| it[1].to_owned())
    };
    let holder = start(&command("holds_a_key"));
    eventually("the semaphore set", || set().is_some());
    assert_correct(1, &format!("sh -c 'ipcrm -s {} & wait $!'", set().unwrap()));
    let waiter = start(&command("one_key"));
    eventually("the message", || waiter.stderr().contains(&format!("System V key {case:#x}")));
    assert!(set().is_some());
    holder.signal(SIGTERM);
    holder.finish().died_quietly_by(SIGTERM);
    assert_eq!((waiter.finish().status.code(), set()), (Some(0), None));
}

#[test]
fn a_refused_fork_is_no_verdict() {
    let (program, deny) = (neighbours(), deny());
    let finished = run(&format!("{CHECK} {deny} fork {program} one_name"), "");
    assert!(!finished.refused(1, &["cannot", "ulimit -u"]).contains("Found"));
}

#[test]
fn a_timed_simulation_is_not_refused_for_the_processes_that_skipped_sleeps_allow() {
    let program = neighbours();
    // In this schedule the first process always goes, and its children never do.
    let (faults, result) = check(&format!("--order 0x2000 {program} simulates"));
    assert!(faults.is_empty() && result["notes"].to_string().contains("256 processes"), "{result}");
}

#[test]
fn two_checks_with_one_name_or_key_say_what_they_say_alone() {
    let (program, deny) = (neighbours(), deny());
    let container = &*format!("{deny} container");
    for (name, under) in
        [("one_name", ""), ("one_key", ""), ("one_name", container), ("one_key", container)]
    {
        let case = new_case();
        let command =
            format!("export CASE={case}; {under} {CHECK} --runs 8 --format json {program} {name}");
        for checker in [start(&command), start(&command)] {
            let said = checker.finish().stdout;
            let result = json_lines(&said).pop().unwrap();
            assert_eq!(result["endings"]["exit status 0"], 8, "{under} {name}: {said}");
            assert!(!said.contains("was there before"), "{under} {name}: {said}");
        }
        assert_eq!(names_of(case), [""; 0]);
    }
}

#[test]
fn a_timer_file_works_in_a_container() {
    let (program, deny) = (build("tests/c/sync/innocent.c", "-g"), deny());
    let report =
        output(&format!("{deny} container {CHECK} --runs 3 {program} the_count_of_a_timer_file"));
    assert!(report.contains("exit status 0 in 3 runs"), "{report}");
}

#[test]
fn a_refused_request_gives_the_usual_verdict_or_its_cause() {
    let (deny, source) = (deny(), "samples/mistakes/lost-wakeup.c");
    let programs = [build(source, "-g"), build(source, "-g -DFIXED")];
    for refused in ["peeksiginfo", "getsiginfo", "setregs", "readv", "writev"] {
        for (program, usual) in programs.iter().zip(["deadlock", "exit status 0 in 25 runs"]) {
            let finished = run(&format!("{deny} {refused} {CHECK} --runs 25 {program}"), "");
            if finished.status.code() == Some(1) {
                assert!(
                    !finished.refused(1, &["cannot", "ptrace"]).contains("Found nothing"),
                    "{refused}"
                );
            } else {
                assert!(finished.stdout.contains(usual), "{refused}: {}", finished.stdout);
            }
            assert_eq!(program.running(), [""; 0]);
        }
    }
}

#[test]
fn an_early_interrupt_is_not_taken_for_a_refusal() {
    for delay in 0..40 {
        let checker = start(&format!("{CHECK} --runs 1000000 sh -c 'true & wait'"));
        sleep(Duration::from_micros(250 * delay));
        checker.signal_group(SIGINT);
        checker.finish().died_quietly_by(SIGINT);
    }
}

#[test]
fn the_core_limit_is_one_byte_which_also_stops_a_piped_dump() {
    let limits = |text: &str| {
        let row = text.lines().find_map(|row| row.split_once("Max core file size")).unwrap().1;
        Vec::from_iter(row.split_whitespace().take(2).map(str::to_owned))
    };
    let ours = limits(&fs::read_to_string("/proc/self/limits").unwrap());
    let its =
        limits(&output(&format!("{CHECK} --runs 1 --log sh -c 'cat /proc/self/limits & wait'")));
    // Only root can raise a hard limit of 0.
    assert!(its == ["1", "1"] || (ours[1] == "0" && its == ours), "{its:?}");
}
