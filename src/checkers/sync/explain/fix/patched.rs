//! A scheduler under which the program runs as if it had been edited.
//!
//! It keeps its own value for each semaphore that an edit concerns, and holds a task back for as
//! long as that value would make it wait. So nobody really blocks on such a semaphore. Another
//! scheduler chooses among the tasks that are left.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::edits::{Counter, Edit};
use crate::checkers::sync::explore::scheduler::Scheduler;
use crate::checkers::sync::model::fact::{Fact, LockEvent, LockVerb};
use crate::checkers::sync::model::ids::{Actor, Lock, ProcessId, SetMember, TaskId};
use crate::checkers::sync::model::program::Site;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::snapshot::AtRest;
use crate::checkers::sync::model::step::{Action, Choice, Enabled, Time};
use crate::checkers::sync::model::trace::{Entry, Note};

/// A fix, ready to be enforced. Its locks are those of the run that it was proposed for.
pub struct Patch {
    pub edits: Vec<Edit>,
    pub first_values: BTreeMap<Counter, i32>,
    /// The semaphores that one task posts for another, and that nobody therefore holds.
    pub signals: Vec<Lock>,
    /// The System V sets of that run, in the order of their opening. Each run has other ids.
    pub sets: Vec<i32>,
}

pub struct Patched<'a, S> {
    patch: &'a Patch,
    inner: S,
    values: BTreeMap<Counter, i32>,
    tasks: BTreeMap<TaskId, TaskState>,
    parents: BTreeMap<ProcessId, ProcessId>,
    sets: Vec<i32>,
    /// The length of the trace when it was last read.
    seen: usize,
    decision: Option<Choice>,
    pub log: PatchLog,
}

/// What the edits have done in one run.
#[derive(Default)]
pub struct PatchLog {
    /// The synchronisation that the trace lacks.
    pub handovers: Vec<Handover>,
    /// Every task was held or blocked, or a lock was taken in a way that cannot be held back.
    pub is_stuck: bool,
    /// A task has been let through a wait that the real program would have blocked in.
    pub has_added_a_post: bool,
    pub steps: u64,
    /// The most steps for which a task was held back, among those that still are.
    pub longest_hold: u64,
}

/// A wait or a post that comes before this entry of the trace. `counter` is `None` for an end
/// that a parent waits for.
pub struct Handover {
    pub entry: usize,
    pub actor: Actor,
    pub counter: Option<Counter>,
    pub is_post: bool,
}

struct TaskState {
    actor: Actor,
    /// The edits whose spans it is in, by their numbers.
    inside: BTreeSet<usize>,
    /// What it must wait for before its next real step.
    waits: VecDeque<AddedWait>,
    /// The locks that it has taken and not given back.
    held: Vec<Lock>,
    /// The locks that it has already, so that its next real taking of each does not count.
    credit: Vec<Lock>,
    /// The locks that it has released for the length of a span.
    suspended: Vec<Lock>,
    next_lock: Option<Lock>,
    held_since: Option<u64>,
}

#[derive(Clone, Copy)]
enum AddedWait {
    On(Counter),
    Ahead(Lock),
    Children { are_threads: bool },
}

impl<'a, S: Scheduler> Patched<'a, S> {
    pub fn new(patch: &'a Patch, inner: S) -> Self {
        Self {
            patch,
            inner,
            values: patch.first_values.clone(),
            tasks: BTreeMap::new(),
            parents: BTreeMap::new(),
            sets: Vec::new(),
            seen: 0,
            decision: None,
            log: PatchLog::default(),
        }
    }

    fn read_the_trace(&mut self, run: &dyn AtRest) {
        for (index, entry) in run.trace().iter().enumerate().skip(self.seen) {
            self.seen = index + 1;
            match (entry.fact(), entry.note()) {
                (Some(&Fact::Lock(event)), _) => {
                    self.count(entry, event, &run.program()[entry.actor.site])
                }
                (Some(&Fact::Opens { object: Resource::SemaphoreSet(set), .. }), _)
                    if !self.sets.contains(&set) =>
                {
                    self.sets.push(set);
                }
                (_, Some(Note::Starts(child))) => {
                    _ = self.parents.insert(child, entry.actor.process)
                }
                _ => {}
            }
        }
    }

