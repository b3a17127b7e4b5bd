//! Orders as data, and what a seed means.

use super::{assert_correct, check};
use crate::support::c::build;
use crate::support::{run, some};

#[test]
fn an_order_repeats_its_fault_under_any_seed() {
    for (name, options) in some([
        ("samples/mistakes/lost-wakeup.c", ""),
        ("samples/mistakes/two-locks.c", ""),
        ("tests/c/sync/faults/last-card.c", ""),
        ("tests/c/sync/faults/lost-signal.c", ""),
        ("tests/c/sync/faults/vain-polling.c", ""),
        ("samples/mistakes/left-behind.c", "--inject kill-child"),
    ]) {
        let program = build(name, "-g");
        let (faults, _) = check(&format!("--runs 25 {options} {program}"));
        let order = faults[0]["order"].as_str().unwrap();
        for seed in [1, 77] {
            let (again, result) = check(&format!("--seed {seed} --order {order} {program}"));
            assert_eq!(result["runs"], 1);
            assert_eq!(again[0]["kind"], faults[0]["kind"], "{name}");
            // A loop is watched for some more laps.
            assert!(again[0]["order"] == order || again[0]["kind"] == "hang", "{name}");
            assert_eq!(again[0]["places"][0]["line"], faults[0]["places"][0]["line"], "{name}");
        }
    }
}

#[test]
fn an_order_that_does_not_fit_is_an_error_with_its_step() {
    let program = build("samples/mistakes/score.c", "-g -DFIXED");
    for (order, status, said) in [
        ("1,7", 1, "its step 2 is 7, but there the choices are: 0 1"),
        ("1x999", 1, "is 1, but there the choices are: 0"),
        ("1,,2", 2, "such as 0x9,1x4"),
    ] {
        let finished = run(&format!("sync-check --order {order} {program}"), "");
        assert_eq!((finished.status.code(), &*finished.stdout), (Some(status), ""));
        assert!(finished.stderr.contains(said), "{}", finished.stderr);
    }
    assert_eq!(check(&format!("--order 1 {program}")).1["endings"]["exit status 0"], 1);
}

#[test]
fn a_killed_child_is_dead_only_when_its_killers_step_is_over() {
    let program = build("tests/c/sync/kill-and-wait.c", "-g");
    for target in ["", "group"].repeat(4) {
        let (faults, _) = check(&format!("--runs 1 --judge false {program} {target}"));
        assert_eq!([&faults[0]["kind"], &faults[0]["order"]], ["wrong-result", "1x2,0x4"]);
    }
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn instructions_that_are_done_in_the_tracer_give_what_the_processor_gives() {
    for flags in ["-O0", "-O2", "-Os"] {
        assert_correct(1, &build("tests/c/sync/arithmetic.c", flags).to_string());
    }
}
