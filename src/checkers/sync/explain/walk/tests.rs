use super::chain;
use crate::checkers::sync::detect::tests::script::Script;

/// The kind of the run's one bug, and each link of its chain.
fn why(text: &str) -> String {
    let script = Script::new(text);
    let [finding] = <[_; 1]>::try_from(script.found()).ok().expect(text);
    let links = chain(script.evidence(), &finding.symptom, &[]);
    let links = links.iter().map(|it| format!("; {}", script.tell(it)));
    finding.symptom.kind().name().to_owned() + &String::from_iter(links)
}

#[test]
fn a_wait_is_followed_to_whoever_should_have_ended_it() {
    for (text, expected) in [
        (
            "0 sets a 1; 0 sets b 1; 0 starts 1; 0 takes a; 1 takes b; 0 awaits b; 1 awaits a",
            "deadlock; CircularWait: 0 takes a, 0 awaits b, 1 takes b, 1 awaits a",
        ),
        (
            "0 sets a 1; 0 starts 1; 1 takes a; 1 exits 0; 0 awaits a",
            "deadlock; Held: 1 takes a, 1 exits 0",
        ),
        (
            "0 sets a 1; 0 sets b 0; 0 starts 1; 1 takes a; 1 awaits b; 0 awaits a",
            "deadlock; Held: 1 takes a, 1 awaits b; Posts: 0 sets b 0",
        ),
        (
            "0 sets a 0; 0 starts 1; 1 gives a; 1 exits 0; 0 takes a; 0 awaits a",
            "deadlock; Posts: 0 sets a 0, 1 gives a",
        ),
        (
            "0 sets p 0; 0 starts 1; 1 gives p; 1 exits 0; 0 awaits p",
            "deadlock; OwnCopy: 0 awaits p, 1 gives p",
        ),
        (
            "0 sets a 1; 0 writes a; 0 starts 1; 1 awaits a; 0 awaits a",
            "deadlock; Overwritten: 0 writes a, 0 sets a 1",
        ),
        (
            "0 sets a 0; 0 starts 1; 1 awaits a; 0 exits 0",
            "orphan; Posts: 0 sets a 0; Ended: 0 exits 0",
        ),
    ] {
        assert_eq!(why(text), expected);
    }
}

#[test]
fn what_the_wait_does_not_depend_on_is_left_out() {
    let open_lock = "0 sets b 1; 0 sets a 0; 0 starts 1; 1 takes b; 1 gives b; 1 gives b";
    assert_eq!(why(&format!("{open_lock}; 1 awaits a; 0 awaits a")), "deadlock; Posts: 0 sets a 0");
    let failed_earlier = "0 starts 1; 1 misses b; 1 exits 1; 0 sets a 0; 0 awaits a";
    assert_eq!(why(failed_earlier), "deadlock; Posts: 0 sets a 0");
    let fails_now = "0 sets a 0; 0 starts 1; 1 misses b; 1 exits 1; 0 awaits a";
    assert_eq!(why(fails_now), "deadlock; Posts: 0 sets a 0; Ended: 1 exits 1; Failed: 1 misses b");
}

#[test]
fn a_race_is_explained_by_the_locks_of_its_sides_or_by_what_has_broken_them() {
    let both_in = "0 takes a; 1 takes a; 0 writes x; 1 writes x; 0 gives a; 1 gives a";
    for (text, expected) in [
        ("0 sets a 1; 0 starts 1; 0 takes a; 0 writes x; 1 reads x".to_owned(), "Locks: 0 takes a"),
        (
            format!("0 sets a 1; 0 starts 1; 1 gives a; {both_in}"),
            "OpenLock: 1 gives a, 1 gives a, 0 sets a 1",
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
        assert_eq!(why(&text), format!("race; {expected}"), "{text}");
    }
}
