//! Each fault is found, and no correct program is faulted.

use std::fs;

use super::{assert_correct, check, kinds};
use crate::support::c::build;
use crate::support::{output, some};

/// Each source with the kind that its first line names.
fn sources(folder: &str) -> Vec<(String, String, String)> {
    let read = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path().display().to_string();
        let text = fs::read_to_string(&path).unwrap();
        (path, text[3..text.find(':').unwrap()].to_owned(), text)
    };
    let mut sources = Vec::from_iter(fs::read_dir(folder).unwrap().map(read));
    sources.sort();
    assert!(sources.len() >= 5);
    sources
}

#[test]
fn each_fault_is_one_report_that_names_its_lines_and_that_its_seed_repeats() {
    for (path, kind, text) in some(sources("tests/c/sync/faults")) {
        let (program, options) =
            (build(&path, "-g"), if kind == "output" { "--same-output" } else { "" });
        let (faults, _) = check(&format!("--runs 12 {options} {program}"));
        let [fault] = &faults[..] else { panic!("{path}: {faults:#?}") };
        assert_eq!(fault["kind"], kind, "{path}");
        let places = fault["places"].as_array().unwrap();
        for (line, _) in (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("// HERE")) {
            let is_named = places.iter().any(|it| it["line"] == line && it["file"] == path);
            assert!(is_named, "{path}:{line}: {fault}");
        }
        assert_eq!(fault.to_string().contains("not shared"), text.contains("not shared"), "{path}");
        if kind != "output" {
            let (again, _) = check(&format!("--runs 1 --seed {} {program}", fault["seed"]));
            assert_eq!(again[0]["kind"], kind, "{path}");
            // The seed's order is not shrunk, so a race's two accesses may come the other way round.
            assert!(places.iter().any(|it| it["line"] == again[0]["places"][0]["line"]), "{path}");
        }
        assert_eq!(program.running(), [""; 0]);
    }
}

#[test]
fn the_twin_of_each_fault_gets_no_report() {
    for (path, ..) in some(sources("tests/c/sync/faults")) {
        let program = build(&path, "-g -O2 -DFIXED");
        assert_correct(11, &format!("--same-output {program}"));
    }
}

#[test]
fn each_sample_has_its_mistake_until_it_is_fixed() {
    for (path, kind, _) in some(sources("samples/mistakes")) {
        let (broken, fixed) = (build(&path, "-g"), build(&path, "-g -DFIXED"));
        assert_eq!(kinds(&format!("--runs 25 {broken}")), [kind], "{path}");
        assert_correct(11, &format!("--same-output {fixed}"));
    }
}

#[test]
fn each_ordering_is_known_and_its_absence_is_a_race() {
    let program = build("tests/c/sync/orderings.c", "-g -O1");
    let names = output(&format!("{program} list"));
    assert!(names.lines().count() > 30);
    for name in some(names.lines()) {
        assert_correct(6, &format!("{program} {name}"));
        assert_eq!(kinds(&format!("--runs 2 {program} {name} broken")), ["race"], "{name}");
    }
}

#[test]
fn awkward_correct_programs_behave_as_they_do_alone_and_get_no_report() {
    let program = build("tests/c/sync/correct.c", "-g -fno-builtin");
    let names = output(&format!("{program} list"));
    assert!(names.lines().count() > 15);
    some(names.lines()).iter().for_each(|name| assert_correct(4, &format!("{program} {name}")));
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn a_program_may_be_stripped_static_sanitised_or_started_by_a_script() {
    for flags in some([
        "-s -O2",
        "-g -static",
        "-static -O2",
        "-g -O2 -fno-plt -no-pie",
        "-g -fsanitize=address",
    ]) {
        let source = "samples/mistakes/trick-game.c";
        let (broken, fixed) = (build(source, flags), build(source, &format!("{flags} -DFIXED")));
        assert_correct(3, &fixed.to_string());
        assert_eq!(kinds(&format!("--runs 1 {broken}"))[0], "race", "{flags}");
    }
    let racy = build("samples/mistakes/score.c", "-g");
    assert_eq!(kinds(&format!("--runs 2 sh -c 'sleep 100 && {racy} | cat'")), ["race"]);
}

#[test]
fn the_atomics_of_c_plus_plus_are_known_from_the_debug_information() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("atomic").display().to_string();
    for level in ["-O0", "-O2"] {
        output(&format!("c++ -g {level} -Wall -Wextra -o {program} tests/c/sync/atomic.cpp"));
        assert_correct(4, &program);
        assert!(kinds(&format!("--runs 4 {program} plain")).contains(&"race".to_owned()));
    }
}

#[test]
fn an_atomic_field_is_known_by_its_type_even_without_the_source() {
    for flags in ["-g", "-g -O2 -fdebug-prefix-map=tests=/gone"] {
        let program = build("tests/c/sync/hidden-atomics.c", flags);
        assert_correct(4, &program.to_string());
    }
}

#[test]
fn injections_show_what_a_death_would_do() {
    let program = build("tests/c/sync/faults/post-early.c", "-g -DFIXED");
    assert_eq!(kinds(&format!("--runs 30 --inject kill-child {program}")), ["deadlock"]);
    assert_eq!(kinds(&format!("--runs 10 --inject interrupt {program}")), ["leak"]);
    let game = build("samples/mistakes/trick-game.c", "-g -DFIXED");
    let (faults, _) = check(&format!("--runs 3 --inject kill-parent {game}"));
    assert!(matches!(&faults[..], [fault] if fault["kind"] == "orphan"), "{faults:?}");
    assert!(faults[0]["notes"].to_string().contains("sent SIGKILL to process 0, at trick-game.c"));
}

#[test]
#[ignore = "long, and so left to .ci/run"]
fn our_own_games_give_the_same_output_under_several_seeds_and_after_a_kill() {
    for game in ["referee --seed 1 --rounds 1", "pile-game 3 4 9 --seed 1"] {
        let game = format!("{game} --wait sleep --timeout 0");
        assert_correct(2, &format!("--same-output {game}"));
        assert_correct(3, &format!("--same-output --inject kill-child {game}"));
    }
}
