//! A run at rest, in words. The view only arranges them, and all are fit for a terminal.

pub mod story;
pub mod tasks;
pub mod variables;

use super::target::Target;
use crate::checkers::sync::detect::findings::named_memories;
use crate::checkers::sync::detect::lock_history::LockHistories;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::program::Program;
use crate::checkers::sync::model::snapshot::{Snapshot, Stance};
use crate::checkers::sync::model::step::Enabled;
use crate::checkers::sync::model::trace::Entry;
use crate::checkers::sync::report::narrator::Narrator;

#[derive(Default)]
pub struct Scene {
    pub tasks: Vec<tasks::TaskRow>,
    /// Those that matter to the bug come first.
    pub variables: Vec<variables::VariableRow>,
    /// The latest ones.
    pub steps: Vec<story::StepRow>,
    pub output: Vec<story::OutputLine>,
    pub has_lines: bool,
}

impl Scene {
    pub fn new(
        snapshot: Snapshot,
        enabled: &Enabled,
        program: &Program,
        target: Option<&Target>,
    ) -> Self {
        let Snapshot { mut record, present } = snapshot;
        // The next steps are put after the past ones, so that they get the same names and words.
        let now = record.trace.len();
        for (actor, stance) in &present.tasks {
            if let Stance::Before(event) = stance {
                record.trace.push(Entry { actor: *actor, event: event.clone() });
            }
        }
        let mut named = named_memories(&record, program);
        if let Some(target) = target {
            named.extend(target.named.iter().filter(|&&it| target.shares(it, &record.memories)));
        }
        let evidence = Evidence { record: &record, program, named: &named };
        let (narrator, histories) = (&Narrator::new(evidence), &LockHistories::of(evidence));
        let tasks = tasks::all(narrator, histories, &present, enabled, now);
        Self {
            variables: variables::all(narrator, histories, &present, target, now),
            steps: story::steps(narrator, &tasks, now),
            output: story::output(narrator, &present),
            has_lines: program.has_lines,
            tasks,
        }
    }
}
