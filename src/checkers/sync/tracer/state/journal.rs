//! What has happened in a run so far.

use std::collections::BTreeSet;

use nix::errno::Errno;

use super::tasks::Tasks;
use super::tasks::task::Task;
use crate::checkers::sync::model::ids::{Actor, ProcessId, SiteId};
use crate::checkers::sync::model::record::{Caveat, Move, Record};
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::{Entry, Event, Note};
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;

#[derive(Clone, Default)]
pub struct Journal {
    moves: Vec<Move>,
    trace: Vec<Entry>,
    facts: usize,
    needs_every_call: bool,
    sees_private_locks: bool,
    caveats: BTreeSet<Caveat>,
    abort_reason: Option<AbortReason>,

    has_unknown_call: bool,
    has_relay: bool,
}

/// What ends a run at once.
#[derive(Clone)]
pub enum AbortReason {
    Crash(Actor, i32),
    Not64Bit,
    /// On shared memory.
    UnknownInstruction(SiteId),
    /// The system has refused us something.
    Refusal(Errno),
    /// The run is to be made again, as when another check is using a key that the program wants.
    Restart,
    /// The check cannot go on.
    Failed(Error),
}

impl Journal {
    pub fn new(level: TraceLevel) -> Self {
        let (sees_private_locks, needs_every_call) =
            (level >= TraceLevel::Close, level >= TraceLevel::EveryCall);
        Self { sees_private_locks, needs_every_call, ..Self::default() }
    }

    pub fn needs_every_call(&self) -> bool {
        self.needs_every_call
    }

    pub fn record(&mut self, actor: Actor, event: Event) {
        self.facts += usize::from(matches!(event, Event::Fact(_)));
        self.trace.push(Entry { actor, event });
    }

    /// Before the choice is taken. `None` for a lone thread, which has no schedule.
    pub fn next_move(&self, choice: Choice, tasks: &Tasks) -> Option<Move> {
        let preempts = match self.moves.last().map(|last| last.choice) {
            Some(last @ Choice::Step(task)) if last != choice => {
                tasks.get(task).is_some_and(Task::is_busy)
            }
            _ => false,
        };
        (tasks.births() > 1).then_some(Move { choice, first_entry: self.next_entry(), preempts })
    }

    pub fn record_move(&mut self, made: Option<Move>) {
        self.moves.extend(made);
    }

    /// Without the facts, since a closer look must not change a run.
    pub fn length(&self) -> usize {
        self.trace.len() - self.facts
    }

    pub fn next_entry(&self) -> usize {
        self.trace.len()
    }

    pub fn since(&self, entry: usize) -> &[Entry] {
        &self.trace[entry..]
    }

    /// The thread that has crashed, or has called `exit`.
    pub fn ender(&self, process: ProcessId) -> Option<Actor> {
        let ends =
            |it: &&Entry| matches!(it.note(), Some(Note::Crashes | Note::Syscall("exit_group")));
        self.trace.iter().rev().filter(ends).map(|it| it.actor).find(|it| it.process == process)
    }

    pub fn sees_private_locks(&self) -> bool {
        self.sees_private_locks
    }

    pub fn lose_sight_of_private_locks(&mut self) {
        self.sees_private_locks = false;
    }

    pub fn add_caveat(&mut self, caveat: Caveat) {
        self.caveats.insert(caveat);
    }

    pub fn has_caveat(&self, caveat: &Caveat) -> bool {
        self.caveats.contains(caveat)
    }

    /// Then processes outside the run may be using its memory at any moment.
    pub fn uses_old_objects(&self) -> bool {
        self.caveats.iter().any(|it| matches!(it, Caveat::OldName(_) | Caveat::OldKey(_)))
    }

    pub fn abort_reason(&self) -> Option<AbortReason> {
        self.abort_reason.clone()
    }

    pub fn abort_run(&mut self, abort_reason: AbortReason) {
        self.abort_reason.get_or_insert(abort_reason);
    }

    pub fn has_unknown_call(&self) -> bool {
        self.has_unknown_call
    }

    pub fn note_unknown_call(&mut self) {
        self.has_unknown_call = true;
    }

    /// The kernel may pass on any call of one process to another, in a signal or a message.
    pub fn has_relay(&self) -> bool {
        self.has_relay
    }

    pub fn note_relay(&mut self) {
        self.has_relay = true;
    }

    /// The run goes on after a crash that `--ignore` leaves out.
    pub fn forgive_crash(&mut self) {
        self.abort_reason.take_if(|it| matches!(it, AbortReason::Crash(..)));
    }

    /// As far as the journal knows it.
    pub fn close(self) -> Record {
        let Self { moves, trace, caveats, sees_private_locks, .. } = self;
        Record { moves, trace, caveats, sees_private_locks, ..Record::default() }
    }
}
