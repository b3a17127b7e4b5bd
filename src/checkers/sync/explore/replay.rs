//! `--order`: makes the given choices, and goes on round robin where they end.

use std::iter::Peekable;

use super::round_robin::RoundRobin;
use super::scheduler::Scheduler;
use crate::checkers::sync::model::schedule::Divergence;
use crate::checkers::sync::model::step::{Choice, Enabled};

pub struct Replay<Choices: Iterator<Item = Choice>> {
    choices: Peekable<Choices>,
    made: u64,
    choices_left: u64,
    round_robin: RoundRobin,
    /// What was enabled when the next choice was not.
    refusal: Option<Enabled>,
}

impl<Choices: Iterator<Item = Choice>> Replay<Choices> {
    pub fn new(choices: Choices) -> Self {
        Self {
            choices: choices.peekable(),
            made: 0,
            choices_left: u64::MAX,
            round_robin: RoundRobin::default(),
            refusal: None,
        }
    }

    pub fn cut_after(self, most_choices: u64) -> Self {
        Self { choices_left: most_choices, ..self }
    }

    /// After the run.
    pub fn misfit(mut self) -> Option<Divergence> {
        Some(Divergence {
            step: self.made + 1,
            choice: self.choices.next()?,
            enabled: self.refusal,
        })
    }
}

impl<Choices: Iterator<Item = Choice>> Scheduler for Replay<Choices> {
    fn choose(&mut self, enabled: &Enabled) -> Option<Choice> {
        self.choices_left = self.choices_left.checked_sub(enabled.is_concurrent.into())?;
        let choice = match self.choices.peek() {
            Some(&choice) if enabled.is_concurrent && enabled.allows(choice) => choice,
            // A schedule that is written by hand need not say whom a futex wakes.
            Some(choice)
                if enabled.is_concurrent
                    && (enabled.waiters.is_empty() || matches!(choice, Choice::Wake(_))) =>
            {
                self.refusal = Some(enabled.clone());
                return None;
            }
            _ => return self.round_robin.choose(enabled),
        };
        self.choices.next();
        self.made += 1;
        self.round_robin.follow(choice);
        Some(choice)
    }
}
