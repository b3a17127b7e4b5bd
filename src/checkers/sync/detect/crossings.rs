//! A bug that depends on the order depends on a few conflicting pairs: which to suspect, and the
//! order that turns one round.

use std::collections::HashMap;

use super::conflicts::{Object, Pair, counterpart, operation, reversible};
use super::gaps;
use super::lock_history::LockHistories;
use crate::checkers::sync::model::clue::{Clue, OtherWay};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::Choice;

const MOST_PAIRS: usize = 24;
/// In a long run, only so many of the latest switches are looked round.
const MOST_SWITCHES: usize = 32;

/// The lower, the more it says. The order of lines is what a judge sees, and who has got a lock
/// first says less than what they did under it.
pub fn rank(evidence: Evidence<'_>, [earlier, _]: Pair) -> u8 {
    match operation(evidence, earlier) {
        Some((Object::Stdout, _)) => 0,
        Some((Object::Lock(_), _)) => 2,
        _ => 1,
    }
}

pub fn is_on_data(evidence: Evidence<'_>, [earlier, _]: Pair) -> bool {
    matches!(operation(evidence, earlier), Some((Object::Data(_), _)))
}

/// The likeliest first: those across a switch that cut into a process's work, and then the latest.
pub fn candidates(evidence: Evidence<'_>, with_output: bool) -> Vec<Pair> {
    let (trace, moves) = (&evidence.record.trace, &evidence.record.moves);
    let cuts = (1..moves.len()).rev().filter(|&it| moves[it].preempts).take(MOST_SWITCHES);
    let cuts = Vec::from_iter(cuts.map(|index| {
        let (choice, stop) = (moves[index - 1].choice, moves[index].first_entry);
        let resumed = moves[index..].iter().find(|it| it.choice == choice);
        (choice, stop, resumed.map_or(usize::MAX, |it| it.first_entry))
    }));
    let distance = |[earlier, later]: Pair| {
        let [first, second] = [earlier, later].map(|it| Choice::Step(trace[it].actor.task));
        let across = cuts.iter().filter_map(|&(cut, stop, resumption)| {
            let before = (cut == first && earlier < stop && stop <= later).then(|| stop - earlier);
            before.or((cut == second && earlier < resumption && resumption <= later)
                .then(|| later - resumption))
        });
        across.min().unwrap_or(2 * trace.len() - later)
    };
    let (mut pairs, mut places) = (reversible(evidence, with_output), HashMap::<_, usize>::new());
    pairs.sort_by_cached_key(|&pair| (rank(evidence, pair), distance(pair)));
    pairs.retain(|pair| {
        let count = places.entry(pair.map(|it| evidence.actor(it).site)).or_default();
        *count += 1;
        *count <= 2
    });
    pairs.truncate(MOST_PAIRS);
    pairs
}

/// The run's order, with the first of the pair put off until after the second.
pub fn reversed(evidence: Evidence<'_>, [earlier, later]: Pair) -> Schedule {
    let (record, task) = (evidence.record, evidence.actor(earlier).task);
    let mut choices = Vec::from_iter(record.moves.iter().map(|it| it.choice));
    let (start, mut end) = (move_to_put_off(evidence, earlier), record.moves_until(later));
    end += choices[end..]
        .iter()
        .take_while(|&&it| it == Choice::Step(evidence.actor(later).task))
        .count();
    choices[start..end].sort_by_key(|&it| it == Choice::Step(task));
    choices.into_iter().collect()
}

/// A task must not be put off with a lock in hand that the others need.
pub fn move_to_put_off(evidence: Evidence<'_>, entry: usize) -> usize {
    let (histories, task) = (LockHistories::of(evidence), evidence.actor(entry).task);
    let locks = histories.all().filter(|it| it.1.is_lock() && it.1.is_given_back());
    let holds = locks.flat_map(|it| it.1.holds(entry)).filter(|it| it.actor.task == task);
    let start = holds.map(|it| it.entry).min().unwrap_or(entry);
    evidence.record.moves_until(start).saturating_sub(1)
}

/// In the `other` run, the second of the pair has come, and the first not before it.
pub fn is_reversed(evidence: Evidence<'_>, pair: Pair, other: Evidence<'_>) -> bool {
    match pair.map(|entry| counterpart(evidence, entry, other)) {
        [first, Some(second)] => first.is_none_or(|first| second < first),
        // A wait that has blocked need not do so when it comes first.
        [_, None] => evidence.record.trace[pair[1]].access().is_none(),
    }
}

/// `None` if there are no pairs.
pub fn clue(evidence: Evidence<'_>, mut pairs: Vec<Pair>, other_way: OtherWay) -> Option<Clue> {
    pairs.sort_unstable();
    let ([first, _], gap) = (*pairs.first()?, gaps::find(evidence, &pairs));
    // Before a lock is taken, a sleep only stands for work.
    let is_unguarded =
        gap.is_none() && !matches!(operation(evidence, first), Some((Object::Lock(_), _)));
    let sleep = sleep_before(evidence, first).filter(|_| is_unguarded);
    Some(Clue::Crossings { pairs, other_way, gap, sleep })
}

/// The task's step just before `entry`, if that is a sleep.
pub fn sleep_before(evidence: Evidence<'_>, entry: usize) -> Option<usize> {
    let actor = evidence.actor(entry);
    let is_another = |it: Actor| it.task == actor.task && it.site != actor.site;
    let mut before = evidence.steps_before(entry, Some(actor.process));
    before.find(|&it| is_another(evidence.actor(it))).filter(|&it| evidence.is_sleep(it))
}
