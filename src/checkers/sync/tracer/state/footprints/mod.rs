//! Gathers what a step touches, in a run that is part of a search: what it has marked itself, what
//! its trace shows, and what has become of the other tasks.

pub mod descriptors;
pub mod holders;
pub mod reaping;
mod streak;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use nix::libc::SIGKILL;
use rustc_hash::FxHashMap;

use self::descriptors::Descriptors;
use self::holders::{FREE, Holders};
use self::reaping::Reaping;
use self::streak::Streak;
use super::memory::WatchedMemory;
use super::tasks::Tasks;
use super::tasks::loops::Position;
use super::tasks::task::State;
use crate::checkers::os::process::{Descriptor, FileKind};
use crate::checkers::sync::model::footprint::{
    Footprint, Incompleteness, Object, Part, Serial, Shortcut, Touch, Use,
};
use crate::checkers::sync::model::ids::{Location, ProcessId, TaskId};
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::{Access, AccessKind, Entry, Note};

/// A longer access counts as one to the whole memory.
const LONGEST_ACCESS: u32 = 256;
/// No lock is larger.
const LOCK_SIZE: u64 = 56;

#[derive(Default)]
pub struct Footprints {
    /// Whether what is printed on stdout conflicts.
    with_output: bool,
    holds_back: bool,
    touches: Vec<Touch>,
    serials: FxHashMap<u64, Serial>,
    before: Before,
    /// What each task waits for, or would.
    awaited: BTreeMap<TaskId, Vec<Object>>,
    disturbed: BTreeSet<TaskId>,
    /// Its latest step has only thrown an ignored signal away, and what it was about to do is still to come.
    false_start: Option<TaskId>,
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
    /// Where the actor stood, if it had a signal.
    signalled_at: Option<(State, Position)>,
    entry: usize,
    fresh: Serial,
    tasks: Vec<(TaskId, ProcessId, State)>,
}

impl Footprints {
    pub fn new(with_output: bool, reaps_at_once: bool, holds_back: bool) -> Self {
        Self {
            with_output,
            holds_back,
            reaping: reaps_at_once.then(Reaping::default),
            ..Self::default()
        }
    }

    pub fn add(&mut self, touch: Touch) {
        if touch.object != Object::Stdout || self.with_output {
            self.touches.push(touch);
        }
    }

    /// `number` is an inode, an id or a hash, which differs from run to run.
    pub fn in_kernel(&mut self, part: Part, number: u64) -> Object {
        let fresh = Serial(self.serials.len() as u32);
        Object::Kernel(part, *self.serials.entry(number).or_insert(fresh))
    }

    pub fn has(&self, object: Object) -> bool {
        self.touches.iter().any(|it| it.object == object)
    }

    /// What the step has made of the level of something that it has touched.
    pub fn note_level(&mut self, object: Object, level: Option<i32>) {
        self.touches
            .iter_mut()
            .filter(|it| it.object == object)
            .for_each(|it| it.levels[1] = level);
    }

    pub fn note_awaited(&mut self, task: TaskId, object: Object) {
        self.awaited.insert(task, vec![object]);
    }

    pub fn doubt(&mut self, doubt: Incompleteness) {
        self.doubts.insert(doubt);
    }

    pub fn is_disturbed(&self, task: TaskId) -> bool {
        self.disturbed.contains(&task)
    }

    pub fn has_false_start(&self, task: TaskId) -> bool {
        self.false_start == Some(task)
    }

    pub fn fingerprint(&self, task: TaskId) -> Option<u64> {
        self.streak.fingerprint(task)
    }

    pub fn holds_back(&self) -> bool {
        self.holds_back
    }

    /// A call has failed that in another order would have been held back.
    pub fn note_refused_wait(&mut self) {
        self.doubts
            .extend(self.holds_back.then_some(Incompleteness::WrongShortcut(Shortcut::Holding)));
    }

    pub fn sees_output(&self) -> bool {
        self.with_output
    }

    pub fn close(mut self) -> BTreeSet<Incompleteness> {
        self.doubts.extend(
            self.reaping
                .filter(Reaping::is_misjudged)
                .map(|_| Incompleteness::WrongShortcut(Shortcut::Reaping)),
        );
        self.doubts
    }

