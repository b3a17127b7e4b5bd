//! Gathers the footprint of a step, in a run that is part of a search: the effects that the step has
//! declared, the accesses in its trace, and what has become of the other tasks.

pub mod descriptors;
mod exits;
pub mod holders;
mod mixed;
pub mod reaping;
mod streak;
mod waits;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use nix::libc::SIGKILL;

use self::descriptors::Descriptors;
use self::exits::Exits;
use self::holders::{FREE, Holders};
use self::mixed::MixedUses;
use self::reaping::Reaping;
use self::streak::Streak;
use self::waits::Waits;
use super::memory::WatchedMemory;
use super::serials::{KernelId, Serials};
use super::tasks::task::{State, Task};
use super::tasks::{Interest, Tasks};
use crate::checkers::os::process::{Descriptor, FileKind};
use crate::checkers::sync::model::effect::{Effect, Object, Part, Serial, Use};
use crate::checkers::sync::model::footprint::{Footprint, Incompleteness, Shortcut};
use crate::checkers::sync::model::ids::{Location, ProcessId, TaskId};
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Entry, Note};

/// A longer access counts as one to the whole memory.
const LONGEST_ACCESS: u32 = 256;
/// No lock is larger.
const LOCK_SIZE: u64 = 56;

#[derive(Default)]
pub struct Footprints {
    /// Whether what is printed on stdout conflicts.
    with_output: bool,
    effects: Vec<Effect>,
    before: Before,
    waits: Waits,
    exits: Exits,
    mixed: MixedUses,
    library_users: BTreeMap<ProcessId, TaskId>,
    /// For each process, the signal whose handler has run with data that is not watched.
    unwatched_handlers: BTreeMap<ProcessId, i32>,
    /// The tasks that have a signal to take which they do not ignore.
    signalled: BTreeSet<TaskId>,
    streak: Streak,
    doubts: BTreeSet<Incompleteness>,
    pub holders: Holders,
    pub descriptors: Descriptors,
    pub reaping: Option<Reaping>,
}

/// How things stood when the step began.
#[derive(Default)]
struct Before {
    actor: Option<TaskId>,
    entry: usize,
    fresh: Serial,
    tasks: Vec<(TaskId, ProcessId, State)>,
    /// The tasks whose timeout could have been chosen.
    expiring: Vec<TaskId>,
}

/// How things stand when the step is over.
pub struct AfterStep<'a> {
    pub tasks: &'a Tasks,
    /// The step's entries in the trace.
    pub entries: &'a [Entry],
    pub memory: &'a WatchedMemory,
    pub serials: &'a Serials,
}

impl Footprints {
    pub fn new(with_output: bool, reaps_at_once: bool) -> Self {
        Self { with_output, reaping: reaps_at_once.then(Reaping::default), ..Self::default() }
    }

    pub fn add(&mut self, effect: Effect) {
        if effect.object != Object::Stdout || self.with_output {
            self.effects.push(effect);
        }
    }

    /// The step has left this level in an object that it has used.
    pub fn note_level(&mut self, object: Object, level: Option<i32>) {
        self.effects
            .iter_mut()
            .filter(|it| it.object == object)
            .for_each(|it| it.levels[1] = level);
    }

    /// The task's next step waits for this object, or would.
    pub fn note_awaited(&mut self, task: TaskId, object: Object) {
        self.waits.note_condition(task, object);
    }

    /// The step is the timeout of this task's wait, which takes it out of the queue of waiters.
    pub fn note_timeout(&mut self, task: TaskId) {
        let objects = self.waits.of(task).iter().copied().chain([Object::WaitOf(task)]);
        self.effects.extend(objects.map(|it| match it {
            Object::WaitOf(_) => Use::Write.of(it),
            _ => Use::Read.of(it),
        }));
    }

    pub fn doubt(&mut self, doubt: Incompleteness) {
        self.doubts.insert(doubt);
    }

