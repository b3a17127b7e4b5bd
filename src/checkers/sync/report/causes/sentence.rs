//! One sentence of a cause, and the parts that it is made of.

use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::describe;

/// It begins with a word of ours or with a quoted name, so that it can be given a capital.
pub struct Sentence {
    pub text: String,
    /// What the manual page of the call has to say. Any other help must have been tested.
    pub help: Option<String>,
}

impl Sentence {
    pub(super) fn new(text: String) -> Self {
        Self { text, help: None }
    }

    pub(super) fn helped(text: String, help: impl Into<String>) -> Self {
        Self { text, help: Some(help.into()) }
    }
}

/// The parts of a sentence about an entry of the trace.
impl Narrator<'_> {
    /// "process 1".
    pub(super) fn actor_name(&self, entry: usize) -> String {
        self.who(self.actor(entry)).to_string()
    }

    /// "reads `score`", or "calls pause".
    pub(super) fn action(&self, entry: usize) -> String {
        describe(self, entry).phrase.predicate()
    }

    /// " (game.c:17)", or nothing outside the program's own code.
    pub(super) fn at(&self, entry: usize) -> String {
        let site = self.site(self.actor(entry));
        if site.is_own { format!(" ({})", site.shown()[0]) } else { String::new() }
    }

    /// "process 1 reads `score` (game.c:17)".
    pub(super) fn clause(&self, entry: usize) -> String {
        format!("{} {}{}", self.actor_name(entry), self.action(entry), self.at(entry))
    }

    /// The name of the lock that the entry is about.
    pub(super) fn lock_in(&self, entry: usize) -> String {
        let event = self.record.trace[entry].lock_event();
        event.map_or("a lock".to_owned(), |it| self.lock(it.lock).to_string())
    }

    /// The value that the entry has left its semaphore with.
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
