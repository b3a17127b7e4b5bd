//! `--all`: every schedule that can make a difference, by dynamic partial-order reduction.
//!
//! A `walk` makes one run. Afterwards `races` finds the steps that conflict and could have come the
//! other way round, and each such pair adds a branch to the `tree` (source sets). A branch that has
//! been tried is left out of the later ones until something conflicts with it, so no schedule is
//! made twice (sleep sets). `polling` takes out the iterations of a loop that change nothing.

pub mod behaviours;
mod polling;
mod races;
#[cfg(test)]
mod tests;
mod transition;
mod tree;
pub mod walk;

use std::collections::BTreeSet;

use self::tree::{Branch, Tree};
use self::walk::{Walk, Walked};
use crate::checkers::sync::model::coverage::SearchProgress;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::footprint::{Footprint, Incompleteness, Shortcut};
use crate::checkers::sync::settings::Injection;

pub struct Search {
    tree: Tree,
    /// The branch of the next run. The very first has none.
    next: Option<Branch>,
    is_exhausted: bool,
    injection: Option<Injection>,
    /// The shortcuts that may be wrong for this program, and so are not taken.
    wrong: BTreeSet<Shortcut>,
    doubts: BTreeSet<Incompleteness>,
}

/// Whether the runs so far still count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Continuation {
    GoesOn,
    /// The latest run has shown a shortcut to be wrong.
    BeginsAgain,
}

impl Search {
    pub fn new(injection: Option<Injection>) -> Self {
        let (wrong, doubts) = (BTreeSet::new(), BTreeSet::new());
        Self { tree: Tree::default(), next: None, is_exhausted: false, injection, wrong, doubts }
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// Whether a loop that only reaps children counts as one wait, which must then be held back.
    pub fn reaps_at_once(&self) -> bool {
        !self.wrong.iter().any(|it| {
            matches!(it, Shortcut::Reaping | Shortcut::HoldingBack(Object::ChildrenOf(_)))
        })
    }

    /// The scheduler of the next run, which it stops after `most_steps`.
    pub fn walk(&self, most_steps: u64) -> Walk {
        let path = self.next.as_ref().map_or(Vec::new(), Branch::path);
        Walk::new(path, self.wrong.clone(), self.injection, most_steps)
    }

    /// Takes in a run. `last` is the footprint of its last step, unless it was stopped early, and
    /// `doubts` are those of the tracer.
    pub fn absorb(
        &mut self,
        walk: Walk,
        last: Option<&Footprint>,
        doubts: BTreeSet<Incompleteness>,
    ) -> Continuation {
        let Walked { path, run, held, doubts: own_doubts } = walk.end(last);
        let races = races::find(&run, &held, path.len().saturating_sub(1));
        self.doubts.extend(races.has_uncertain.then_some(Incompleteness::UncertainRace));
        let mut wrong = races.wrong;
        for doubt in doubts.into_iter().chain(own_doubts) {
            match doubt {
                Incompleteness::WrongShortcut(shortcut) => wrong.insert(shortcut),
                _ => self.doubts.insert(doubt),
            };
        }
        if !wrong.is_subset(&self.wrong) {
            *self = Self { wrong: &wrong | &self.wrong, ..Self::new(self.injection) };
            return Continuation::BeginsAgain;
        }
        let nodes = self.tree.grow(path, &run);
        for reversal in races.reversals {
            let (node, sleep_set) = (&nodes[reversal.at], &run[reversal.at].sleep_set);
            let is_covered =
                |&choice: &_| node.has(choice) || sleep_set.iter().any(|it| it.choice == choice);
            if let Some(&start) =
                reversal.starts.first().filter(|_| !reversal.starts.iter().any(is_covered))
            {
                self.tree.plan(node, start);
            }
        }
        self.next = self.tree.next_branch();
        self.is_exhausted = self.next.is_none();
        Continuation::GoesOn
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
