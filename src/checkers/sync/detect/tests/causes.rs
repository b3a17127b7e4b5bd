use super::script::{Script, variant};
use crate::checkers::sync::model::bug::{Repeat, Repetition};
use crate::checkers::sync::model::clue::Clue;

/// The kind of its one bug, and the most telling clue.
fn why(text: &str) -> String {
    let script = Script::new(text);
    let [found] = <[_; 1]>::try_from(script.found()).ok().expect(text);
    let bug = found.explain(
        script.evidence(),
        None,
        Repeat { schedule: Default::default(), repetition: Repetition::Untried },
    );
    let told = match bug.clues.first() {
        Some(Clue::Guards { sides, .. }) => sides.each_ref().map(variant).join(" against "),
        clue => clue.map_or(String::new(), |it| script.tell(it)),
    };
    format!("{}, {told}", bug.symptom.kind().name())
}

#[test]
fn a_wait_is_explained_by_whoever_should_have_ended_it() {
    for (text, expected) in [
        (
            "0 sets a 1; 0 sets b 1; 0 starts 1; 0 takes a; 1 takes b; 0 awaits b; 1 awaits a",
            "deadlock, Circle: 0 takes a, 0 awaits b, 1 takes b, 1 awaits a",
        ),
        (
            "0 sets a 1; 0 starts 1; 1 takes a; 1 exits 0; 0 awaits a",
            "deadlock, Kept: 1 takes a, 1 exits 0",
        ),
        (
            "0 sets a 0; 0 starts 1; 1 gives a; 1 exits 0; 0 takes a; 0 awaits a",
            "deadlock, History: 0 sets a 0, 1 gives a",
        ),
        (
            "0 sets p 0; 0 starts 1; 1 gives p; 1 exits 0; 0 awaits p",
            "deadlock, OwnCopy: 0 awaits p, 1 gives p",
        ),
        (
            "0 sets a 1; 0 writes a; 0 starts 1; 1 awaits a; 0 awaits a",
            "deadlock, Overwritten: 0 writes a, 0 sets a 1",
        ),
        ("0 sets a 0; 0 starts 1; 1 awaits a; 0 exits 0", "orphan, GaveUp: 0 exits 0"),
    ] {
        assert_eq!(why(text), expected);
    }
}

#[test]
fn a_race_is_explained_by_what_stands_round_its_two_sides() {
    for (text, expected) in [
        ("0 starts 1; 0 writes x; 1 reads x", "Nothing against Nothing"),
        ("0 starts 1; 0 writes x; 1 sleeps; 1 reads x", "Nothing against JustSlept"),
        ("0 sets a 1; 0 starts 1; 0 takes a; 0 writes x; 1 reads x", "Holds against Nothing"),
        (
            "0 sets a 1; 0 sets b 1; 0 starts 1; 0 takes a; 1 takes b; 0 writes x; 1 reads x",
            "Holds against Holds",
        ),
        (
            "0 sets a 0; 0 starts 1; 0 gives a; 0 writes x; 1 takes a; 1 reads x",
            "JustGave against Nothing",
        ),
    ] {
        assert_eq!(why(text), format!("race, {expected}"), "{text}");
    }
}

#[test]
fn a_race_under_one_lock_is_explained_by_what_has_broken_that() {
    let both_in = "0 takes a; 1 takes a; 0 writes x; 1 writes x; 0 gives a; 1 gives a";
    for (text, expected) in [
        (format!("0 sets a 2; 0 starts 1; {both_in}"), "OpenLock: 0 sets a 2"),
        (
            format!("0 sets a 1; 0 starts 1; 1 gives a; {both_in}"),
            "OpenLock: 1 gives a, 0 sets a 1",
        ),
        (
            format!("0 sets p 1; 0 starts 1; {}", both_in.replace(" a", " p")),
            "OwnCopy: 0 takes p, 1 takes p",
        ),
        (
            "0 sets a 1; 0 starts 1; 0 takes a; 1 misses a; 0 writes x; 1 writes x".to_owned(),
            "Failed: 1 misses a",
        ),
    ] {
        assert_eq!(why(&text), format!("race, {expected}"), "{text}");
    }
}

#[test]
fn a_crash_is_laid_to_a_zero_only_if_nobody_has_written_it() {
    assert_eq!(why("0 starts 1; 1 reads x; 1 crashes"), "crash, Unwritten: 1 reads x");
    assert_eq!(why("0 starts 1; 1 writes x; 1 reads x; 1 crashes"), "crash, ");
}
