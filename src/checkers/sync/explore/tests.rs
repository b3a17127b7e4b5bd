use std::collections::BTreeSet;

use super::guide::Guide;
use super::replay::Replay;
use super::scheduler::Scheduler;
use super::seeded::Seeded;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::Readiness::{Busy, Polling, Sleeping};
use crate::checkers::sync::model::step::*;

fn offer(all: &[Readiness]) -> Enabled {
    let action = Action::Return;
    let step = |(task, &readiness)| Step {
        task: TaskId(task),
        readiness,
        action,
        preview: Default::default(),
    };
    Enabled { steps: (0..).zip(all).map(step).collect(), is_concurrent: true, ..Enabled::default() }
}

fn choices(scheduler: &mut impl Scheduler, enabled: &Enabled, count: usize) -> Vec<String> {
    (0..count).map_while(|_| scheduler.choose(enabled)).map(|it| it.to_string()).collect()
}

fn seeded(seed: u64, all: &[Readiness], count: usize) -> Vec<String> {
    choices(&mut Seeded::new(seed, None, u64::MAX), &offer(all), count)
}

#[test]
fn a_seed_repeats_its_schedule_and_seeds_reach_every_short_one() {
    assert_eq!(seeded(7, &[Busy; 3], 99), seeded(7, &[Busy; 3], 99));
    assert_eq!(BTreeSet::from_iter((0..400).map(|seed| seeded(seed, &[Busy; 2], 4))).len(), 16);
}

#[test]
fn nobody_starves_and_sleepers_wake_early_for_some_seeds_only() {
    let mut early = 0;
    for seed in 0..20 {
        let chosen = seeded(seed, &[Busy, Busy, Polling, Sleeping], 5000).concat();
        assert!("012".chars().all(|task| chosen.contains(task)), "seed {seed}");
        early += usize::from(chosen.contains('3'));
        assert!(seeded(seed, &[Polling, Sleeping], 99).concat().contains('1'), "seed {seed}");
    }
    assert!((1..20).contains(&early));
}

#[test]
fn a_replay_goes_on_with_the_last_task_and_stops_at_a_choice_that_is_not_enabled() {
    let replay = |text: &str| {
        let order: Schedule = text.parse().unwrap();
        let mut replay = Replay::new(order.choices());
        (choices(&mut replay, &offer(&[Busy; 2]), 5).concat(), replay.misfit().map(|it| it.step))
    };
    assert_eq!(replay("0x2,1"), ("00111".to_owned(), None));
    assert_eq!(replay("1,0,2"), ("10".to_owned(), Some(3)));
    assert_eq!(replay("t"), (String::new(), Some(1)));
}

#[test]
fn loops_take_fifty_turns_each_before_a_fast_forward() {
    let livelock = Some(Livelock { movers: 2, outlook: Outlook::Event });
    let enabled = Enabled { livelock, ..offer(&[Polling; 2]) };
    let made = choices(&mut Replay::new([].into_iter()), &enabled, 101).concat();
    assert_eq!(made, "10".repeat(50) + "l");
}

#[test]
fn a_guide_passes_over_what_cannot_be_chosen_and_stops_its_run() {
    let guided = |text: &str| {
        choices(&mut Guide::new(&text.parse().unwrap(), 6), &offer(&[Busy; 2]), 9).concat()
    };
    assert_eq!(guided("1x2,0,1"), "110111");
    assert_eq!(guided("1,5x3,t,0x2"), "100000");
}
