use super::script::{Script, variant};
use crate::checkers::sync::detect::conflicts::reversible;
use crate::checkers::sync::detect::{crossings, too_soon};
use crate::checkers::sync::model::clue::{Clue, OtherWay};

const CHECK_THEN_ACT: &str = "0 sets a 1; 0 starts 1; 0 takes a; 0 reads x; 0 gives a; \
    1 takes a; 1 writes x; 1 gives a; 0 takes a; 0 writes y; 0 gives a";

fn pairs(text: &str) -> Vec<String> {
    let script = Script::new(text);
    reversible(script.evidence(), false).into_iter().map(|pair| script.quote(pair)).collect()
}

/// The order that turns the earliest pair on data round, and the gap that the pair has come into.
fn turned(text: &str) -> (String, String) {
    let script = Script::new(text);
    let pairs = crossings::candidates(script.evidence(), false).into_iter();
    let pair = pairs.filter(|&it| crossings::is_on_data(script.evidence(), it)).min().unwrap();
    let clue = crossings::clue(script.evidence(), vec![pair], OtherWay::Untried);
    let Some(Clue::Crossings { gap, .. }) = clue else { panic!("{clue:?}") };
    let gap = gap.as_ref().map_or(String::new(), variant);
    (crossings::reversed(script.evidence(), pair).to_string(), gap)
}

#[test]
fn a_birth_or_a_post_fixes_the_order_of_two_steps_and_a_lock_does_not() {
    assert_eq!(pairs("0 writes x; 0 starts 1; 1 reads x; 0 reads x"), [""; 0]);
    assert_eq!(pairs("0 starts 1; 0 writes x; 1 reads x"), ["0 writes x, 1 reads x"]);
    assert_eq!(
        pairs("0 sets a 0; 0 starts 1; 0 writes x; 0 gives a; 1 takes a; 1 reads x"),
        [""; 0]
    );
    assert_eq!(
        pairs(CHECK_THEN_ACT),
        ["0 takes a, 1 takes a", "0 reads x, 1 writes x", "1 takes a, 0 takes a"]
    );
}

#[test]
fn a_step_is_put_off_with_the_lock_that_it_is_under_and_its_gap_is_named() {
    let named = |order: &str, gap: &str| (order.to_owned(), gap.to_owned());
    assert_eq!(turned(CHECK_THEN_ACT), named("0x2,1x3,0x6", "BeforeActing"));
    assert_eq!(
        turned("0 starts 1; 0 reads x; 1 writes x; 0 writes x"),
        named("0,1,0x2", "LostUpdate")
    );
    assert_eq!(turned("0 starts 1; 0 reads x; 1 writes x; 0 reads x"), named("0,1,0x2", ""));
}

#[test]
fn the_step_that_a_crash_has_come_too_soon_for_is_found_in_another_run() {
    let ours = Script::new("0 starts 1; 1 reads x; 1 crashes");
    let [suspect] = too_soon::suspects(ours.evidence(), &ours.found()[0].symptom)[..] else {
        panic!()
    };
    assert_eq!(too_soon::put_off(ours.evidence(), suspect).to_string(), "0x301");
    // The parent's read is only there to give the line its number.
    for (text, is_found) in [("0 writes x", true), ("0 writes y", false)] {
        let other = Script::new(&format!("0 starts 1; 0 reads x; {text}; 1 reads x"));
        let clue = too_soon::clue(ours.evidence(), suspect, other.evidence(), OtherWay::Ends);
        assert_eq!(
            clue.map(|it| ours.tell(&it)),
            is_found.then(|| "TooSoon: 1 reads x".to_owned())
        );
    }
}
