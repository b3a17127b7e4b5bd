//! The last steps that led to a bug.

use std::collections::BTreeSet;

use crate::checkers::sync::model::bug::Symptom;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::Actor;

const MOST_STEPS: usize = 12;
const STEPS_BEFORE_RACE: usize = 3;
const STEPS_BEFORE_END: usize = 10;

pub fn of(evidence: Evidence<'_>, symptom: &Symptom) -> BTreeSet<usize> {
    let (end, culprits) = (evidence.record.trace.len(), symptom.culprits());
    match *symptom {
        Symptom::Races(ref races) => {
            let lead_up = |entry: usize| {
                evidence
                    .steps_before(entry + 1, Some(evidence.actor(entry).process))
                    .take(STEPS_BEFORE_RACE)
            };
            [races[0].earlier, races[0].later].into_iter().flat_map(lead_up).collect()
        }
        Symptom::Blocked { .. } | Symptom::Hang { .. } => {
            let each = (MOST_STEPS / culprits.len().max(1)).clamp(2, 4);
            let last_steps = |&actor: &Actor| {
                evidence
                    .steps_before(end, Some(actor.process))
                    .filter(move |&it| evidence.actor(it).task == actor.task)
                    .take(each)
            };
            let theirs = culprits.iter().take(MOST_STEPS / 2).flat_map(last_steps);
            let latest = evidence.steps_before(end, None).take(if culprits.len() > 2 {
                0
            } else {
                MOST_STEPS / 2
            });
            theirs.chain(latest).collect()
        }
        Symptom::Crash { .. } => evidence.steps_before(end, None).take(STEPS_BEFORE_END).collect(),
        Symptom::Failure { end, .. } => {
            evidence.steps_before(end + 1, None).take(STEPS_BEFORE_END).collect()
        }
        _ => BTreeSet::new(),
    }
}
