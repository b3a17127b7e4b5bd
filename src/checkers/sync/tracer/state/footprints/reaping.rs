//! A parent that reaps all its children in a loop, and never looks which is which, as a search sees
//! it: one wait for the last of them. Otherwise each order of their ends would be tried.
//!
//! That the loop is such a one shows only as it goes. If it is not, the search begins again.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitStatus;

use crate::checkers::sync::model::effect::{Effect, Object, Use};
use crate::checkers::sync::model::ids::ProcessId;

#[derive(Default)]
pub struct Reaping {
    /// The parents that have come to such a loop and not yet reaped all, with what each wait has told.
    loops: BTreeMap<ProcessId, Vec<Option<ExitStatus>>>,
    reaped: BTreeSet<ProcessId>,
    /// By whom, of whom, it was asked whether it is still there.
    asked: BTreeSet<(ProcessId, ProcessId)>,
    is_pried_into: bool,
    is_misjudged: bool,
}

impl Reaping {
    pub fn note_loop(&mut self, parent: ProcessId) {
        self.loops.entry(parent).or_default();
    }

    /// `status` is `None` unless the parent has asked for it.
    pub fn note_reaped(
        &mut self,
        parent: ProcessId,
        child: ProcessId,
        status: Option<ExitStatus>,
        is_last: bool,
    ) {
        let Some(told) = self.loops.get_mut(&parent) else { return };
        self.is_misjudged |= told.last().is_some_and(|&it| it != status);
        told.push(status);
        self.loops.retain(|&it, _| it != parent || !is_last);
        self.reaped.insert(child);
        self.asked.remove(&(parent, child));
    }

    /// The process makes a wait of another kind.
    pub fn note_other_wait(&mut self, process: ProcessId) {
        self.is_misjudged |= self.loops.contains_key(&process);
    }

    /// In its loop a parent may do nothing else that counts, and that includes taking a signal.
    pub fn note_step(&mut self, process: ProcessId, effects: &[Effect]) {
        for touch in effects.iter().filter(|it| !it.is_routine()) {
            match (touch.object, touch.how) {
                (Object::ChildrenOf(it), _) if it == process => continue,
                (Object::Life(_), Use::Write) => continue,
                (Object::Life(other), Use::Read) => _ = self.asked.insert((process, other)),
                (Object::Everything, _) => self.is_pried_into = true,
                _ => {}
            }
            self.is_misjudged |= self.loops.contains_key(&process);
        }
    }

    /// Somebody could have told in which order, or how early, the children were reaped.
    pub fn is_misjudged(&self) -> bool {
        self.is_misjudged
            || (self.is_pried_into && !self.reaped.is_empty())
            || self.asked.iter().any(|it| self.reaped.contains(&it.1))
    }
}
