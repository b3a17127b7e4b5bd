//! Follows an order as far as the program lets it. The order may be one that we have made up.

use super::round_robin::RoundRobin;
use super::scheduler::Scheduler;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::step::{Choice, Enabled};

/// So far ahead it looks for a choice that can be made.
const LOOK_AHEAD: usize = 64;

pub struct Guide {
    /// The next is the last.
    stretches: Vec<(Choice, u32)>,
    latest: Option<Choice>,
    round_robin: RoundRobin,
    choices_left: u64,
}

impl Guide {
    /// After `most_choices` the run is cut.
    pub fn new(order: &Schedule, most_choices: u64) -> Self {
        let stretches = order.stretches().iter().rev().copied().collect();
        Self {
            stretches,
            latest: None,
            round_robin: RoundRobin::default(),
            choices_left: most_choices,
        }
    }

    fn next(&mut self, enabled: &Enabled) -> Option<Choice> {
        // What is left of a stretch that has blocked does not cut into the next.
        let under_way = self.latest.filter(|&it| enabled.allows(it));
        let mut ahead = self.stretches.iter().enumerate().rev().take(LOOK_AHEAD);
        let fits = |choice: Choice| under_way.map_or(enabled.allows(choice), |it| it == choice);
        let (index, &(choice, count)) = ahead.find(|(_, it)| fits(it.0))?;
        self.latest = (count > 1).then_some(choice);
        self.stretches[index].1 -= 1;
        if count == 1 {
            self.stretches.remove(index);
        }
        Some(choice)
    }
}

impl Scheduler for Guide {
    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        if enabled.is_concurrent {
            self.choices_left = self.choices_left.checked_sub(1)?;
            if let Some(choice) = self.next(enabled) {
                self.round_robin.follow(choice);
                return Some(choice);
            }
        }
        self.round_robin.choose(enabled)
    }
}