    /// Such a handler has only interrupted a wait. But one of two could interrupt the other.
    pub fn note_unwatched_handler(&mut self, process: ProcessId, signal: i32) {
        if *self.unwatched_handlers.entry(process).or_insert(signal) != signal {
            self.doubt(Incompleteness::UnwatchedHandler);
        }
    }

    /// The thread uses state of the C library's. False if another of its process has done so.
    pub fn is_sole_user_of_library(&mut self, process: ProcessId, thread: TaskId) -> bool {
        *self.library_users.entry(process).or_insert(thread) == thread
    }

    pub fn has_signal(&self, task: TaskId) -> bool {
        self.signalled.contains(&task)
    }

    pub fn fingerprint(&self, task: TaskId) -> Option<u64> {
        self.streak.fingerprint(task)
    }

    pub fn sees_output(&self) -> bool {
        self.with_output
    }

    pub fn close(mut self) -> BTreeSet<Incompleteness> {
        let reaping = self.reaping.filter(Reaping::is_misjudged).map(|_| Shortcut::Reaping);
        let wrong = self.waits.wake_ups_at_risk().map(Shortcut::holding_back).chain(reaping);
        self.doubts.extend(wrong.map(Incompleteness::WrongShortcut));
        self.doubts
    }

    /// The index in the trace at which the present step has begun.
    pub fn first_entry(&self) -> usize {
        self.before.entry
    }

    pub fn begin(&mut self, choice: Choice, tasks: &Tasks, entry: usize, fresh: Serial) {
        self.before = Before {
            actor: if let Choice::Step(task) = choice { Some(task) } else { None },
            entry,
            fresh,
            tasks: tasks.iter().map(|(id, it)| (id, it.actor().process, it.state())).collect(),
            expiring: tasks.all().filter(|it| it.may_expire()).map(Task::id).collect(),
        };
        self.effects = vec![Use::Add.of(Object::Everything)];
        let victims = match choice {
            Choice::Step(task) => {
                return self.add(Use::Add.of(Object::Running(tasks[task].actor().process)));
            }
            Choice::Kill(victim) => vec![Object::Acting(victim)],
            Choice::Interrupt => {
                tasks.living_processes().into_iter().map(Object::Running).collect()
            }
            Choice::Tick | Choice::TimeOut(_) | Choice::FastForward => {
                return self.waits.note_time_passing(tasks);
            }
            Choice::SpuriousWake(task) => {
                // There is only one in a run, so any two conflict.
                let process = tasks[task].actor().process;
                return self.effects.extend([
                    Use::Add.of(Object::Running(process)),
                    Use::Write.of(Object::SpuriousWake),
                ]);
            }
            Choice::Wake(_) => return,
        };
        self.effects
            .extend(victims.into_iter().chain([Object::Injection]).map(|it| Use::Write.of(it)));
    }

    pub fn end(&mut self, after: &AfterStep<'_>) -> Footprint {
        let before = mem::take(&mut self.before);
        self.add_closings(after);
        self.add_accesses(after);
        self.follow_exits(after.tasks, &before);
        self.refine_uses(after, &before);
        self.add_changes_to_others(after.tasks, &before);
        let process = before.tasks.iter().find(|it| Some(it.0) == before.actor).map(|it| it.1);
        if let Some(process) = process {
            self.reaping.iter_mut().for_each(|it| it.note_step(process, &self.effects));
            let has_printed =
                after.entries.iter().any(|it| matches!(it.note(), Some(Note::Prints { .. })));
            if has_printed || self.effects.iter().any(|it| it.outlasts(process)) {
                self.add(Use::Add.of(Object::Acting(process)));
            }
        }
        if self.waits.is_late_wake_contested(before.actor, &self.effects) {
            self.doubt(Incompleteness::WaitAcrossTimeout);
        }
        self.streak.follow(after.tasks, before.actor, &self.effects);
        Footprint { effects: mem::take(&mut self.effects), fresh: before.fresh }
    }

