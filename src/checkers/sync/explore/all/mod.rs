//! `--all`: every order that can make a difference, by dynamic partial-order reduction.
//!
//! A `walk` makes one run: along a path of the `tree`, and then on with few switches. Afterwards
//! `races` finds the steps that conflict and could have come the other way round, and each such
//! pair adds a branch to the tree (source sets). A branch that has been tried is *asleep* in the
//! later ones until something conflicts with it, so no order is made twice (sleep sets). `laps`
//! takes out what a polling loop does in vain.

mod event;
mod laps;
mod races;
#[cfg(test)]
mod tests;
mod tree;
pub mod walk;

use std::collections::BTreeSet;

use crate::checkers::sync::model::coverage::SearchProgress;
use crate::checkers::sync::model::footprint::{Footprint, Incompleteness};
use crate::checkers::sync::settings::Injection;
use tree::{Branch, Tree};
use walk::{End, Walk};

/// A loop that counts is taken for polling after so many laps with nothing new. If one then ends
/// by itself, the search begins again with many times that.
const FIRST_PATIENCE: usize = 64;
const MORE_PATIENCE: usize = 32;

pub struct Search {
    tree: Tree,
    /// `None` for the very first run.
    next: Option<Branch>,
    is_exhausted: bool,
    injection: Option<Injection>,
    patience: usize,
    doubts: BTreeSet<Incompleteness>,
}

impl Search {
    pub fn new(injection: Option<Injection>) -> Self {
        let (tree, doubts) = (Tree::default(), BTreeSet::new());
        Self { tree, next: None, is_exhausted: false, injection, patience: FIRST_PATIENCE, doubts }
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// The scheduler of the next run, which it cuts after `most_steps`.
    pub fn walk(&self, most_steps: u64) -> Walk {
        Walk::new(
            self.next.as_ref().map_or(Vec::new(), Branch::path),
            self.injection,
            self.patience,
            most_steps,
        )
    }

    /// `last` is the footprint of the run's last step, unless the run was cut.
    pub fn absorb(&mut self, walk: Walk, last: Option<&Footprint>) {
        let End { events, attempts, path, doubts, has_left_a_loop } = walk.end(last);
        if has_left_a_loop {
            *self = Self {
                patience: self.patience.saturating_mul(MORE_PATIENCE),
                ..Self::new(self.injection)
            };
            return;
        }
        self.doubts.extend(doubts);
        let (known, nodes) = (path.len().saturating_sub(1), self.tree.grow(path, &events));
        for reversal in races::reversals(&events, &attempts, known) {
            let (node, event) = (&nodes[reversal.at], &events[reversal.at]);
            let is_covered =
                |&choice: &_| node.has(choice) || event.asleep.iter().any(|it| it.choice == choice);
            if !reversal.starts.iter().any(is_covered) {
                reversal.starts.into_iter().take(1).for_each(|it| self.tree.plan(node, it));
            }
        }
        self.next = self.tree.next_branch();
        self.is_exhausted = self.next.is_none();
    }

    pub fn doubt(&mut self, doubts: impl IntoIterator<Item = Incompleteness>) {
        self.doubts.extend(doubts);
    }

    pub fn reach(&self) -> SearchProgress {
        let left = self.tree.planned() + usize::from(!self.is_exhausted);
        let switches =
            self.next.as_ref().map(|it| self.tree.fewest_deviations().min(it.deviations()));
        SearchProgress {
            left: left as u64,
            deviations_tried: switches.and_then(|it| it.checked_sub(1)),
            doubts: self.doubts.clone(),
        }
    }
}