    /// Follows a real call on a lock.
    fn count(&mut self, entry: &Entry, event: LockEvent, site: &Site) {
        let (lock, actor, edits) =
            (self.as_in_the_patch(event.lock), entry.actor, &self.patch.edits);
        let counter = Counter::Existing(lock);
        if !self.values.contains_key(&counter) {
            return;
        }
        let task = self.tasks.entry(actor.task).or_insert_with(|| TaskState::new(actor));
        let is_here = |edit: &&Edit| matches!(edit, Edit::Defer(it, span) | Edit::Drop(it, span) if *it == lock && span.contains(site));
        match (event.verb, edits.iter().find(is_here)) {
            (LockVerb::Sets, _) => {
                let offsets = edits.iter().map(|it| match *it {
                    Edit::Offset(of, by) if of == lock => by,
                    _ => 0,
                });
                self.values.insert(counter, event.value.unwrap_or(1) + offsets.sum::<i32>());
            }
            (LockVerb::Takes, _) if remove(&mut task.credit, lock) => {}
            (LockVerb::Takes, _) => self.wait(actor, counter),
            (LockVerb::Gives, Some(Edit::Defer(..))) => task.credit.push(lock),
            (LockVerb::Gives, Some(_)) => {}
            (LockVerb::Gives | LockVerb::GivesBack, _) => self.post(actor, counter),
            (LockVerb::TakesBack, _) => {
                _ = self.values.entry(counter).and_modify(|it| *it = 0.max(*it - 1))
            }
            (LockVerb::Blocks | LockVerb::Signals, _) => {}
        }
    }

    /// Lets each task enter and leave the spans of the edits, by where its next step is.
    fn follow_the_tasks(&mut self, run: &mut dyn AtRest, enabled: &Enabled) {
        let (patch, living) = (self.patch, run.actors());
        for &actor in &living {
            let next_lock = enabled.step(actor.task).and_then(|_| run.next_lock(actor.task));
            let next_lock = next_lock.map(|it| self.as_in_the_patch(it));
            let is_exiting = enabled
                .step(actor.task)
                .is_some_and(|it| matches!(it.action, Action::Syscall("exit" | "exit_group")));
            let site = run.site(actor.task);
            let now = (0..patch.edits.len())
                .filter(|&it| applies(&patch.edits[it], actor, site, next_lock, is_exiting));
            let now = BTreeSet::from_iter(now);
            let task = self.tasks.entry(actor.task).or_insert_with(|| TaskState::new(actor));
            (task.actor, task.next_lock) = (actor, next_lock);
            let before = std::mem::replace(&mut task.inside, now.clone());
            before.difference(&now).for_each(|&it| self.leave(actor, &patch.edits[it]));
            now.difference(&before).for_each(|&it| self.enter(actor, &patch.edits[it]));
        }
        let ended =
            self.tasks.values().filter(|it| living.iter().all(|alive| alive.task != it.actor.task));
        for (actor, inside) in Vec::from_iter(ended.map(|it| (it.actor, it.inside.clone()))) {
            inside.iter().for_each(|&it| self.leave(actor, &patch.edits[it]));
            self.record(actor, None, true);
            self.tasks.remove(&actor.task);
        }
    }