    /// Of the step that is being taken.
    pub fn first_entry(&self) -> usize {
        self.before.entry
    }

    pub fn begin(&mut self, choice: Choice, tasks: &Tasks, entry: usize) {
        let actor = if let Choice::Step(task) = choice { Some(task) } else { None };
        let states = tasks.iter().map(|(id, it)| (id, it.actor().process, it.state())).collect();
        let fresh = Serial(self.serials.len() as u32);
        let signalled = actor
            .map(|it| &tasks[it])
            .filter(|it| it.is_signalled() && it.thread().tracee().has_signal() == Ok(true));
        let signalled_at = signalled.map(|it| (it.state(), it.look()));
        self.before = Before { actor, signalled_at, entry, fresh, tasks: states };
        self.touches = vec![Touch::new(Object::Everything, Use::Add)];
        let objects = match choice {
            Choice::Step(task) => {
                return self
                    .add(Touch::new(Object::Running(tasks[task].actor().process), Use::Add));
            }
            Choice::Kill(victim) => vec![Object::Acting(victim)],
            Choice::Interrupt => {
                tasks.living_processes().into_iter().map(Object::Running).collect()
            }
            _ => return,
        };
        // There is only one injection, so any two conflict.
        self.touches.extend(
            objects.into_iter().chain([Object::Clock]).map(|it| Touch::new(it, Use::Write)),
        );
    }

    /// `entries` are those of the step.
    pub fn end(&mut self, tasks: &Tasks, entries: &[Entry], memory: &WatchedMemory) -> Footprint {
        let before = mem::take(&mut self.before);
        self.note_closings(tasks);
        self.read_trace(entries, memory, &before);
        self.look_at_others(tasks, &before);
        let process = before.tasks.iter().find(|it| Some(it.0) == before.actor).map(|it| it.1);
        if let Some((reaping, process)) = self.reaping.as_mut().zip(process) {
            reaping.note_step(process, &self.touches);
        }
        if let Some(process) = process
            && (entries.iter().any(|it| matches!(it.note(), Some(Note::Prints { .. })))
                || self.touches.iter().any(|it| it.outlasts(process)))
        {
            self.add(Touch::new(Object::Acting(process), Use::Add));
        }
        let stands_at = before.actor.and_then(|it| tasks.get(it)).map(|it| (it.state(), it.look()));
        let is_in_place =
            entries.is_empty() && stands_at.is_some() && stands_at == before.signalled_at;
        self.false_start = before.actor.filter(|_| is_in_place);
        self.streak.follow(tasks, before.actor, &self.touches);
        Footprint { touches: mem::take(&mut self.touches), fresh: before.fresh }
    }

    fn note_closings(&mut self, tasks: &Tasks) {
        for Descriptor { inode, kind, reads, writes, .. } in self.descriptors.refresh(tasks) {
            let was_last_reader =
                kind == FileKind::Pipe && reads && !self.descriptors.has_reader(inode);
            let closing = self.in_kernel(Part::Closing { of_writer: writes }, inode);
            let contents = self.in_kernel(Part::Contents, inode);
            let touches = [
                Some((closing, Use::Add)),
                (kind != FileKind::Other).then_some((Object::Streams, Use::Add)),
                (kind == FileKind::Socket).then_some((Object::Sockets, Use::Write)),
                was_last_reader.then_some((contents, Use::Write)),
            ];
            touches
                .into_iter()
                .flatten()
                .for_each(|(object, how)| self.add(Touch::new(object, how)));
        }
    }

