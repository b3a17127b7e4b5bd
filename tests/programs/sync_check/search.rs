//! `--all`, on real processes and threads.

use std::collections::{BTreeMap, BTreeSet};

use super::{CHECK, check, kinds, new_case};
use crate::support::c::build;
use crate::support::{json_lines, run, some};

#[track_caller]
fn assert_proved(arguments: &str) -> u64 {
    let (faults, result) = check(&format!("--all --strict {arguments}"));
    assert!(faults.is_empty() && result["complete"] == true, "{arguments}: {faults:?} {result}");
    result["orders"].as_u64().unwrap()
}

#[test]
fn conflicts_through_the_kernel_give_every_outcome() {
    let program = build("tests/c/sync/outcomes.c", "-g");
    for (name, expected) in some([
        ("reaping", "012 021 102 120 201 210"),
        ("looking_for_an_end", "0 1"),
        ("killing", "0 1 2"),
        ("interrupting", "0 1"),
        ("piping", "01 10"),
        ("closing", "0 1"),
        ("queueing", "01 10"),
        ("naming", "0 1 2"),
        ("sharing_an_offset", "0 1 2"),
        ("reading_thrice", "0 1 2 3"),
        ("having_waited", "0 1"),
        ("polling_for_turns", "4"),
        ("comparing", "0 1"),
        ("timing_out", "0 01 1 10"),
        ("ringing", "0 1"),
        ("removing", "0 1"),
        ("closing_in_a_thread", "0 1"),
        ("swapping_beside_an_end", "01 03 20 23 31"),
        ("threads_at_one_offset", "0 1"),
        ("reaping_one_of_two", "01 10 11"),
        ("reaping_for_the_status", "0 1"),
        ("reaping_in_sight", "0 1"),
        ("trying_to_write", "0 1 2"),
        ("moving_a_folder", "0 1"),
        ("waking_threads", "01 10"),
    ]) {
        let line = format!(
            "export CASE={}; {CHECK} --all --log --format json --ignore race {program} {name}",
            new_case()
        );
        let (events, mut printed, mut number) =
            (json_lines(&run(&line, "").stdout), BTreeMap::<_, String>::new(), 0);
        for event in &events {
            number += u64::from(event["event"] == "run");
            *printed.entry(number).or_default() += event["text"].as_str().unwrap_or_default();
        }
        let outcomes = BTreeSet::from_iter(printed.into_values().filter(|it| !it.is_empty()));
        assert_eq!(Vec::from_iter(outcomes).join(" "), expected, "{name}");
        assert_eq!(events.last().unwrap()["complete"], true, "{name}: {:?}", events.last());
    }
}

#[test]
fn threads_that_wait_on_a_condition_waste_no_run() {
    let program = build("tests/c/sync/outcomes.c", "-g");
    assert_eq!(assert_proved(&format!("{program} meeting")), 72);
}

#[test]
fn a_loop_that_a_signal_ends_repeats_wherever_in_it_the_signal_comes() {
    let program = build("tests/c/sync/orderings.c", "-g");
    for _ in 0..5 {
        assert_eq!(assert_proved(&format!("{program} handler_and_a_spin")), 6);
    }
}

#[test]
fn a_loop_that_only_reaps_wastes_no_run() {
    let program = build("tests/c/sync/outcomes.c", "-g");
    assert_eq!(assert_proved(&format!("{program} reaping_blindly")), 2);
}

#[test]
fn turns_that_system_v_semaphores_fix_are_one_schedule() {
    let program = build("tests/c/sync/outcomes.c", "-g");
    assert_eq!(assert_proved(&format!("{program} taking_turns")), 1);
}

#[test]
fn a_read_may_block_before_another_process_forbids_that() {
    let program = build("tests/c/sync/outcomes.c", "-g");
    assert_eq!(kinds(&format!("--all {program} unblocking")), ["deadlock"]);
}

#[test]
fn it_never_claims_more_than_it_did() {
    let program = build("tests/c/sync/outcomes.c", "-g");
    for (arguments, reason) in [
        (format!("{program} reading_random_bytes"), "reads /dev/urandom"),
        (format!("{program} splicing"), "what splice conflicts with"),
        (format!("{program} cancelling"), "what pthread_cancel conflicts with"),
        (format!("--same-output {program} waking_threads"), "one buffer"),
    ] {
        let (_, result) = check(&format!("--all --runs 20 {arguments}"));
        assert!(
            result["complete"] == false && result["notes"].to_string().contains(reason),
            "{result}"
        );
    }
    assert_eq!(check(&format!("--all --runs 3 {program} reaping")).1["complete"], false);
    assert_eq!(check(&format!("--runs 3 {program} closing")).1["complete"], false);
    let unfinished = run(&format!("{CHECK} --all --runs 3 {program} reaping"), "").clean();
    assert!(unfinished.contains("More are left"), "{unfinished}");
    assert!(run(&format!("{CHECK} --runs 3 {program} reaping"), "").clean().contains("--all"));
}