    fn enter(&mut self, actor: Actor, edit: &Edit) {
        let Some(task) = self.tasks.get_mut(&actor.task) else { return };
        match *edit {
            Edit::Wait(counter, _) => task.waits.push_back(AddedWait::On(counter)),
            Edit::TakeAhead { first, .. }
                if !task.held.contains(&first) && !task.credit.contains(&first) =>
            {
                task.waits.push_back(AddedWait::Ahead(first))
            }
            Edit::WaitForChildren { are_threads, .. } => {
                task.waits.push_back(AddedWait::Children { are_threads })
            }
            Edit::Suspend(lock, _) if task.held.contains(&lock) => {
                task.suspended.push(lock);
                self.post(actor, Counter::Existing(lock));
            }
            Edit::ReleaseBefore(lock, _) | Edit::ReleaseAtExit(lock)
                if task.held.contains(&lock) =>
            {
                self.post(actor, Counter::Existing(lock));
            }
            _ => {}
        }
    }

    fn leave(&mut self, actor: Actor, edit: &Edit) {
        let Some(task) = self.tasks.get_mut(&actor.task) else { return };
        match *edit {
            // A task that is killed while it waits has never entered.
            Edit::Post(counter, _) if task.waits.is_empty() => self.post(actor, counter),
            Edit::Defer(lock, _) => {
                let deferred = Vec::from_iter(task.credit.extract_if(.., |it| *it == lock));
                deferred.into_iter().for_each(|it| self.post(actor, Counter::Existing(it)));
            }
            Edit::Suspend(lock, _) if remove(&mut task.suspended, lock) => {
                task.waits.push_back(AddedWait::On(Counter::Existing(lock)));
            }
            _ => {}
        }
    }

    fn may_go(&self, task: &TaskState) -> bool {
        let is_open = |counter: Counter| self.values.get(&counter).is_none_or(|&it| it > 0);
        match (task.waits.front(), task.next_lock) {
            (Some(&AddedWait::On(counter)), _) => is_open(counter),
            (Some(&AddedWait::Ahead(lock)), _) => is_open(Counter::Existing(lock)),
            (Some(&AddedWait::Children { are_threads }), _) => {
                let is_child = |it: Actor| match are_threads {
                    true => it.process == task.actor.process && it.task != task.actor.task,
                    false => self.parents.get(&it.process) == Some(&task.actor.process),
                };
                !self.tasks.values().any(|it| is_child(it.actor))
            }
            (None, Some(lock)) => task.credit.contains(&lock) || is_open(Counter::Existing(lock)),
            (None, None) => true,
        }
    }

    /// An added wait is a step of its own, after which the inner scheduler chooses again.
    fn decide(&mut self, run: &mut dyn AtRest, enabled: &Enabled) -> Option<Choice> {
        loop {
            let allowed = self.allowed(enabled)?;
            let choice = self.inner.choose(&allowed)?;
            let Choice::Step(id) = choice else { return Some(choice) };
            let task = self.tasks.get_mut(&id)?;
            let (actor, next_lock) = (task.actor, task.next_lock);
            match task.waits.pop_front() {
                Some(AddedWait::On(counter)) => self.wait(actor, counter),
                Some(AddedWait::Ahead(lock)) => {
                    task.credit.push(lock);
                    self.wait(actor, Counter::Existing(lock));
                }
                Some(AddedWait::Children { .. }) => self.record(actor, None, false),
                None => {
                    if next_lock.is_some_and(|it| self.values.contains_key(&Counter::Existing(it)))
                    {
                        self.log.has_added_a_post |= run.free_next_lock(id);
                    }
                    return Some(choice);
                }
            }
        }
    }

    /// What is enabled, without the tasks that are held back. `None` if those are all that is left.
    fn allowed(&mut self, enabled: &Enabled) -> Option<Enabled> {
        let mut allowed = enabled.clone();
        allowed.steps.retain(|it| self.tasks.get(&it.task).is_none_or(|task| self.may_go(task)));
        for (&id, task) in &mut self.tasks {
            let is_held = enabled.step(id).is_some() && allowed.step(id).is_none();
            task.held_since = task.held_since.or(Some(self.log.steps)).filter(|_| is_held);
        }
        let earliest = self.tasks.values().filter_map(|it| it.held_since).min();
        self.log.longest_hold = earliest.map_or(0, |it| self.log.steps - it);
        if earliest.is_some() {
            allowed.livelock = None;
            let is_idle = allowed.steps.is_empty() && allowed.waiters.is_empty();
            self.log.is_stuck |= is_idle && allowed.time == Time::NothingAhead;
        }
        (!self.log.is_stuck).then_some(allowed)
    }

