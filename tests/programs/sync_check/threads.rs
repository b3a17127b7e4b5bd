//! The memory of threads and of signal handlers, and that watching it changes no program.

use super::{assert_correct, check, kinds};
use crate::support::c::{Built, build};
use crate::support::{output, some};

const IN_C: &str = "tests/c/sync/threads.c";
const IN_CPP: &str = "tests/c/sync/threads.cpp";

fn names(program: &Built, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let all = output(&format!("{program} list"));
    let chosen = Vec::from_iter(all.lines().filter(|it| is_chosen(it)).map(str::to_owned));
    assert!(!chosen.is_empty());
    chosen
}

fn is_correct(name: &str) -> bool {
    !["racy", "crashes", "blocks"].iter().any(|it| name.starts_with(it))
}

/// Each racy program must get one report, which names its variable and has two lines.
fn assert_races_are_named(program: &Built) {
    for name in some(names(program, |it| it.starts_with("racy"))) {
        let (faults, _) = check(&format!("--runs 2 {program} {name}"));
        let [race] = &faults[..] else { panic!("{name}: {faults:?}") };
        let (variable, message) =
            (name.rsplit_once("_on_").unwrap().1, race["message"].to_string());
        assert!(race["kind"] == "race" && message.contains(variable), "{name}: {message}");
        let places = race["places"].as_array().unwrap();
        assert!(places.len() >= 2 && places.iter().all(|it| it["line"].is_u64()), "{name}: {race}");
    }
}

#[test]
fn a_race_between_threads_is_named_on_a_global_the_heap_or_a_stack() {
    assert_races_are_named(&build(IN_C, "-g"));
}

#[test]
fn correct_threads_get_no_report() {
    let program = build(IN_C, "-g");
    some(names(&program, is_correct))
        .iter()
        .for_each(|it| assert_correct(2, &format!("{program} {it}")));
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn the_verdicts_are_the_same_in_cpp_and_however_the_program_is_built() {
    assert_races_are_named(&build(IN_CPP, "-g -lstdc++"));
    assert_races_are_named(&build(IN_C, "-g -static"));
    let stripped = build(IN_C, "-O2 -s");
    names(&stripped, is_correct)
        .iter()
        .for_each(|it| assert_correct(8, &format!("{stripped} {it}")));
    let in_static_cpp = build(IN_CPP, "-g -static -lstdc++");
    assert_correct(2, &format!("{in_static_cpp} a_local_static"));
    for (source, flags) in
        [(IN_C, "-g"), (IN_C, "-g -O2"), (IN_C, "-g -static"), (IN_CPP, "-g"), (IN_CPP, "-g -O2")]
    {
        let program = build(source, &format!("{flags} -lstdc++"));
        for name in names(&program, is_correct) {
            assert_correct(8, &format!("{program} {name}"));
        }
    }
}

#[test]
fn accesses_and_atomics_are_steps_so_a_crash_is_brought_about_and_repeats() {
    let program = build(IN_C, "-g");
    for name in some(names(&program, |it| it.starts_with("crashes"))) {
        let command = format!("--ignore race {program} {name}");
        let (faults, _) = check(&format!("--runs 40 {command}"));
        assert_eq!(faults[0]["kind"], "crash", "{name}");
        let (seed, order) = (&faults[0]["seed"], faults[0]["order"].as_str().unwrap());
        assert_eq!(kinds(&format!("--seed {seed} --runs 1 {command}")), ["crash"], "{name}");
        assert_eq!(kinds(&format!("--order {order} {command}")), ["crash"], "{name}");
    }
}

#[test]
fn seeds_find_a_circular_wait_of_five_threads() {
    let program = build(IN_C, "-g");
    assert_eq!(kinds(&format!("--runs 60 {program} blocks_at_five_forks")), ["deadlock"]);
}

#[test]
fn a_program_behaves_as_it_does_alone() {
    let program = build("tests/c/sync/as-alone.c", "-g");
    for name in names(&program, |_| true) {
        assert_eq!(output(&format!("{program} {name}")), "");
        assert_correct(2, &format!("{program} {name}"));
    }
}

#[test]
fn a_report_says_that_it_needs_a_spurious_wake_up_and_the_fix_is_proved() {
    let [broken, fixed] =
        ["-g", "-g -DFIXED"].map(|it| build("samples/mistakes/if-for-while.c", it));
    let (faults, _) = check(&format!("--all {broken}"));
    assert!(faults[0]["notes"].to_string().contains("wakes spuriously"), "{faults:?}");
    assert!(faults[0]["order"].as_str().unwrap().contains("s1"), "{faults:?}");
    let (faults, result) = check(&format!("--all {fixed}"));
    assert!(faults.is_empty() && result["complete"] == true, "{faults:?} {result}");
}

#[test]
fn a_loop_that_was_sampled_is_told_of_and_ends_the_proof() {
    let program = build(IN_C, "-g");
    let (_, result) = check(&format!("--all --runs 1 {program} long_loops_side_by_side"));
    let notes = result["notes"].to_string();
    assert!(notes.contains("only sampled") && notes.contains("not fully watched"), "{result}");
    assert_eq!(result["complete"], false);
}

#[test]
fn threads_that_cannot_be_followed_get_a_note_and_no_claim() {
    let program = build(IN_C, "-static");
    let (faults, result) = check(&format!("--all {program} racy_global_on_score"));
    assert!(faults.is_empty() && result["complete"] == false, "{faults:?} {result}");
    assert!(result["notes"].to_string().contains("were not looked for"), "{result}");
}
