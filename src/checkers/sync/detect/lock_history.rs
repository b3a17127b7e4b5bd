//! The life of each semaphore and lock in a run.

use std::collections::{BTreeMap, BTreeSet};

use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::{Actor, Lock, TaskId};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::resource::Resource;

pub struct LockHistories(BTreeMap<Lock, LockHistory>);

#[derive(Default)]
pub struct LockHistory {
    /// The making of its System V set, which gives it the value 0.
    making: Option<usize>,
    is_semaphore: bool,
    is_mutex: bool,
    items: Vec<LockUse>,
}

#[derive(Clone, Copy)]
pub struct LockUse {
    pub lock: Lock,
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
                    history.is_mutex |= evidence.site(actor).primitive() == Primitive::Mutex;
                    history.is_semaphore |=
                        evidence.site(actor).primitive() == Primitive::Semaphore;
                    history.items.push(LockUse {
                        lock: event.lock,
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

    pub fn is_lock(&self, lock: Lock) -> bool {
        self.get(lock).is_some_and(LockHistory::is_lock)
    }

    /// Whether it is a semaphore or a mutex, so that the test of a fix can keep its value.
    pub fn can_be_patched(&self, lock: Lock) -> bool {
        self.get(lock).is_some_and(|it| it.is_semaphore || it.is_mutex)
    }

    /// The takings of the locks that a task holds before the entry `end`.
    pub fn held_by(&self, task: TaskId, end: usize) -> Vec<LockUse> {
        let locks = self.0.values().filter(|it| it.is_lock());
        locks.flat_map(|it| it.holds(end)).filter(|it| it.actor.task == task).collect()
    }

    /// Each process's copy of the private lock at `address`.
    pub fn copies(&self, address: u64) -> impl Iterator<Item = &LockHistory> {
        let is_copy =
            move |lock: Lock| matches!(lock, Lock::Private { address: it, .. } if it == address);
        self.all().filter(move |it| is_copy(it.0)).map(|it| it.1)
    }
}

impl LockUse {
    /// A post, an unlock or a signal.
    pub fn is_post(&self) -> bool {
        matches!(self.verb, LockVerb::Gives | LockVerb::Signals)
    }
}

impl LockHistory {
    pub fn items(&self) -> &[LockUse] {
        &self.items
    }

    pub fn with(&self, verb: LockVerb) -> impl DoubleEndedIterator<Item = LockUse> {
        self.items.iter().copied().filter(move |it| it.verb == verb)
    }

    /// Each taking, and each wait that has blocked.
    pub fn waits(&self) -> impl Iterator<Item = LockUse> {
        self.items
            .iter()
            .copied()
            .filter(|it| matches!(it.verb, LockVerb::Takes | LockVerb::Blocks))
    }

    /// The last thing that a task has done with it before the entry `end`.
    pub fn last_use(&self, task: TaskId, end: usize) -> Option<LockUse> {
        let before = &self.items[..self.items.partition_point(|it| it.entry < end)];
        before.iter().rfind(|it| it.actor.task == task).copied()
    }

    /// The taking by whoever holds it at the end, if it is a lock.
    pub fn holder(&self) -> Option<LockUse> {
        self.holds(usize::MAX).pop().filter(|_| self.is_lock())
    }

    /// Its value before its first use. That of a mutex is 1.
    pub fn first_value(&self) -> i32 {
        let shown = |first: &LockUse| match first.verb {
            _ if !self.is_semaphore => 1,
            LockVerb::Takes => first.value.unwrap_or(0) + 1,
            LockVerb::Gives => 0.max(first.value.unwrap_or(1) - 1),
            _ => 0,
        };
        self.start().map(|it| it.1).or(self.items.first().map(shown)).unwrap_or(0)
    }

    /// It began at 1, and has gone above that.
    pub fn above_one(&self) -> Option<Link> {
        let (setting, _) = self.start().filter(|&(_, value)| value == 1)?;
        let passing =
            self.items.iter().find(|it| it.verb != LockVerb::Sets && it.value > Some(1))?.entry;
        // A value that is set again is another mistake.
        if self.with(LockVerb::Sets).any(|it| setting < it.entry && it.entry < passing) {
            return None;
        }
        let mut held = BTreeMap::<TaskId, i32>::new();
        let surplus = self.items.iter().take_while(|it| it.entry < passing).find(|item| {
            let count = held.entry(item.actor.task).or_default();
            *count +=
                i32::from(item.verb == LockVerb::Takes) - i32::from(item.verb == LockVerb::Gives);
            *count < 0
        });
        Some(Link::OpenLock { setting, surplus: surplus.map_or(passing, |it| it.entry), passing })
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
