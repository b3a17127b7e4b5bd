//! A run, together with what is known of its program.

use std::collections::BTreeSet;
use std::iter::successors;

use super::fact::{Fact, Failure};
use super::ids::{Actor, Location, MemoryId, ProcessId, TaskId};
use super::layouts::{Field, Pointer};
use super::place::Place;
use super::program::{Program, Site};
use super::record::Record;
use super::resource::Resource;
use super::schedule::Schedule;
use super::trace::{Access, AccessKind, Direction, Event, Note};

/// The part of the evidence that belongs to one run.
#[derive(Clone)]
pub struct Run {
    pub record: Record,
    pub named: BTreeSet<MemoryId>,
}

#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub record: &'a Record,
    pub program: &'a Program,
    /// The memories whose fields are known by name.
    pub named: &'a BTreeSet<MemoryId>,
}

impl<'a> Evidence<'a> {
    pub fn site(self, actor: Actor) -> &'a Site {
        &self.program[actor.site]
    }

    pub fn actor(self, entry: usize) -> Actor {
        self.record.trace[entry].actor
    }

    /// `entry` is one side of a race.
    pub fn access(self, entry: usize) -> Access {
        let Event::Access(access) = self.record.trace[entry].event else {
            unreachable!("only accesses race")
        };
        access
    }

    pub fn origin(self, memory: MemoryId) -> &'a Place {
        self.program[self.record.memory(memory).mapped_at].place()
    }

    /// As the source has it: `hands[2].size`.
    pub fn field(self, at: Location) -> Option<Field> {
        if self.record.memory(at.memory).is_private() {
            return self.record.names.field(at);
        }
        let field = self.program.layouts.field(self.record.memory(at.memory).size, at.offset);
        field.filter(|_| self.named.contains(&at.memory))
    }

    /// The same, or failing that by a pointer to it: `*tickets`.
    pub fn declaration(self, at: Location) -> Option<Field> {
        self.field(at).or_else(|| Pointer::field(&self.record.names.pointers, at))
    }

    /// Each with its entry.
    pub fn facts(self) -> impl DoubleEndedIterator<Item = (usize, Actor, &'a Fact)> {
        self.record
            .trace
            .iter()
            .enumerate()
            .filter_map(|(entry, it)| Some((entry, it.actor, it.fact()?)))
    }

    /// Each with its entry.
    pub fn accesses(self) -> impl DoubleEndedIterator<Item = (usize, Access)> {
        self.record.trace.iter().enumerate().filter_map(|(entry, it)| Some((entry, it.access()?)))
    }

    pub fn failure(self, entry: usize) -> Option<&'a Failure> {
        if let Fact::Fails(failure) = self.record.trace[entry].fact()? {
            Some(failure)
        } else {
            None
        }
    }

    /// The name under which the program has made the call that fails at `entry`.
    pub fn failed_call(self, entry: usize) -> &'a str {
        let callee = self.site(self.actor(entry)).callee.as_deref();
        callee.or(self.failure(entry).map(|it| it.call)).unwrap_or_default()
    }

    /// The ids of the System V semaphore sets, in the order in which the run first opens them.
    pub fn semaphore_sets(self) -> Vec<i32> {
        let mut sets = Vec::new();
        for (_, _, fact) in self.facts() {
            if let Fact::Opens { object: Resource::SemaphoreSet(set), .. } = *fact
                && !sets.contains(&set)
            {
                sets.push(set);
            }
        }
        sets
    }

    /// The choices up to the one that has made this entry.
    pub fn schedule_until(self, entry: usize) -> Schedule {
        self.record.moves[..self.record.moves_until(entry)].iter().map(|it| it.choice).collect()
    }

    /// The entry at which its parent starts it.
    pub fn birth(self, process: ProcessId) -> Option<usize> {
        self.record.trace.iter().position(|it| it.note() == Some(Note::Starts(process)))
    }

    /// The process, its parent, and so on.
    pub fn lineage(self, process: ProcessId) -> impl Iterator<Item = ProcessId> {
        successors(Some(process), move |&child| Some(self.actor(self.birth(child)?).process))
    }

    pub fn end_of(self, process: ProcessId) -> Option<usize> {
        let is_end =
            |note: Option<Note>| matches!(note, Some(Note::Exits { .. } | Note::Dies { .. }));
        self.record.trace.iter().rposition(|it| it.actor.process == process && is_end(it.note()))
    }

    /// Whether the entry is by the process itself, or by an ancestor before the fork that parts them.
    pub fn inherits(self, process: ProcessId, entry: usize) -> bool {
        let mut born_by_then = self.lineage(process).filter(|&it| self.birth(it) < Some(entry));
        born_by_then.next() == Some(self.actor(entry).process)
    }

    /// The entry at which another process has sent the signal of this death.
    pub fn killer(self, death: usize) -> Option<usize> {
        let Note::Dies { signal } = self.record.trace[death].note()? else { return None };
        let target = self.actor(death).process;
        let sending =
            self.facts().rfind(|it| it.0 < death && *it.2 == Fact::Sends { signal, target });
        sending.filter(|it| it.1.process != target).map(|it| it.0)
    }

    /// The entry at which a task has begun the wait that it is still in.
    pub fn wait_of(self, task: TaskId) -> Option<usize> {
        let trace = &self.record.trace;
        let last = trace.iter().rposition(|it| it.actor.task == task && it.note().is_some())?;
        let on_lock = trace.get(last + 1).is_some_and(|it| it.lock_event().is_some());
        (trace[last].note() == Some(Note::Blocks)).then_some(last + usize::from(on_lock))
    }

    /// The end of the actor's process, or else the wait that the actor is still in.
    pub fn end_or_wait_of(self, actor: Actor) -> Option<usize> {
        self.end_of(actor.process).or_else(|| self.wait_of(actor.task))
    }

    /// The entry at which the signal handler began, if `entry` is in one.
    pub fn handler_of(self, entry: usize) -> Option<usize> {
        let (actor, trace, mut depth) = (self.actor(entry), &self.record.trace, 0);
        // A handler that is left by `siglongjmp` never returns.
        if self.site(actor).places.iter().any(|it| it.bare_function() == Some("main")) {
            return None;
        }
        (0..entry).rev().filter(|&it| trace[it].actor.task == actor.task).find(|&it| {
            depth += i32::from(trace[it].fact() == Some(&Fact::LeavesHandler));
            depth -= i32::from(matches!(trace[it].note(), Some(Note::Handles { .. })));
            depth < 0
        })
    }

    /// The earlier writes to the first byte of an access, the latest first.
    pub fn writes_before(self, entry: usize) -> impl Iterator<Item = usize> {
        let at = self.access(entry).at;
        (0..entry).rev().filter(move |&it| {
            self.record.trace[it].access().is_some_and(|it| {
                it.direction != Direction::Read
                    && it.at.memory == at.memory
                    && it.bytes().contains(&at.offset)
            })
        })
    }

    /// The write whose value a read has got.
    pub fn source_of(self, read: usize) -> Option<usize> {
        self.writes_before(read).next()
    }

    /// Its last line on stderr.
    pub fn last_words(self, process: ProcessId) -> Option<String> {
        let its_own = self.record.trace.iter().filter(|it| it.actor.process == process);
        let pieces = its_own.filter_map(|it| match it.note()? {
            Note::Prints { to_stderr: true, start, end } => {
                self.record.stderr.start().get(start as usize..end as usize)
            }
            _ => None,
        });
        let text = Vec::from_iter(pieces).concat();
        String::from_utf8_lossy(&text).trim_end().lines().last().map(str::to_owned)
    }

    pub fn steps_after(self, entry: usize, task: TaskId) -> impl Iterator<Item = usize> {
        (entry + 1..self.record.trace.len())
            .filter(move |&it| self.actor(it).task == task && self.is_step(it))
    }

    pub fn is_sleep(self, entry: usize) -> bool {
        self.site(self.actor(entry)).callee.as_deref().is_some_and(|it| it.contains("sleep"))
    }

    /// False for an entry that is only the inner working of another.
    pub fn is_step(self, entry: usize) -> bool {
        let site = self.site(self.actor(entry));
        match self.record.trace[entry].event {
            Event::Access(Access {
                kind: AccessKind::Primitive | AccessKind::Setup,
                continues,
                ..
            }) => !continues,
            Event::Release(_)
            | Event::Acquire(_)
            | Event::Fact(_)
            | Event::Note(Note::Prints { .. } | Note::Crashes) => false,
            Event::Note(Note::Syscall(name)) => {
                site.is_own && (name, site.kind) != ("futex", AccessKind::Primitive)
            }
            Event::Access(_) | Event::Note(_) => true,
        }
    }

    /// The steps before the entry `end`, the latest first: of one process, or with `None` of any.
    pub fn steps_before(
        self,
        end: usize,
        process: Option<ProcessId>,
    ) -> impl Iterator<Item = usize> {
        let is_its = move |entry: usize| process.is_none_or(|it| it == self.actor(entry).process);
        (0..end).rev().filter(move |&entry| is_its(entry) && self.is_step(entry))
    }
}
