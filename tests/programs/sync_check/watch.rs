//! `sync-check --watch`, through a terminal.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use super::CHECK;
use crate::support::c::{Built, build};
use crate::support::live::{DOWN, LARGE, SMALL, open};
use crate::support::run;
use crate::support::terminal::Terminal;

const BACK: &str = "\x7f";

fn sample(name: &str, flags: &str) -> Built {
    build(&format!("samples/mistakes/{name}.c"), flags)
}

fn cases() -> Built {
    build("tests/c/sync/watched/main.c", "tests/c/sync/watched/locks.c -g")
}

fn watch(arguments: &str, size: (u16, u16)) -> Terminal {
    let mut terminal = open(&format!("exec {CHECK} --watch {arguments}"), size);
    terminal.expect("PAUSED");
    terminal
}

/// Returns the screen once it has `text`.
fn press(terminal: &mut Terminal, keys: &str, text: &str) -> String {
    terminal.press(keys);
    terminal.expect(text)
}

/// Returns what is left on the screen.
#[track_caller]
fn quit(mut terminal: Terminal, program: &Built, status: i32) -> String {
    terminal.press("q");
    assert_eq!(terminal.finish().code(), Some(status), "{}", terminal.text());
    assert!(terminal.is_restored() && program.running().is_empty());
    terminal.text()
}

#[track_caller]
fn assert_has(screen: &str, texts: &[&str]) {
    let screen = Vec::from_iter(screen.split_whitespace()).join(" ");
    texts.iter().for_each(|text| assert!(screen.contains(text), "no {text:?} in {screen}"));
}

/// The text in reverse video, below the title.
fn lit(terminal: &Terminal) -> String {
    let cells = (1..LARGE.1).flat_map(|row| (0..LARGE.0).map(move |column| (row, column)));
    let cells = cells.filter_map(|(row, column)| terminal.screen().cell(row, column));
    cells.filter(|it| it.inverse()).map(|it| it.contents()).collect()
}

/// As `docs/teaching.md` has it.
#[test]
fn the_class_walks_into_the_deadlock_and_out_of_it() {
    let program = sample("lost-wakeup", "-g");
    for size in [SMALL, LARGE] {
        let mut terminal = watch(&program.to_string(), size);
        assert_has(&terminal.text(), &["Found: deadlock", "next: P1 ×4, P0 ×5", "has_card 0"]);
        let screen = press(&mut terminal, "\n\n\n", "Step 3, process 1: reads `has_card`: 0");
        assert_has(&screen, &["20 1▸ sem_post(&table->lock);", "lock [0] held by"]);
        assert!(lit(&terminal).contains("[0] held by"));
        press(&mut terminal, "\n", "Step 4, process 1: sem_post on `lock`: now 1");
        press(&mut terminal, "n", "Step 6, process 0: writes `has_card` = 1");
        press(&mut terminal, "n", "Step 7, process 0: reads `sleeps`: 0");
        press(&mut terminal, "n", "Step 10, process 1: sem_wait on `lock`");
        press(&mut terminal, "n", "Step 11, process 1: writes `sleeps` = 1");
        let screen = press(&mut terminal, "n", " BUG ");
        assert_has(&screen, &["waits on `wake`", "why: process 1 reads `has_card` before"]);
        press(&mut terminal, &BACK.repeat(9), "Step 4,");
        let screen = press(&mut terminal, "1\n\n\n", "Step 7, process 1: sem_post");
        assert_has(&screen, &["You have left the schedule", "sleeps 1"]);
        press(&mut terminal, "r", "nobody moves");
        press(&mut terminal, "1\n\n\n\n1\n\n\n", "Step 7, process 1: sem_post");
        press(&mut terminal, " +++", "ENDED WELL");
        assert_has(&quit(terminal, &program, 3), &["This repeats your", "--order 1x"]);
    }
}

#[test]
fn the_users_own_fault_gets_its_cause_and_a_command_that_repeats_it() {
    let program = sample("lost-wakeup", "-g");
    let mut terminal = watch(&program.to_string(), LARGE);
    let screen = press(&mut terminal, "1\n\n\n0\n0\n", "Select another.");
    assert_has(&screen, &["process 0 waits on `lock`, held by process 1"]);
    terminal.press("1\n0\n\n\n\n1\n\n\n\n0\n");
    assert_has(&terminal.expect(" BUG "), &["why: process 1 reads `has_card` before"]);
    let left = quit(terminal, &program, 3);
    let command = left.lines().last().unwrap();
    assert!(command.contains("--order 1x3,0,1,0x4,1x4,0 "), "{left}");
    let repeated = run(command, "");
    assert!(repeated.status.code() == Some(3) && repeated.stdout.starts_with("deadlock"));
}

