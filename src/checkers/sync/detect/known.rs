//! Tells a new bug from one that an earlier run has shown.

use std::collections::{BTreeMap, BTreeSet};

use super::keys::BugKey;

/// Each key that has been seen, with the number of the report that it belongs to.
#[derive(Default)]
pub struct KnownBugs(BTreeMap<BugKey, usize>);

impl KnownBugs {
    /// The first report that has one of these keys.
    pub fn find(&self, keys: &BTreeSet<BugKey>) -> Option<usize> {
        keys.iter().filter_map(|it| self.0.get(it)).min().copied()
    }

    /// Those of the keys that are new belong to this report from now on.
    pub fn add(&mut self, keys: &BTreeSet<BugKey>, report: usize) {
        for key in keys {
            if !self.0.contains_key(key) {
                self.0.insert(key.clone(), report);
            }
        }
    }
}