    fn read_trace(&mut self, entries: &[Entry], memory: &WatchedMemory, before: &Before) {
        let locks = Vec::from_iter(
            self.touches
                .iter()
                .filter_map(|it| if let Object::Byte(at) = it.object { Some(at) } else { None }),
        );
        for access in entries.iter().filter_map(|it| it.access()) {
            let is_in = |lock: &Location| {
                lock.memory == access.at.memory
                    && access.at.offset.wrapping_sub(lock.offset) < LOCK_SIZE
            };
            self.add_access(access, memory.inode(access.at.memory), locks.iter().any(is_in));
        }
        let has_blocked = entries.iter().any(|it| it.note() == Some(Note::Blocks));
        // A long call on a lock takes several steps, and its level moves only in the last.
        let changes = |it: &Entry| {
            it.access().is_some_and(|it| it.changes && it.kind == AccessKind::Primitive)
        };
        let has_acted =
            has_blocked || entries.iter().any(|it| it.lock_event().is_some() || changes(it));
        let refined = self
            .touches
            .iter()
            .map(|&it| Touch { how: self.finer_use(it, has_acted, before), ..it });
        self.touches = refined.collect();
        if let Some(actor) = before.actor {
            let objects = self
                .touches
                .iter()
                .filter(|it| has_blocked && it.how != Use::Add)
                .map(|it| it.object);
            self.awaited.insert(actor, objects.collect());
        }
    }

    /// A call on a lock is marked as a write, and its levels may show that it was less.
    fn finer_use(
        &self,
        Touch { object, how, levels }: Touch,
        has_acted: bool,
        before: &Before,
    ) -> Use {
        let ([Some(from), Some(to)], Use::Write) = (levels, how) else { return how };
        let awaits = |task: TaskId| self.awaited.get(&task).is_some_and(|it| it.contains(&object));
        let is_read_write_lock = from > FREE / 2;
        let is_slept_on =
            before.tasks.iter().any(|it| !matches!(it.2, State::Ready(_)) && awaits(it.0));
        let is_all = self.touches.iter().filter(|it| it.object == object).count() == 1;
        match to - from {
            0 if !has_acted => Use::Read,
            _ if is_read_write_lock || is_slept_on || !is_all => how,
            1 => Use::Give,
            -1 if before.actor.is_some_and(awaits) => Use::Take,
            _ => how,
        }
    }

    fn add_access(&mut self, access: Access, inode: u64, is_in_known_lock: bool) {
        let (whole, how) = (
            self.in_kernel(Part::Contents, inode),
            if access.changes { Use::Write } else { Use::Read },
        );
        if access.size > LONGEST_ACCESS {
            return self.add(Touch::new(whole, how));
        }
        // The levels say that it changes nothing of the whole.
        let part = Touch { object: whole, how: Use::Add, levels: [Some(0); 2] };
        self.touches.extend(Some(part).filter(|it| !self.touches.contains(it)));
        if !(is_in_known_lock && access.kind == AccessKind::Primitive) {
            self.touches.extend(
                access
                    .bytes()
                    .map(|offset| Touch::new(Object::Byte(Location { offset, ..access.at }), how)),
            );
        }
    }

    /// A task that is killed or signalled does not do what it was about to.
    fn look_at_others(&mut self, tasks: &Tasks, before: &Before) {
        for &(id, process, state) in &before.tasks {
            let now = tasks.get(id);
            let has_moved = now.is_none_or(|it| it.state() != state);
            let is_disturbed = now.is_some_and(|task| {
                let tracee = task.thread().tracee();
                let pending = || {
                    Some(tracee.pending_signals().ok()?.0 & !tracee.blocked_signals().ok()?.0)
                        .filter(|&it| it != 0)
                };
                (task.is_signalled() || (has_moved && state == State::InKernel))
                    && pending().is_some_and(|it| it & !tracee.dispositions().ignored.0 != 0)
            });
            let is_news = if is_disturbed {
                self.disturbed.insert(id)
            } else {
                self.disturbed.remove(&id) && now.is_none()
            };
            if before.actor == Some(id) {
                continue;
            } else if is_news || now.is_none() {
                let is_killed =
                    self.touches.contains(&Touch::new(Object::Acting(process), Use::Write))
                        || self.has(Object::Signal(process, SIGKILL));
                let life =
                    if is_killed { Object::Acting(process) } else { Object::Running(process) };
                let awaited = self.awaited.get(&id).into_iter().flatten().copied();
                self.touches.extend(awaited.chain([life]).map(|it| Touch::new(it, Use::Write)));
            } else if has_moved {
                self.touches.extend(
                    [Object::Running(process), Object::Acting(process)]
                        .map(|it| Touch::new(it, Use::Add)),
                );
            }
        }
    }
}
