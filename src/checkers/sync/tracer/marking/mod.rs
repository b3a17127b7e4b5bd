//! Marks what a step touches, in a run that is part of a search. Each system call does that for
//! itself, with the methods here.

pub mod conditions;
pub mod gates;

use std::ops::Range;

use super::state::current::Current;
use super::state::footprints::Footprints;
use super::state::footprints::reaping::Reaping;
use super::state::machine::Machine;
use crate::checkers::sync::model::footprint::{
    Footprint, Incompleteness, Object, Part, Touch, Use,
};
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::Direction;

impl Current<'_> {
    /// `None` unless the run is part of a search that takes a loop of waits for one wait.
    pub fn reaping(&mut self) -> Option<&mut Reaping> {
        self.footprints()?.reaping.as_mut()
    }

    pub fn mark(&mut self, object: Object, how: Use) {
        self.footprints().into_iter().for_each(|it| it.add(Touch::new(object, how)));
    }

    pub fn in_kernel(&mut self, part: Part, number: u64) -> Object {
        self.footprints().map_or(Object::Private, |it| it.in_kernel(part, number))
    }

    pub fn mark_in_kernel(&mut self, part: Part, number: u64, how: Use) {
        let object = self.in_kernel(part, number);
        self.mark(object, how);
    }

    /// The trace has only what a wide access is sure to have used, and a search needs all that it may have.
    pub fn mark_bytes(&mut self, bytes: Range<u64>, direction: Direction) {
        let how = if direction == Direction::Read { Use::Read } else { Use::Write };
        if self.footprints().is_some() {
            let shared = Vec::from_iter(bytes.filter_map(|it| self.space().location(it)));
            shared.into_iter().for_each(|at| self.mark(Object::Byte(at), how));
        }
    }

    /// It takes from a semaphore or a pipe, or gives to it. That is a read if the level stays.
    pub fn mark_level(&mut self, object: Object, level: Option<i32>) {
        self.footprints()
            .into_iter()
            .for_each(|it| it.add(Touch { object, how: Use::Write, levels: [level, None] }));
    }

    /// What becomes of the signal shows in the target.
    pub fn mark_signal(&mut self, target: ProcessId, signal: i32) {
        // Those of real time are queued in order.
        let how = if signal >= nix::libc::SIGRTMIN() { Use::Write } else { Use::Add };
        self.mark(Object::Signal(target, signal), how);
        self.mark(Object::Signal(target, 0), Use::Add);
    }

    /// Its process has stopped, gone on or ended.
    pub fn mark_news_for_parent(&mut self) {
        self.mark(Object::Life(self.process()), Use::Add);
        if let Some(parent) = self.parent() {
            self.mark(Object::ChildrenOf(parent), Use::Add);
            self.mark_signal(parent, nix::libc::SIGCHLD);
        }
    }

    /// It uses or closes a descriptor, which the threads of a process have in common.
    pub fn mark_number(&mut self, descriptor: i32, how: Use) {
        if self.has_siblings() {
            self.mark(Object::Descriptor(self.process(), descriptor), how);
        }
    }

    /// Its call may open or close a descriptor.
    pub fn mark_descriptors(&mut self) {
        let process = self.process();
        self.footprints().into_iter().for_each(|it| it.descriptors.note_change(process));
    }

    pub fn doubt(&mut self, doubt: Incompleteness) {
        self.search().into_iter().for_each(|it| it.doubt(doubt));
    }

    /// It has got a second thread, and so the order of what they print is hidden in one buffer.
    pub fn doubt_output(&mut self) {
        self.search()
            .into_iter()
            .filter(|it| it.sees_output())
            .for_each(|it| it.doubt(Incompleteness::UnseenOutput));
    }
}

pub fn begin(machine: &mut Machine, choice: Choice) {
    let Machine { footprints: Some(footprints), tasks, journal, .. } = machine else { return };
    footprints.begin(choice, tasks, journal.next_entry());
    if let Choice::Step(task) = choice {
        gates::begin(&mut machine.as_task(task));
    }
}

/// The step is over, and all has settled.
pub fn end(machine: &mut Machine) -> Footprint {
    let footprints = machine.footprints.as_ref().filter(|_| machine.tasks.births() > 1);
    let Some(entry) = footprints.map(Footprints::first_entry) else { return Footprint::default() };
    gates::end(machine, entry);
    let mut footprints = machine.footprints.take();
    let entries = machine.journal.since(entry);
    let footprint = footprints.as_mut().map(|it| it.end(&machine.tasks, entries, machine.memory()));
    machine.footprints = footprints;
    footprint.unwrap_or_default()
}