#[test]
fn a_race_holds_the_run_until_it_is_told_to_go_on() {
    let program = sample("score", "-g");
    let mut terminal = watch(&program.to_string(), SMALL);
    assert_has(&press(&mut terminal, " +++", "c go on"), &["race: process", " BUG "]);
    press(&mut terminal, "\nc", "The race has happened");
    quit(terminal, &program, 3);
}

#[test]
fn on_the_order_a_race_has_the_cause_that_the_check_has_found() {
    let program = build("tests/c/sync/causes/post-for-wait.c", "-g");
    let mut terminal = watch(&program.to_string(), SMALL);
    assert_has(&press(&mut terminal, " +++", " BUG "), &["which began at 1"]);
    quit(terminal, &program, 3);
}

#[test]
fn system_v_semaphores_are_named_before_the_step_and_fit_beside_the_report() {
    let program = sample("two-locks", "-g");
    let mut terminal = watch(&program.to_string(), LARGE);
    press(&mut terminal, "1\n", "next: semop on semaphore 0");
    press(&mut terminal, BACK, "nobody moves");
    assert_has(&press(&mut terminal, " +++", " BUG "), &["waits on semaphore 1, held by 2"]);
    quit(terminal, &program, 3);
}

#[test]
fn with_no_fault_the_user_schedules_and_a_given_order_is_laid_out() {
    let program = sample("lost-wakeup", "-g -DFIXED");
    let mut terminal = watch(&format!("--runs 5 {program}"), SMALL);
    assert_has(&terminal.text(), &["No bug was found in 5 runs", "You are the scheduler"]);
    press(&mut terminal, BACK, "This is the start");
    press(&mut terminal, " +++", "ENDED WELL");
    quit(terminal, &program, 0);

    let mut terminal = watch(&format!("--order 0x2,1x2 {program}"), SMALL);
    press(&mut terminal, "\n\n\n\n", "waits on `lock`, held by process 0");
    assert_has(&quit(terminal, &program, 0), &["your 4 steps", "--order 0x2,1x2"]);
}

#[test]
fn the_source_follows_threads_files_and_exec() {
    let (program, other) = (cases(), sample("lost-wakeup", "-g"));
    let mut terminal = watch(&format!("{program} threads"), LARGE);
    let screen = press(&mut terminal, " +++", " BUG ");
    assert_has(&screen, &["╭ locks.c", "thread 1 (neighbour)", "left held by thread 0"]);
    quit(terminal, &program, 3);

    let mut terminal = watch(&format!("--seed 1 {program} exec {other}"), SMALL);
    press(&mut terminal, "0\n1\n\n", "╭ lost-wakeup.c");
    press(&mut terminal, "0", "╭ main.c");
    quit(terminal, &other, 0);
}

#[test]
fn without_debug_information_there_are_functions_and_a_hint() {
    let program = sample("lost-wakeup", "");
    let mut terminal = watch(&program.to_string(), SMALL);
    let screen = press(&mut terminal, "0", "called from main");
    assert_has(&screen, &["Build it with -g", "0▸ deal_card (lost-wakeup+0x"]);
    quit(terminal, &program, 0);
}

#[test]
fn output_is_text_and_a_buffer_is_marked() {
    let program = cases();
    let mut terminal = watch(&format!("--runs 2 {program} noisy"), LARGE);
    let screen = press(&mut terminal, &"\n".repeat(45), "Step 45,");
    assert_has(&screen, &["stderr: luck", r"\u{1b}[2J", "buffered: held back", " more ─"]);
    assert!(lit(&terminal).contains("13"), "the latest of many cards is shown");
    press(&mut terminal, BACK, "other values or output");
    press(&mut terminal, " ++++++", "ENDED WELL");
    assert_has(&terminal.text(), &["0 │ held back"]);
    quit(terminal, &program, 0);
}