    fn follow_exits(&mut self, tasks: &Tasks, before: &Before) {
        // A step that ends a process, as `kill` does, sees nothing of that exit yet.
        let awaited = before.actor.map_or(&[][..], |it| self.waits.of(it));
        if self.exits.is_half_seen(&self.effects, awaited) {
            self.doubt(Incompleteness::ExitInParts);
        }
        let processes = BTreeSet::from_iter(before.tasks.iter().map(|it| it.1));
        for process in processes.into_iter().filter(|&it| tasks.status(it).is_some()) {
            let parent = tasks.parent(process);
            let is_heeded =
                parent.is_some_and(|it| tasks.interest_in_children(it) != Interest::None);
            let ends_a_vfork = before.tasks.iter().any(|it| it.2 == State::InVfork(process));
            self.exits.add(process, parent, is_heeded, ends_a_vfork, &self.effects);
        }
    }

    fn add_closings(&mut self, after: &AfterStep<'_>) {
        let Ok(closed) = self.descriptors.refresh(after.tasks) else {
            return self.doubt(Incompleteness::Unreadable);
        };
        for Descriptor { device, inode, kind, reads, writes, .. } in closed {
            let file = after.serials.of(KernelId::File { device, inode });
            self.add(Use::Add.of(Object::Kernel(Part::Closing { of_writer: writes }, file)));
            if kind == FileKind::Socket {
                self.add(Use::Write.of(Object::Sockets));
            } else if kind == FileKind::Pipe && reads && !self.descriptors.has_reader(inode) {
                self.add(Use::Write.of(Object::Kernel(Part::Contents, file)));
            }
        }
    }

    fn add_accesses(&mut self, after: &AfterStep<'_>) {
        let lock_of = |it: &Effect| if let Object::Byte(at) = it.object { Some(at) } else { None };
        let locks = Vec::from_iter(self.effects.iter().filter_map(lock_of));
        for (actor, access) in after.entries.iter().filter_map(|it| Some((it.actor, it.access()?)))
        {
            let owner = after.memory.is_private(access.at.memory).then_some(actor.process);
            if owner.is_some() && self.mixed.add(actor.task, access) {
                self.doubt(Incompleteness::UnwatchedMemory);
            }
            let whole = after.serials.of(after.memory.kernel_id(access.at.memory));
            self.add_access(access, Object::Kernel(Part::Contents, whole), &locks, owner);
        }
    }

    /// `locks` are those that the step has declared an effect on. Private memory has an `owner`, and
    /// goes by its addresses, since another run may number the memories in another order.
    fn add_access(
        &mut self,
        access: Access,
        whole: Object,
        locks: &[Location],
        owner: Option<ProcessId>,
    ) {
        let how = if access.changes { Use::Write } else { Use::Read };
        self.add_use(access, how, whole, locks, owner);
        // To store the value that is there changes nothing, but it can still be a data race.
        if !access.changes
            && access.direction != Direction::Read
            && access.kind == AccessKind::Plain
        {
            self.add_use(access, Use::Add, whole, locks, owner);
        }
    }

    fn add_use(
        &mut self,
        access: Access,
        how: Use,
        whole: Object,
        locks: &[Location],
        owner: Option<ProcessId>,
    ) {
        if access.size > LONGEST_ACCESS {
            return self.add(how.of(whole));
        }
        let is_in = |lock: &Location| {
            lock.memory == access.at.memory
                && access.at.offset.wrapping_sub(lock.offset) < LOCK_SIZE
        };
        let is_inner = access.kind == AccessKind::Primitive && locks.iter().any(is_in);
        let bytes = access.bytes().map(|offset| Location { offset, ..access.at });
        let bytes = bytes.filter(|at| !(is_inner && locks.contains(at)));
        let bytes =
            bytes.map(|at| owner.map_or(Object::Byte(at), |it| Object::Word(it, at.offset)));
        let effects = bytes.map(|it| if is_inner { Use::Within.of(it) } else { how.of(it) });
        for effect in effects.chain([Use::Within.of(whole)]) {
            if effect.how != Use::Within || !self.effects.contains(&effect) {
                self.effects.push(effect);
            }
        }
    }

