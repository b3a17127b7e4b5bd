//! Tells a new bug from one that an earlier run has shown.

use std::collections::BTreeSet;

use super::findings::Finding;
use super::keys::BugKey;
use crate::checkers::sync::model::kind::Kind;

#[derive(Default)]
pub struct KnownBugs(BTreeSet<(Kind, BugKey)>);

impl KnownBugs {
    /// True if the finding is new. From now on it is known.
    pub fn add(&mut self, finding: &Finding) -> bool {
        let keys =
            finding.keys.iter().map(|key| self.0.insert((finding.symptom.kind(), key.clone())));
        keys.filter(|is_new| !is_new).count() == 0
    }
}
