//! The bug that the check has found, and the way to it.

use std::collections::BTreeSet;

use super::likeness::StepLog;
use crate::checkers::sync::model::bug::{Bug, Repetition};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::{Lock, MemoryId};
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Memory;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::trace::Access;
use crate::checkers::sync::report::bugs::report;
use crate::checkers::sync::report::content::Report;
use crate::checkers::sync::settings::Settings;

pub struct Target {
    pub seed: u64,
    pub schedule: Schedule,
    pub kind: Kind,
    pub report: Report,
    /// Further runs have tried its schedule and its cause.
    pub is_examined: bool,
    pub step_log: StepLog,
    /// After how many choices each step of the cause has been taken.
    pub cause: BTreeSet<usize>,
    memories: Vec<Memory>,
    pub named: BTreeSet<MemoryId>,
    /// What the cause uses.
    pub accesses: Vec<Access>,
    locks: BTreeSet<Lock>,
}

impl Target {
    pub fn new(settings: &Settings, evidence: Evidence<'_>, bug: &Bug) -> Self {
        let (record, cause) = (evidence.record, bug.cause_steps());
        let entries = || cause.iter().map(|&entry| &record.trace[entry]);
        let used = entries().filter_map(|it| Some(it.lock_event()?.lock));
        let awaited = bug.symptom.waits().iter().filter_map(|it| it.waiter.awaited.lock());
        Self {
            seed: record.seed,
            schedule: record.schedule(),
            kind: bug.symptom.kind(),
            report: report(settings, evidence, bug),
            is_examined: bug.repeat.repetition == Repetition::Holds,
            step_log: StepLog::of(evidence),
            cause: cause.iter().map(|&entry| record.moves_until(entry)).collect(),
            memories: record.memories.clone(),
            named: evidence.named.clone(),
            accesses: entries().filter_map(|it| it.access()).collect(),
            locks: used.chain(awaited).collect(),
        }
    }

    pub fn uses(&self, lock: Lock) -> bool {
        self.locks.iter().any(|&it| match (it, lock) {
            // A set has another id in each run.
            (Lock::SystemV(ours), Lock::SystemV(its)) => ours.number == its.number,
            _ => it == lock,
        })
    }

    /// In another schedule, the memories may have been mapped in another schedule too.
    pub fn shares(&self, memory: MemoryId, memories: &[Memory]) -> bool {
        let both = self.memories.get(memory.0 as usize).zip(memories.get(memory.0 as usize));
        both.is_some_and(|(ours, its)| (ours.mapped_at, ours.size) == (its.mapped_at, its.size))
    }
}
