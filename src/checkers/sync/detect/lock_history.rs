//! The life of each semaphore and lock in a run.

use std::collections::{BTreeMap, BTreeSet};

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::resource::Resource;

pub struct LockHistories(BTreeMap<Lock, LockHistory>);

#[derive(Default)]
pub struct LockHistory {
    /// The making of its System V set, which gives it the value 0.
    making: Option<usize>,
    is_semaphore: bool,
    items: Vec<LockUse>,
}

#[derive(Clone, Copy)]
pub struct LockUse {
    pub entry: usize,
    pub actor: Actor,
    pub verb: LockVerb,
    pub value: Option<i32>,
}

impl LockHistories {
    pub fn of(evidence: Evidence<'_>) -> Self {
        let (mut histories, mut sets) = (BTreeMap::<Lock, LockHistory>::new(), BTreeMap::new());
        for (entry, actor, fact) in evidence.facts() {
            match *fact {
                Fact::Opens { object: Resource::SemaphoreSet(set), is_new: true, .. } => {
                    sets.insert(set, entry);
                }
                Fact::Lock(event) => {
                    let history = histories.entry(event.lock).or_default();
                    if let Lock::SystemV(member) = event.lock {
                        history.making = sets.get(&member.set).copied();
                    }
                    history.is_semaphore |=
                        evidence.site(actor).primitive() == Primitive::Semaphore;
                    history.items.push(LockUse {
                        entry,
                        actor,
                        verb: event.verb,
                        value: event.value,
                    });
                }
                _ => {}
            }
        }
        Self(histories)
    }

    pub fn get(&self, lock: Lock) -> Option<&LockHistory> {
        self.0.get(&lock)
    }

    pub fn all(&self) -> impl Iterator<Item = (Lock, &LockHistory)> {
        self.0.iter().map(|(&lock, history)| (lock, history))
    }

    /// Each process's copy of the private lock at `address`.
    pub fn copies(&self, address: u64) -> impl Iterator<Item = &LockHistory> {
        let is_copy =
            move |lock: Lock| matches!(lock, Lock::Private { address: it, .. } if it == address);
        self.all().filter(move |it| is_copy(it.0)).map(|it| it.1)
    }
}

impl LockHistory {
    pub fn items(&self) -> &[LockUse] {
        &self.items
    }

    pub fn with(&self, verb: LockVerb) -> impl DoubleEndedIterator<Item = LockUse> {
        self.items.iter().copied().filter(move |it| it.verb == verb)
    }

    /// Where it got the value that it had when it was first used, and that value.
    pub fn start(&self) -> Option<(usize, i32)> {
        let unused = self.items.iter().take_while(|it| it.verb == LockVerb::Sets).last();
        let set = unused.copied().or_else(|| self.with(LockVerb::Sets).next());
        set.and_then(|it| Some((it.entry, it.value?))).or(self.making.map(|entry| (entry, 0)))
    }

    /// One that has taken it has given it back.
    pub fn is_given_back(&self) -> bool {
        !self.is_semaphore
            || self.with(LockVerb::Gives).take(64).any(|it| {
                self.with(LockVerb::Takes)
                    .take_while(|taking| taking.entry < it.entry)
                    .any(|taking| taking.actor.task == it.actor.task)
            })
    }

    pub fn is_taken_and_given_by_each(&self) -> bool {
        let [takers, givers] = [LockVerb::Takes, LockVerb::Gives]
            .map(|verb| BTreeSet::from_iter(self.with(verb).map(|it| it.actor.process)));
        takers == givers
    }

    /// It is there to keep others out, and not to signal, as far as the run shows.
    pub fn is_lock(&self) -> bool {
        // A private one is set in an ancestor, and a long setup is not watched.
        let first = self.items.iter().find(|it| it.verb != LockVerb::Sets);
        let was_one = first.is_some_and(|it| (it.verb, it.value) == (LockVerb::Takes, Some(0)));
        !self.is_semaphore
            || (self.start().map_or(was_one, |(_, value)| value == 1)
                && (self.is_given_back() || self.with(LockVerb::Gives).next().is_none()))
    }

    /// The takings that are not given back before the entry `end`.
    pub fn holds(&self, end: usize) -> Vec<LockUse> {
        let mut holds: Vec<LockUse> = Vec::new();
        for item in self.items.iter().take_while(|it| it.entry < end) {
            match item.verb {
                LockVerb::Takes => holds.push(*item),
                LockVerb::Gives | LockVerb::GivesBack if !holds.is_empty() => {
                    // The last reader gives back what the first has taken.
                    let own = holds.iter().rposition(|it| it.actor.task == item.actor.task);
                    holds.remove(own.unwrap_or(0));
                }
                _ => {}
            }
        }
        holds
    }
}
