//! Which pairs of steps to swap, and the order of choices that swaps one pair and little else.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::explain::conflicts::{ConflictObject, Pair, operation, reversible};
use crate::checkers::sync::explain::follower::{PlannedMove, moves_of};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::ids::{SiteId, TaskId};
use crate::checkers::sync::model::record::Record;
use crate::checkers::sync::model::step::Choice;

const MOST_PAIRS: usize = 96;
/// Two lines that conflict in each round of a loop are swapped in no more rounds.
const MOST_ROUNDS: usize = 3;
/// In a long run, only this many of the latest preemptions are looked at.
const MOST_PREEMPTIONS: usize = 32;

/// One experiment. Two critical sections are swapped as a whole, with all their conflicts.
#[derive(Clone)]
pub struct Swap {
    /// In the order of their first steps. There is at least one.
    pub pairs: Vec<Pair>,
    pub sites: [SiteId; 2],
    pub tier: Tier,
    /// From the first choice that is delayed to the last one that comes before it.
    moves: RangeInclusive<usize>,
}

/// Swaps are tried tier by tier, until one tier has avoided the bug.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The order of lines is what a judge sees.
    Output,
    /// A preemption that shrinking could not remove lies between the two steps.
    AcrossAPreemption,
    Other,
    /// Who has got a lock first says less than what they did with it.
    LockOnly,
}

/// The likeliest first. `with_output` makes the lines on stdout conflict.
pub fn candidates(evidence: Evidence<'_>, with_output: bool) -> Vec<Swap> {
    let (histories, preemptions) = (&LockHistories::of(evidence), preemptions(evidence));
    let place = |pair: Pair| {
        let distance = distance(evidence, &preemptions, pair);
        let tier = match operation(evidence, pair[0]) {
            Some((ConflictObject::Stdout, _)) => Tier::Output,
            Some((ConflictObject::Lock(lock), _)) if histories.is_lock(lock) => Tier::LockOnly,
            _ if distance.is_some() => Tier::AcrossAPreemption,
            _ => Tier::Other,
        };
        (tier, distance.unwrap_or(usize::MAX), Reverse(pair[1]))
    };
    let mut pairs =
        Vec::from_iter(reversible(evidence, with_output).into_iter().map(|it| (place(it), it)));
    pairs.sort_unstable();

    let (mut swaps, mut rounds) = (Vec::<Swap>::new(), HashMap::<_, usize>::new());
    let fresh = pairs.into_iter().filter(|(_, pair)| {
        let count = rounds.entry(pair.map(|it| evidence.actor(it).site)).or_default();
        *count += 1;
        *count <= MOST_ROUNDS
    });
    for ((tier, ..), pair) in fresh.take(MOST_PAIRS) {
        let moves =
            first_move(evidence, histories, pair[0])..=last_move(evidence, histories, pair[1]);
        match swaps.iter_mut().find(|it| it.moves == moves) {
            Some(swap) if tier != Tier::LockOnly => swap.pairs.push(pair),
            Some(_) => {}
            None => {
                let sites = pair.map(|it| evidence.actor(it).site);
                swaps.push(Swap { pairs: vec![pair], sites, tier, moves });
            }
        }
    }
    swaps.iter_mut().for_each(|it| it.pairs.sort_unstable());
    swaps
}

impl Swap {
    /// The second task also takes the steps that it has taken next in a row. `None` if there are none.
    pub fn widened(self, record: &Record) -> Option<Self> {
        let (start, end) = self.moves.into_inner();
        let more = record.moves[end + 1..]
            .iter()
            .take_while(|it| it.choice == record.moves[end].choice)
            .count();
        (more > 0).then_some(Self { moves: start..=end + more, ..self })
    }

    /// The first task is delayed until the second step has come, and so is whoever depends on it.
    pub fn plan(&self, evidence: Evidence<'_>) -> Vec<PlannedMove> {
        let (record, [first, second]) =
            (evidence.record, self.pairs[0].map(|it| evidence.actor(it).task));
        let (mut delayed, mut touched) = (BTreeSet::from([first]), HashSet::new());
        let mut is_delayed = BTreeMap::new();
        for index in self.moves.clone() {
            let Choice::Step(task) = record.moves[index].choice else { continue };
            let end = record.moves.get(index + 1).map_or(record.trace.len(), |it| it.first_entry);
            let operations =
                (record.moves[index].first_entry..end).filter_map(|it| operation(evidence, it));
            let operations = Vec::from_iter(operations);
            let conflicts = |&(object, writes): &(ConflictObject, bool)| {
                touched.contains(&(object, true)) || (writes && touched.contains(&(object, false)))
            };
            if task != second && operations.iter().any(conflicts) {
                delayed.insert(task);
            }
            if delayed.contains(&task) {
                touched.extend(operations);
            }
            is_delayed.insert(index, delayed.contains(&task));
        }
        let mut plan = Vec::from_iter(moves_of(record).into_iter().enumerate());
        plan[self.moves.clone()].sort_by_key(|it| is_delayed.get(&it.0) == Some(&true));
        plan.into_iter().map(|it| it.1).collect()
    }
}

/// The choice from which the task of `entry` can be delay, since it holds no lock before that.
pub fn first_move(evidence: Evidence<'_>, histories: &LockHistories, entry: usize) -> usize {
    let (record, task) = (evidence.record, evidence.actor(entry).task);
    let start = histories.held_by(task, entry).iter().map(|it| it.entry).min().unwrap_or(entry);
    // The kernel may have finished a wait during another task's step.
    let made = &record.moves[..record.moves_until(start)];
    made.iter()
        .rposition(|it| it.choice == Choice::Step(task))
        .unwrap_or(made.len().saturating_sub(1))
}

/// The choice with which the task of `entry` has released the locks that it holds there.
fn last_move(evidence: Evidence<'_>, histories: &LockHistories, entry: usize) -> usize {
    let task = evidence.actor(entry).task;
    let releases = histories.held_by(task, entry + 1).into_iter().filter_map(|held| {
        let mut gives = histories.get(held.lock)?.with(LockVerb::Gives);
        Some(gives.find(|it| it.entry > entry && it.actor.task == task)?.entry)
    });
    evidence.record.moves_until(releases.max().unwrap_or(entry)).saturating_sub(1)
}

/// Each preempted task, with the entries at which it stops and goes on.
fn preemptions(evidence: Evidence<'_>) -> Vec<(TaskId, usize, usize)> {
    let moves = &evidence.record.moves;
    let latest = (1..moves.len()).rev().filter(|&it| moves[it].preempts).take(MOST_PREEMPTIONS);
    let preemptions = latest.filter_map(|index| {
        let choice @ Choice::Step(task) = moves[index - 1].choice else { return None };
        let resumed = moves[index..].iter().find(|it| it.choice == choice);
        Some((task, moves[index].first_entry, resumed.map_or(usize::MAX, |it| it.first_entry)))
    });
    preemptions.collect()
}

/// How far the pair is from a preemption of one of its tasks, if one lies between its steps.
fn distance(
    evidence: Evidence<'_>,
    preemptions: &[(TaskId, usize, usize)],
    [earlier, later]: Pair,
) -> Option<usize> {
    let [first, second] = [earlier, later].map(|it| evidence.actor(it).task);
    let across = preemptions.iter().filter_map(|&(task, stop, resumption)| {
        let is_between = |entry: usize| earlier < entry && entry <= later;
        let before = (task == first && is_between(stop)).then(|| stop - earlier);
        before.or((task == second && is_between(resumption)).then(|| later - resumption))
    });
    across.min()
}