    fn wait(&mut self, actor: Actor, counter: Counter) {
        let value = self.values.entry(counter).or_default();
        *value -= 1;
        self.log.is_stuck |= *value < 0;
        if let (Counter::Existing(lock), Some(task)) = (counter, self.tasks.get_mut(&actor.task))
            && !self.patch.signals.contains(&lock)
        {
            task.held.push(lock);
        }
        self.record(actor, Some(counter), false);
    }

    fn post(&mut self, actor: Actor, counter: Counter) {
        *self.values.entry(counter).or_default() += 1;
        if let (Counter::Existing(lock), Some(task)) = (counter, self.tasks.get_mut(&actor.task)) {
            remove(&mut task.held, lock);
        }
        self.record(actor, Some(counter), true);
    }

    fn record(&mut self, actor: Actor, counter: Option<Counter>, is_post: bool) {
        self.log.handovers.push(Handover { entry: self.seen, actor, counter, is_post });
    }

    fn as_in_the_patch(&self, lock: Lock) -> Lock {
        same_lock(lock, &self.sets, &self.patch.sets)
    }
}

impl<S: Scheduler> Scheduler for Patched<'_, S> {
    fn look(&mut self, run: &mut dyn AtRest, enabled: Option<&Enabled>) {
        self.inner.look(run, enabled);
        self.read_the_trace(run);
        if let Some(enabled) = enabled {
            self.log.steps += 1;
            self.follow_the_tasks(run, enabled);
            self.decision = self.decide(run, enabled);
        }
    }

    fn choose(&mut self, _: &Enabled) -> Option<Choice> {
        self.decision
    }
}

impl TaskState {
    fn new(actor: Actor) -> Self {
        Self {
            actor,
            inside: BTreeSet::new(),
            waits: VecDeque::new(),
            held: Vec::new(),
            credit: Vec::new(),
            suspended: Vec::new(),
            next_lock: None,
            held_since: None,
        }
    }
}

/// A lock of the run with the sets `from`, as the run with the sets `to` knows it.
pub fn same_lock(lock: Lock, from: &[i32], to: &[i32]) -> Lock {
    let Lock::SystemV(member) = lock else { return lock };
    let set = from.iter().position(|&it| it == member.set).and_then(|it| to.get(it));
    Lock::SystemV(SetMember { set: set.copied().unwrap_or(-1), ..member })
}

/// Whether a task that stands before its next step is within the edit's reach.
fn applies(
    edit: &Edit,
    actor: Actor,
    site: &Site,
    next_lock: Option<Lock>,
    is_exiting: bool,
) -> bool {
    match edit {
        Edit::Wait(_, span)
        | Edit::Post(_, span)
        | Edit::Defer(_, span)
        | Edit::Suspend(_, span) => span.contains(site),
        Edit::TakeAhead { second: lock, span, .. } | Edit::ReleaseBefore(lock, span) => {
            next_lock == Some(*lock) && span.contains(site)
        }
        Edit::ReleaseAtExit(_) => is_exiting,
        Edit::WaitForChildren { parent, before, .. } => {
            actor.task == parent.task && before.as_ref().map_or(is_exiting, |it| it.contains(site))
        }
        Edit::Drop(..) | Edit::Offset(..) => false,
    }
}

/// Removes the lock once. False if it was not there.
fn remove(locks: &mut Vec<Lock>, lock: Lock) -> bool {
    locks.iter().position(|&it| it == lock).map(|index| locks.remove(index)).is_some()
}
