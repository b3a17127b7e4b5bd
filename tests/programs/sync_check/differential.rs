//! The two modes against each other, on the random programs of `tests/c/sync/mixture.c`.

use std::collections::BTreeSet;

use super::CHECK;
use crate::support::c::build;
use crate::support::{json_lines, run};

/// The seeds of programs with few schedules.
const SMALL: [u32; 30] = [
    0, 12, 18, 19, 20, 28, 30, 31, 36, 38, 39, 40, 42, 46, 50, 51, 54, 55, 56, 62, 64, 67, 70, 74,
    78, 86, 87, 93, 94, 98,
];

/// What the runs have printed and the kinds of their bugs, and whether the search was complete.
fn outcomes(arguments: &str) -> (BTreeSet<String>, bool) {
    let line = format!("{CHECK} --log --format json --ignore race {arguments}");
    let events = json_lines(&run(&line, "").stdout);
    let outcome = |event: &serde_json::Value| match event["event"].as_str() {
        Some("fault") => event["kind"].as_str().map(str::to_owned),
        _ => event["text"].as_str().map(str::to_owned),
    };
    let result = events.last().unwrap();
    assert!(!result["notes"].to_string().contains("a random schedule"), "{arguments}: {result}");
    (events.iter().filter_map(outcome).collect(), result["complete"] == true)
}

/// Each mode makes no more than `runs` runs of each program.
fn compare_modes(seeds: &[u32], runs: u32) {
    let (program, mut proved) = (build("tests/c/sync/mixture.c", "-g"), 0);
    for seed in seeds {
        let (searched, is_complete) = outcomes(&format!("--all --runs {runs} {program} {seed}"));
        if is_complete {
            let (found, _) = outcomes(&format!("--seed 100 --runs {runs} {program} {seed}"));
            assert!(
                !found.is_empty() && found.is_subset(&searched),
                "{seed}: {found:?} {searched:?}"
            );
            proved += 1;
        }
    }
    assert!(2 * proved > seeds.len(), "only {proved} searches were complete");
}

#[test]
fn a_complete_search_has_found_whatever_random_schedules_find() {
    compare_modes(&SMALL[..3], 20);
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn it_has_done_so_in_many_more_programs() {
    compare_modes(&SMALL[3..], 30);
}
