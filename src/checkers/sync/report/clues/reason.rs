//! What a clue comes to, and the parts that its sentences are made of.

use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::describe;

pub struct Reason {
    pub why: String,
    pub help: Option<String>,
}

impl Reason {
    pub(super) fn new(why: String) -> Self {
        Self { why, help: None }
    }

    pub(super) fn helped(why: String, help: impl Into<String>) -> Self {
        Self { why, help: Some(help.into()) }
    }
}

/// The parts of a sentence about an entry of the trace.
impl Narrator<'_> {
    pub(super) fn doer(&self, entry: usize) -> String {
        self.title(self.actor(entry))
    }

    pub fn deed(&self, entry: usize) -> String {
        describe(self, entry).phrase.predicate()
    }

    /// " (game.c:17)", or nothing outside the program's own code.
    pub(super) fn at(&self, entry: usize) -> String {
        let site = self.site(self.actor(entry));
        if site.is_own { format!(" ({})", site.shown()[0]) } else { String::new() }
    }

    /// "process 1 reads `score` (game.c:17)".
    pub(super) fn clause(&self, entry: usize) -> String {
        format!("{} {}{}", self.doer(entry), self.deed(entry), self.at(entry))
    }

    pub(super) fn lock_in(&self, entry: usize) -> String {
        let lock: Option<Lock> = self.record.trace[entry].lock_event().map(|it| it.lock);
        lock.map_or("a lock".to_owned(), |it| self.lock(it).to_string())
    }

    pub(super) fn value_in(&self, entry: usize) -> i32 {
        self.record.trace[entry].lock_event().and_then(|it| it.value).unwrap_or(0)
    }
}

pub fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{count} times"),
    }
}