#[test]
fn a_program_that_does_not_repeat_is_said_not_to() {
    let program = cases();
    let mut terminal =
        watch(&format!("--keep-files --runs 2 {program} fickle {program}.count"), SMALL);
    assert!(!press(&mut terminal, "0\n\n\n", "Step 3,").contains("another run"));
    press(&mut terminal, BACK, "The program did not repeat, so this is another run");
    quit(terminal, &program, 0);
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn the_keys_work_during_a_long_computation_and_among_200_processes() {
    let program = cases();
    let script = format!("exec sync-check --time 2s --runs 1 --watch {program} computing");
    let mut terminal = open(&script, SMALL);
    terminal.expect("PAUSED");
    press(&mut terminal, "0\n", "running");
    press(&mut terminal, "1", "PAUSED");
    press(&mut terminal, "0\n", "running");
    quit(terminal, &program, 0);

    let mut terminal = watch(&format!("--seed 1 {program} crowd"), SMALL);
    terminal.press(" ++++++++++");
    assert_has(&terminal.expect(" BUG "), &["and 197 more", "deadlock"]);
    press(&mut terminal, BACK, "PAUSED");
    assert_eq!(program.running().len(), 201);
    press(&mut terminal, &format!("0{}", DOWN.repeat(12)), "▸ process 12 ");
    quit(terminal, &program, 3);
}

#[test]
fn a_pause_is_no_timeout() {
    let program = sample("lost-wakeup", "-g");
    let script = format!("exec sync-check --time 3s --order 1x4,0x5,1x4 --watch {program}");
    let mut terminal = open(&script, SMALL);
    terminal.expect("PAUSED");
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert_has(&press(&mut terminal, &"\n".repeat(13), " BUG "), &["deadlock"]);
    quit(terminal, &program, 3);
}

#[test]
fn a_plain_terminal_gets_ascii_and_survives_resizing_and_paste() {
    let program = sample("two-locks", "-g");
    let mut terminal = open(&format!("LANG=C NO_COLOR=1 exec {CHECK} --watch {program}"), SMALL);
    terminal.expect("PAUSED");
    terminal.press("\x1b[200~\n\nq\x1b[201~");
    terminal.resize((60, 20));
    terminal.expect("too small");
    terminal.resize(LARGE);
    assert_has(&terminal.expect("Semaphores and shared variables"), &["nobody moves"]);
    press(&mut terminal, " +++", "in a circular wait ");
    terminal.expect(" BUG ");
    assert!(terminal.received.is_ascii());
    assert!(!String::from_utf8_lossy(&terminal.received).contains("38;5"));
    quit(terminal, &program, 3);
}

#[test]
fn ctrl_c_and_a_closed_window_leave_nothing() {
    let program = sample("left-behind", "-g");
    for signal in [Signal::SIGINT, Signal::SIGHUP] {
        let mut terminal = watch(&program.to_string(), SMALL);
        let maps = fs::read_to_string(format!("/proc/{}/maps", program.running()[0])).unwrap();
        let made = maps.split_whitespace().find(|it| it.starts_with("/dev/shm/")).unwrap();
        let scratch = PathBuf::from_iter(Path::new(made).iter().take(4));
        assert!(scratch.is_dir());
        if signal == Signal::SIGINT {
            terminal.press("\x03")
        } else {
            terminal.hang_up()
        }
        assert_eq!(terminal.finish().signal(), Some(signal as i32));
        assert!(signal == Signal::SIGHUP || terminal.is_restored());
        assert!(!scratch.exists() && program.running().is_empty());
    }
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_fg() {
    let program = sample("lost-wakeup", "-g");
    let script = format!("set -m; {CHECK} --watch {program}; echo shell; read line; fg");
    let mut terminal = open(&script, SMALL);
    terminal.expect("PAUSED");
    press(&mut terminal, "\n\n", "Step 2,");
    press(&mut terminal, "\x1a", "shell");
    assert!(terminal.is_restored());
    press(&mut terminal, "\n", "Step 2,");
    press(&mut terminal, "\n", "Step 3,");
    quit(terminal, &program, 0);
}

#[test]
fn it_needs_a_terminal_of_80_by_24() {
    run("sync-check --watch true", "").refused(2, &["terminal", "--log"]);
    run("sync-check --watch --log true", "").refused(2, &["--log"]);
    let mut terminal = open("exec sync-check --watch true", (79, 24));
    assert_eq!(terminal.finish().code(), Some(2));
    assert_has(&terminal.text(), &["smaller than 80 x 24"]);
}

#[test]
fn threads_are_shown_with_their_variables() {
    let program = sample("counter", "-g");
    let mut terminal = watch(&program.to_string(), LARGE);
    assert_has(&press(&mut terminal, " +++", "c go on"), &["race: thread", "thread 2", "tricks"]);
    quit(terminal, &program, 3);
}
