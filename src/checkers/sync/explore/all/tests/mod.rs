//! The search against brute force, on generated programs.

mod toy;

use proptest::prelude::*;

use self::toy::Op::{self, *};
use self::toy::Toy;
use crate::testing::seeded;

fn phrases(on: usize) -> Vec<Vec<Op>> {
    vec![
        vec![Wait(on), Load(on), Store(on), Post(on)],
        vec![Wait(on), Wait(1 - on), Post(on), Post(1 - on)],
        vec![Load(on), Store(on)],
        vec![Load(on)],
        vec![Store(on)],
        vec![Try(on)],
        vec![Load(on), PostIf(on)],
        vec![Post(on)],
        vec![Wait(on)],
        vec![Wait(2), Store(on), Post(2)],
        vec![WaitForTwo(on), Load(on)],
        vec![Post(on), Store(on), Post(on)],
        vec![Wait(on), Load(on), Wait(on)],
        vec![Value(on)],
        vec![Claim(on)],
        vec![Load(on), LoadChosen],
        vec![Sum],
        vec![Count],
        vec![Total],
        vec![Join],
        vec![WaitBriefly(on)],
        vec![Reset(on)],
    ]
}

/// Many readers around few writers, on one object.
fn reading_phrases(_: usize) -> Vec<Vec<Op>> {
    [Value(0), Value(0), Wait(0), Post(0), Try(0), WaitForTwo(0), WaitBriefly(0), Claim(0), Load(0)]
        .map(|it| vec![it])
        .into()
}

fn polling_phrases(on: usize) -> Vec<Vec<Op>> {
    let loops = [
        vec![Store(on)],
        vec![Poll(on, 1)],
        vec![Peek(on), Poll(1 - on, 2)],
        vec![Wait(2), Peek(on), PostAndLoop(2, 3)],
    ];
    phrases(on).into_iter().take(15).chain(loops).collect()
}

/// Up to `tasks` tasks, each with up to `length` phrases.
fn code(
    phrases: fn(usize) -> Vec<Vec<Op>>,
    tasks: usize,
    length: usize,
) -> impl Strategy<Value = Vec<Vec<Op>>> {
    let phrase = prop::sample::select([phrases(0), phrases(1)].concat());
    prop::collection::vec(
        prop::collection::vec(phrase, 1..=length).prop_map(|it| it.concat()),
        2..=tasks,
    )
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn the_search_finds_every_outcome(code in code(phrases, 3, 2), first in 0..3, second in 0..2) {
        let toy = Toy { values: [first, second, 1, 0, 0], code, with_kill: false };
        prop_assert_eq!(toy.search().outcomes, toy.brute_force());
    }

    #[test]
    fn it_does_so_with_many_readers(code in code(reading_phrases, 4, 2), first in 0..3) {
        let toy = Toy { values: [first, 0, 0, 0, 0], code, with_kill: false };
        prop_assert_eq!(toy.search().outcomes, toy.brute_force());
    }

    #[test]
    fn it_does_so_with_polling_loops(code in code(polling_phrases, 3, 2), first in 0..3) {
        let toy = Toy { values: [first, 1, 1, 0, 0], code, with_kill: false };
        prop_assert_eq!(toy.search().outcomes, toy.brute_force());
    }

    #[test]
    fn it_does_so_with_a_kill_at_every_point(code in code(phrases, 3, 1), first in 0..3) {
        let toy = Toy { values: [first, 1, 1, 0, 0], code, with_kill: true };
        prop_assert_eq!(toy.search().outcomes, toy.brute_force());
    }
}

#[test]
fn each_of_two_readers_can_come_before_or_after_a_taking() {
    let code = vec![vec![Wait(0)], vec![Value(0)], vec![Value(0)]];
    assert_eq!(Toy { values: [1; 5], code, with_kill: false }.search().outcomes.len(), 4);
}

/// The runs, and the schedules among them.
fn count(values: [i32; 5], code: Vec<Vec<Op>>) -> (usize, usize) {
    let searched = Toy { values, code, with_kill: false }.search();
    (searched.runs, searched.schedules)
}

#[test]
fn each_schedule_is_made_once_and_few_runs_are_wasted() {
    assert_eq!(count([1; 5], (0..4).map(|on| [Wait(on), Post(on)].repeat(5)).collect()), (1, 1));
    assert_eq!(
        count(
            [1, 0, 0, 0, 0],
            (0..4).map(|on| [Wait(on), Store(0), Post((on + 1) % 4)].repeat(5)).collect()
        ),
        (1, 1)
    );
    assert_eq!(count([1; 5], vec![vec![Wait(0), Post(0)]; 4]), (24, 24));
    let (producer, consumer) = ([Wait(0), Post(1)].repeat(9), [Wait(1), Post(0)].repeat(9));
    assert_eq!(count([3, 0, 0, 0, 0], vec![producer, consumer]), (1, 1));
    let philosopher = |seat: usize| {
        let (first, second) = (seat.min((seat + 1) % 5), seat.max((seat + 1) % 5));
        vec![Wait(first), Wait(second), Post(second), Post(first)]
    };
    let (runs, schedules) = count([1; 5], (0..5).map(philosopher).collect());
    assert!(schedules == 30 && runs <= 65, "{schedules} schedules in {runs} runs");
}
