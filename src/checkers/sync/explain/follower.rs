//! A scheduler that takes the steps of an earlier run again, in a given order.
//!
//! A wait takes two choices if it blocks and one if it does not, so a mere list of choices would
//! slip once two steps are swapped. This one counts a task's steps by what they complete.

use std::collections::{BTreeMap, VecDeque};

use crate::checkers::sync::explore::round_robin::RoundRobin;
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::record::Record;
use crate::checkers::sync::model::snapshot::AtRest;
use crate::checkers::sync::model::step::{Choice, Enabled};
use crate::checkers::sync::model::trace::{Entry, Note};

/// One choice of the earlier run.
#[derive(Clone, Copy)]
pub struct PlannedMove {
    pub choice: Choice,
    pub has_blocked: bool,
}

pub struct Follower {
    /// For each choice, its places in the plan and whether it has blocked there.
    queues: BTreeMap<Choice, VecDeque<(usize, bool)>>,
    /// The latest choice, and the length of the trace before it.
    latest: Option<Choice>,
    seen: usize,
    rest: RoundRobin,
    choices_left: u64,
}

/// The choices of a run, in their order.
pub fn moves_of(record: &Record) -> Vec<PlannedMove> {
    let ends = record.moves.iter().skip(1).map(|it| it.first_entry).chain([record.trace.len()]);
    let planned = record.moves.iter().zip(ends).map(|(made, end)| PlannedMove {
        choice: made.choice,
        has_blocked: has_blocked(made.choice, &record.trace[made.first_entry..end]),
    });
    planned.collect()
}

impl Follower {
    /// After `most_choices` the run is stopped.
    pub fn new(plan: &[PlannedMove], most_choices: u64) -> Self {
        let mut queues = BTreeMap::<Choice, VecDeque<_>>::new();
        for (place, planned) in plan.iter().enumerate() {
            queues.entry(planned.choice).or_default().push_back((place, planned.has_blocked));
        }
        Self {
            queues,
            latest: None,
            seen: 0,
            rest: RoundRobin::default(),
            choices_left: most_choices,
        }
    }

    /// Strikes off what the latest choice has done.
    fn advance(&mut self, choice: Choice, blocks_now: bool) {
        let Some(queue) = self.queues.get_mut(&choice) else { return };
        if blocks_now {
            if queue.front().is_some_and(|it| it.1) {
                queue.pop_front();
            }
        } else {
            while queue.pop_front().is_some_and(|it| it.1) {}
        }
    }
}

impl Scheduler for Follower {
    fn look(&mut self, run: &mut dyn AtRest, _: Option<&Enabled>) {
        if let Some(choice) = self.latest.take() {
            self.advance(choice, has_blocked(choice, &run.trace()[self.seen..]));
        }
        self.seen = run.trace().len();
    }

    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        if !enabled.is_concurrent {
            return self.rest.choose(enabled);
        }
        self.choices_left = self.choices_left.checked_sub(1)?;
        let fronts =
            self.queues.iter().filter_map(|(&choice, queue)| Some((queue.front()?.0, choice)));
        self.latest = match fronts.filter(|it| enabled.allows(it.1)).min() {
            Some((_, choice)) => {
                self.rest.follow(choice);
                Some(choice)
            }
            None => self.rest.choose(enabled),
        };
        self.latest
    }
}

fn has_blocked(choice: Choice, entries: &[Entry]) -> bool {
    entries
        .iter()
        .any(|it| Choice::Step(it.actor.task) == choice && it.note() == Some(Note::Blocks))
}
