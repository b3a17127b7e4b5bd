//! Takes out of a schedule the context switches that a bug does not need.

use std::iter::repeat_n;

use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::Choice;

/// Three stretches are the fewest with a switch to spare: away, and back.
const NARROWEST: usize = 3;

type Burst = (Choice, u32);

/// What has come of following a schedule.
pub enum Attempted {
    /// The bug has shown, and this is the schedule that the run really had.
    Kept(Schedule),
    Lost,
    OutOfTime,
}

/// Gives the schedule with the fewest switches that `try_schedule` has kept.
pub fn shrink(
    mut best: Schedule,
    mut try_schedule: impl FnMut(&Schedule) -> Attempted,
) -> Schedule {
    // A report says that the bug needs a spurious wake-up if its schedule still has one.
    let is_spurious = |it: &Choice| matches!(it, Choice::SpuriousWake(_));
    if best.choices().any(|it| is_spurious(&it))
        && let Attempted::Kept(plain) =
            try_schedule(&best.choices().filter(|it| !is_spurious(it)).collect())
    {
        best = plain;
    }
    // `None` once the time is up, and otherwise whether it is better.
    let mut offer =
        |best: &mut Schedule, stretches: &[Burst]| match try_schedule(&joined(stretches)) {
            Attempted::Kept(schedule) if schedule.stretches().len() < best.stretches().len() => {
                *best = schedule;
                Some(true)
            }
            Attempted::Kept(_) | Attempted::Lost => Some(false),
            Attempted::OutOfTime => None,
        };
    _ = drop_the_end(&mut best, &mut offer).and_then(|()| regroup(&mut best, &mut offer));
    best
}

/// The start of a schedule, and then as few switches as can be.
pub fn starts(schedule: &Schedule) -> impl Iterator<Item = Schedule> {
    let lengths = [0].into_iter().chain((0..).map(|power| 1 << power));
    lengths.map_while(|length| schedule.stretches().get(..length)).map(joined)
}

fn drop_the_end(
    best: &mut Schedule,
    offer: &mut impl FnMut(&mut Schedule, &[Burst]) -> Option<bool>,
) -> Option<()> {
    for start in starts(&best.clone()) {
        if offer(best, start.stretches())? {
            break;
        }
    }
    Some(())
}

/// In ever narrower windows, each task takes all its steps in one go.
fn regroup(
    best: &mut Schedule,
    offer: &mut impl FnMut(&mut Schedule, &[Burst]) -> Option<bool>,
) -> Option<()> {
    let mut width = best.stretches().len();
    while width >= NARROWEST {
        let mut start = 0;
        while start + NARROWEST <= best.stretches().len() {
            let (all, mut is_better) = (best.stretches().to_vec(), false);
            let window = start..all.len().min(start + width);
            for is_late in [false, true] {
                let mut candidate = all.clone();
                candidate[window.clone()].sort_by_key(|stretch| {
                    let mut within = all[window.clone()].iter().map(|it| it.0);
                    if is_late {
                        within.rposition(|it| it == stretch.0)
                    } else {
                        within.position(|it| it == stretch.0)
                    }
                });
                is_better = is_better || (candidate != all && offer(best, &candidate)?);
            }
            start += if is_better { 0 } else { width / 2 };
        }
        width = if width == NARROWEST {
            0
        } else {
            NARROWEST.max((width / 2).min(best.stretches().len()))
        };
    }
    Some(())
}

fn joined(stretches: &[Burst]) -> Schedule {
    stretches.iter().flat_map(|&(choice, count)| repeat_n(choice, count as usize)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_leaves_only_the_switches_that_the_fault_needs() {
        let start: Schedule = "0,1,0,1,2,0,2,1,0,2,1,2".parse().unwrap();
        let text =
            |schedule: &Schedule| String::from_iter(schedule.choices().map(|it| it.to_string()));
        // Every step must be taken, and one of task 1 between two of task 0.
        let is_faulty = |it: String| {
            it.len() == 12 && it[it.find('0').unwrap()..it.rfind('0').unwrap()].contains('1')
        };
        let trial = |it: &Schedule| {
            if is_faulty(text(it)) { Attempted::Kept(it.clone()) } else { Attempted::Lost }
        };
        let shrunk = shrink(start.clone(), trial);
        assert!(is_faulty(text(&shrunk)) && shrunk.stretches().len() == 4, "{shrunk}");
        assert_eq!(shrink(start.clone(), |_| Attempted::OutOfTime), start);
    }
}