#[test]
fn a_bug_that_a_shortcut_could_hide_is_found_and_its_fix_is_proved() {
    let [broken, fixed] = ["-g", "-g -DFIXED"].map(|it| build("tests/c/sync/overlooked.c", it));
    for (name, kind) in some([
        ("unshared_semaphore", "deadlock"),
        ("late_handler", "failure"),
        ("short_timeout", "crash"),
        ("second_sleep", "crash"),
        ("offset_under_two_numbers", "crash"),
        ("late_mask", "deadlock"),
        ("late_initialisation", "deadlock"),
        ("preferred_writer", "deadlock"),
        ("first_sender", "crash"),
    ]) {
        assert_eq!(kinds(&format!("--all --ignore race {broken} {name}")), [kind], "{name}");
        assert_proved(&format!("{fixed} {name}"));
    }
}

#[test]
fn with_strict_no_proof_is_exit_1_and_says_why() {
    let program = build("tests/c/sync/overlooked.c", "-g");
    let thread_local = build("tests/c/sync/thread-local.c", "-g");
    for (arguments, reason) in [
        (format!("{program} led_by_the_clock"), "depend on what the clock shows"),
        (format!("--runs 9 {program} handler_with_a_mutex"), "a signal handler uses"),
        (format!("--runs 9 {program} handler_with_a_pointer"), "a signal handler uses"),
        (format!("--runs 9 {program} handler_with_a_library"), "a signal handler uses"),
        (format!("--runs 9 {program} handler_changes_errno"), "changes errno"),
        (format!("--runs 9 {thread_local}"), "not fully watched"),
        (format!("{program} half_an_exit"), "one part of another's exit"),
        (format!("--runs 5 {program} counted_tries"), "More are left"),
    ] {
        let finished = run(&format!("{CHECK} --all --strict {arguments}"), "");
        assert_eq!(finished.status.code(), Some(1), "{arguments}");
        assert!(finished.stdout.replace('\n', " ").contains(reason), "{}", finished.stdout);
    }
}

#[test]
fn a_hidden_conflict_is_searched_or_ends_the_proof() {
    let program = build("tests/c/sync/hidden-conflicts.c", "-g");
    for (name, expected) in some([
        ("fork_beside_a_lock", "deadlock"),
        ("a_number_used_again", "crash"),
        ("the_mask_of_the_process", "crash"),
        ("a_status_from_the_kernel", "race"),
        ("a_buffer_of_the_library", "what l64a conflicts with"),
        ("a_value_from_the_library", "race"),
        ("memory_that_is_unmapped", "what munmap conflicts with"),
        ("one_stream", "one buffer"),
        ("a_store_of_the_old_value", "race"),
        ("a_loop_that_reads_on", "crash"),
        ("a_loop_across_a_timeout", "crash"),
        ("a_handler_with_a_sent_pointer", "a signal handler uses"),
        ("a_handler_with_a_callback", "a signal handler uses"),
        ("a_semaphore_that_is_freed", "race"),
        ("a_later_byte_of_a_string", "such as strcmp"),
        ("a_signal_for_any_thread", "any of several threads"),
    ]) {
        let (faults, result) = check(&format!("--all --runs 40 {program} {name}"));
        let notes = result["notes"].to_string();
        let is_found = faults.iter().any(|it| it["kind"] == expected);
        assert!(is_found || notes.contains(expected), "{name}: {faults:?} {result}");
        assert!(!notes.contains("a random schedule"), "{name}: {result}");
    }
}

#[test]
fn what_only_resembles_a_reason_for_doubt_is_proved() {
    let program = build("tests/c/sync/overlooked.c", "-g");
    for name in
        ["printing_the_time", "handler_in_a_wait", "handler_keeps_errno", "threads_that_print"]
    {
        assert_proved(&format!("{program} {name}"));
    }
}

#[test]
fn each_small_sample_has_its_bug_found_and_its_fix_proved() {
    for (name, kind) in [("lost-wakeup", "deadlock"), ("left-behind", "leak")] {
        let source = format!("samples/mistakes/{name}.c");
        let (broken, fixed) = (build(&source, "-g"), build(&source, "-g -DFIXED"));
        let fault = check(&format!("--all {broken}")).0.remove(0);
        assert!(fault["kind"] == kind && fault["repeats"] == true, "{fault}");
        assert_proved(&fixed.to_string());
    }
    let [racy, fixed] = ["-g", "-g -DFIXED"].map(|it| build("samples/mistakes/score.c", it));
    assert_eq!(kinds(&format!("--all --runs 2 {racy}")), ["race"]);
    assert!(assert_proved(&fixed.to_string()) > 1);
}

#[test]
fn three_locks_in_a_ring_have_the_schedules_without_a_circular_wait() {
    let [broken, fixed] = ["-g", "-g -DFIXED"].map(|it| build("samples/mistakes/two-locks.c", it));
    assert_eq!(kinds(&format!("--all {broken}")), ["deadlock"]);
    assert_eq!(assert_proved(&fixed.to_string()), 2 * 2 * 2 - 2);
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn the_fixed_trick_game_is_proved_by_its_rules() {
    let game = build("samples/mistakes/trick-game.c", "-g -DFIXED");
    assert_proved(&format!("--judge trick-check {game}"));
}
