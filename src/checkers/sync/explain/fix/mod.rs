//! Tested help. The cause suggests some fixes, and the first that passes its test is given.
//!
//! The program is never changed. A fix is a set of `edits`, which the scheduler of `patched` enforces
//! by holding tasks back, and `testing` decides from the runs under that scheduler.

mod edits;
mod for_order;
mod for_races;
mod for_waits;
mod patched;
mod spans;
mod testing;

use super::trial::Trials;
use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::model::bug::{Bug, Symptom};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::fix::{Proposal, TestedFix};
use crate::support::error::Error;
use testing::{FixTest, TestOutcome};

/// A fix may take in further lines this often, when its test shows the same mistake there.
const MOST_WIDENINGS: usize = 3;

/// `bug` refers to `run`, and was first seen in `found_in`. `runs` is that of `--runs`.
pub fn find(
    trials: &mut Trials<'_, '_>,
    run: &Run,
    found_in: &Run,
    bug: &Bug,
    runs: u64,
) -> Result<Option<(TestedFix, Option<Link>)>, Error> {
    // The test would have to inject the same signal at every step.
    if run.record.is_injected() {
        return Ok(None);
    }
    let proposals = proposals(trials.evidence(run), bug);
    let mut test = FixTest::new(trials, run, found_in, &bug.symptom, runs);
    for (mut fix, link) in proposals {
        for _ in 0..=MOST_WIDENINGS {
            match test.run(&fix)? {
                TestOutcome::Passed { runs } => return Ok(Some((TestedFix { fix, runs }, link))),
                TestOutcome::Incomplete(wider) => fix = wider,
                TestOutcome::Failed => break,
            }
        }
    }
    Ok(None)
}

fn proposals(evidence: Evidence<'_>, bug: &Bug) -> Vec<Proposal> {
    let histories = &LockHistories::of(evidence);
    let all = match &bug.symptom {
        Symptom::Races(races) => for_races::proposals(evidence, histories, races, &bug.cause),
        symptom => [
            for_waits::proposals(evidence, histories, symptom, &bug.cause),
            for_order::proposals(evidence, histories, &bug.cause),
        ]
        .concat(),
    };
    let mut distinct: Vec<Proposal> = Vec::new();
    for proposal in all {
        if distinct.iter().all(|it| it.0 != proposal.0) {
            distinct.push(proposal);
        }
    }
    distinct
}