    fn refine_uses(&mut self, after: &AfterStep<'_>, before: &Before) {
        let has_blocked = after.entries.iter().any(|it| it.note() == Some(Note::Blocks));
        // A long call on a lock takes several steps, and its level moves only in the last.
        let moves_a_lock = |it: &Entry| {
            it.lock_event().is_some()
                || it.access().is_some_and(|it| it.changes && it.kind == AccessKind::Primitive)
        };
        let has_acted = has_blocked || after.entries.iter().any(moves_a_lock);
        let refined = |&it: &Effect| Effect { how: self.finer_use(it, has_acted, before), ..it };
        self.effects = self.effects.iter().map(refined).collect();
        if let Some(actor) = before.actor {
            let is_awaited = |it: &&Effect| {
                has_blocked
                    && !matches!(it.how, Use::Add | Use::Within)
                    && it.object != Object::Clock
            };
            self.waits.note_step(
                actor,
                self.effects.iter().filter(is_awaited).map(|it| it.object).collect(),
            );
        }
    }

    /// A call on a lock is declared as a write, and its levels may show that it was less.
    fn finer_use(&self, effect: Effect, has_acted: bool, before: &Before) -> Use {
        let Effect { object, how, levels, .. } = effect;
        let ([Some(from), Some(to)], Use::Write) = (levels, how) else { return how };
        let awaits = |task: TaskId| self.waits.of(task).contains(&object);
        let is_semaphore = from <= FREE / 2 && !matches!(object, Object::Kernel(Part::Contents, _));
        let is_slept_on =
            before.tasks.iter().any(|it| !matches!(it.2, State::Ready(_)) && awaits(it.0));
        let is_only_use = self.effects.iter().filter(|it| it.object == object).count() == 1;
        match to - from {
            0 if !has_acted && is_only_use => Use::Read,
            _ if !is_semaphore || is_slept_on || !is_only_use => how,
            1 => Use::Give,
            -1 if before.actor.is_some_and(awaits) => Use::Take,
            _ => how,
        }
    }

    /// A task that is woken, signalled or killed does not do what it was about to.
    fn add_changes_to_others(&mut self, tasks: &Tasks, before: &Before) {
        for &(id, process, state) in &before.tasks {
            let now = tasks.get(id);
            let has_moved = now.is_none_or(|it| it.state() != state);
            let may_have_signal =
                |task: &&Task| task.is_signalled() || (has_moved && state == State::InKernel);
            let is_newly_signalled =
                match now.filter(may_have_signal).is_some_and(has_heeded_signal) {
                    true => self.signalled.insert(id),
                    false => {
                        self.signalled.remove(&id);
                        false
                    }
                };
            if before.actor == Some(id) {
                continue;
            }
            if is_newly_signalled || now.is_none() {
                let is_killed = self.effects.iter().any(|it| {
                    it.object == Object::Signal(process, SIGKILL)
                        || *it == Use::Write.of(Object::Acting(process))
                });
                // Its death has declared more, as any end of a program does.
                self.effects
                    .retain(|it| !is_killed || *it != Use::Write.of(Object::Running(process)));
                let life =
                    if is_killed { Object::Acting(process) } else { Object::Running(process) };
                self.effects.extend(self.waits.of(id).iter().map(|&it| Use::Read.of(it)));
                self.add(Use::Write.of(life));
                self.waits.note_interruption(id, tasks.births());
            } else if has_moved {
                self.effects.extend(
                    [Object::Running(process), Object::Acting(process)].map(|it| Use::Add.of(it)),
                );
            }
            if has_moved && before.expiring.contains(&id) {
                self.add(Use::Write.of(Object::WaitOf(id)));
            }
        }
    }
}

/// In doubt it has one, which costs runs and leaves no schedule out.
fn has_heeded_signal(task: &Task) -> bool {
    let tracee = task.thread().tracee();
    tracee.deliverable_signals().and_then(|it| tracee.heeds_any(it)).unwrap_or(true)
}
