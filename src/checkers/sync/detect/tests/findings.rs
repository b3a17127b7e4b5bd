use super::script::Script;
use crate::checkers::sync::detect::findings::Detector;
use crate::checkers::sync::detect::known::KnownBugs;
use crate::checkers::sync::detect::output::difference;
use crate::checkers::sync::detect::warnings::Warnings;
use crate::checkers::sync::model::bug::{Difference, Symptom};
use crate::checkers::sync::settings::Ignore;

fn kinds(text: &str, ignores: &[&str]) -> Vec<&'static str> {
    let ignores = Vec::from_iter(ignores.iter().map(|it| Ignore::parse(it).unwrap()));
    let found = Detector::new(&ignores, Default::default()).survey(Script::new(text).evidence());
    found.iter().map(|it| it.symptom.kind().name()).collect()
}

#[test]
fn a_fault_is_news_once_and_is_repeated_only_at_the_same_lines() {
    let found = |text| Script::new(text).found().remove(0);
    let first = found("0 starts 1; 0 writes x; 1 reads x");
    let again = found("0 starts 1; 1 writes x; 0 reads x");
    let other = found("0 starts 1; 0 sleeps; 0 reads z; 0 writes y; 1 reads y");
    assert!(again.repeats(&first) && !other.repeats(&first));
    let mut known = KnownBugs::default();
    known.add(&first.keys, 7);
    assert_eq!([again, other].map(|it| known.find(&it.keys)), [Some(7), None]);
}

#[test]
fn a_bad_exit_is_a_fault_only_where_there_is_no_other_even_an_ignored_one() {
    let racy = "0 starts 1; 0 writes x; 1 reads x; 0 exits 1";
    assert_eq!(kinds("0 starts 1; 1 exits 1; 0 exits 0", &[]), [""; 0]);
    assert_eq!(kinds("0 starts 1; 0 exits 1", &[]), ["failure"]);
    assert_eq!(kinds(racy, &["game.c:4", "leak", "other.c:2"]), ["race"]);
    for ignore in ["race", "game.c:2", "./game.c:3"] {
        assert_eq!(kinds(racy, &[ignore]), [""; 0], "{ignore}");
    }
}

#[test]
fn a_semaphore_that_passes_one_is_a_warning_only_if_it_is_used_as_a_lock() {
    let warnings = |steps: &str| {
        let script = Script::new(&format!("0 sets a 1; 0 starts 1; {steps}"));
        Vec::from_iter(
            Warnings::default().of_run(script.evidence()).iter().map(|it| it.kind().name()),
        )
    };
    assert_eq!(warnings("1 takes a; 1 gives a; 1 gives a"), ["open-lock"]);
    assert_eq!(warnings("1 takes a; 1 gives a"), [""; 0]);
    assert_eq!(warnings("1 takes a; 0 gives a; 0 gives a"), [""; 0]);
}

#[test]
fn outputs_differ_at_their_first_unlike_line_or_else_in_their_status() {
    let run = |printed: &str, status: u8| {
        let mut record = Script::new(&format!("0 exits {status}")).record;
        record.stdout.add(printed.as_bytes());
        record
    };
    let between = |printed, status| match difference(&run("a\nb\n", 0), &run(printed, status)) {
        Some(Symptom::Output { difference: Difference::Line { number, texts }, .. }) => {
            format!("{number} {texts:?}")
        }
        Some(Symptom::Output { difference: Difference::Status(_), .. }) => "status".to_owned(),
        other => other.map_or("same", |_| "other").to_owned(),
    };
    assert_eq!(between("a\nb\n", 0), "same");
    assert_eq!(between("a\nb\n", 1), "status");
    assert_eq!(between("a\nc\n", 1), r#"2 [Some("b"), Some("c")]"#);
    assert_eq!(between("a\nb\nc", 0), r#"3 [None, Some("c")]"#);
}

#[test]
fn races_are_one_bug_unless_both_sides_have_synchronised_in_between() {
    let five =
        String::from_iter("vwxyz".chars().map(|it| format!("; 0 writes {it}; 1 reads {it}")));
    assert_eq!(kinds(&format!("0 starts 1{five}"), &[]), ["race"]);
    let apart = "0 starts 1; 0 writes x; 1 reads x; 0 gives a; 1 takes a; 0 writes y; 1 reads y";
    assert_eq!(kinds(apart, &[]), ["race", "race"]);
}
