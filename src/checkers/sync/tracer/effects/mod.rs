//! Takes the effects that a step declares into the trace and into its footprint.
//!
//! A system call declares its own, in its family's `effects`. `locks` and `conditions` declare those
//! of calls on the C library's locks, and an access to watched memory declares itself in the trace.

pub mod conditions;
pub mod declare;
pub mod locks;

use std::ops::Range;

use nix::libc::SIGCHLD;

use super::state::current::Current;
use super::state::footprints::AfterStep;
use super::state::machine::Machine;
use super::state::tasks::Interest;
use crate::checkers::sync::model::effect::Use::{Add, Read, Write};
use crate::checkers::sync::model::effect::{Effect, Object};
use crate::checkers::sync::model::footprint::Footprint;
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::Direction;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;

/// The trace has only what a wide access is sure to have used, and a search needs all that it may
/// have used. It has probably used those before `likely_end`.
pub fn of_wide_access(
    task: &Current<'_>,
    bytes: Range<u64>,
    direction: Direction,
    likely_end: u64,
) -> Vec<Effect> {
    let how = if direction == Direction::Read { Read } else { Write };
    let object = |address: u64| match task.space().location(address) {
        Some(at) => Some(Object::Byte(at)),
        None => {
            task.space().private().segment(address).map(|_| Object::Word(task.process(), address))
        }
    };
    let effect = |address: u64| {
        Some(Effect { is_uncertain: address < likely_end, ..how.of(object(address)?) })
    };
    bytes.filter_map(effect).collect()
}

/// The task's process has stopped, gone on or ended, and its parent gets SIGCHLD.
pub fn of_state_change(task: &Current<'_>) -> Vec<Effect> {
    let mut effects = vec![Add.of(Object::Life(task.process()))];
    let Some(parent) = task.parent() else { return effects };
    let interest = task.tasks().interest_in_children(parent);
    let sent = if interest == Interest::WhoSentIt { Write } else { Add }
        .of(Object::Signal(parent, SIGCHLD));
    effects.extend([
        Add.of(Object::ChildrenOf(parent)),
        sent.without_acquire(),
        Add.of(Object::Signals(parent)),
    ]);
    // The signal makes a difference only to a parent that still lives.
    let lives = Read.of(Object::Life(parent)).unsynchronised();
    effects.extend((interest != Interest::None).then_some(lives));
    effects
}

pub fn begin(machine: &mut Machine, choice: Choice) {
    let Machine { footprints: Some(footprints), tasks, journal, serials, .. } = machine else {
        return;
    };
    footprints.begin(choice, tasks, journal.next_entry(), serials.fresh());
}

/// The step is over, and all has settled.
pub fn end(machine: &mut Machine) -> Footprint {
    let footprints = machine.footprints.as_ref().filter(|_| machine.tasks.births() > 1);
    let Some(entry) = footprints.map(|it| it.first_entry()) else { return Footprint::default() };
    locks::end(machine, entry);
    let mut footprints = machine.footprints.take();
    let after = AfterStep {
        tasks: &machine.tasks,
        entries: machine.journal.since(entry),
        memory: machine.memory(),
        serials: &machine.serials,
    };
    let footprint = footprints.as_mut().map(|it| it.end(&after));
    machine.footprints = footprints;
    footprint.unwrap_or_default()
}
