//! What the runs of a search have shown, so that a proof can be checked against other runs.
//!
//! A *behaviour* is something that a run shows which is the same in all equivalent schedules: a
//! value that a task has read at some place, a call that has failed there, a line that it has
//! printed, or how all the processes have ended. If the search is sound, no run has a new one.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem::discriminant;

use rustc_hash::FxHashSet;

use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::program::{Program, Role};
use crate::checkers::sync::model::record::{Ending, Record};
use crate::checkers::sync::model::trace::{AccessKind, Entry, Event, Note};

/// This many take about 20 MiB.
const MOST_BEHAVIOURS: usize = 1 << 20;
/// A larger value is probably an address or a time, and says nothing of the schedule.
const LARGEST_VALUE: u64 = 1 << 16;
const CLOCK_CALLS: [&str; 4] = ["clock_gettime", "gettimeofday", "time", "times"];

#[derive(Default)]
pub struct Behaviours {
    /// The hash of each behaviour, apart from what was printed.
    steps: FxHashSet<u64>,
    printed: FxHashSet<u64>,
    reads_the_clock: bool,
    has_threads: bool,
}

impl Behaviours {
    pub fn add(&mut self, record: &Record, program: &Program) {
        let room = MOST_BEHAVIOURS.saturating_sub(self.steps.len() + self.printed.len());
        self.steps.extend(steps(record, program).take(room));
        self.printed.extend(printed(record).take(room));
        let mut entries = concurrent_part(record).iter();
        self.reads_the_clock |= entries.any(
            |it| matches!(it.note(), Some(Note::Syscall(name)) if CLOCK_CALLS.contains(&name)),
        );
        self.has_threads |= !record.threads.is_empty();
    }

    /// Whether some run has read a clock after its first `fork` or thread.
    pub fn reads_the_clock(&self) -> bool {
        self.reads_the_clock
    }

    /// Whether the run shows nothing new. A program may print the time, and its threads print into
    /// one buffer, so with those the output is not compared.
    pub fn covers(&self, record: &Record, program: &Program) -> bool {
        steps(record, program).all(|it| self.steps.contains(&it))
            && (self.reads_the_clock
                || self.has_threads
                || printed(record).all(|it| self.printed.contains(&it)))
    }
}

fn concurrent_part(record: &Record) -> &[Entry] {
    record.moves.first().map_or(&[], |it| &record.trace[it.first_entry..])
}

fn steps<'a>(record: &'a Record, program: &'a Program) -> impl Iterator<Item = u64> + 'a {
    // Whether an access to private memory is seen depends on which thread has used its page before.
    let is_private =
        |it: &&Entry| it.access().is_some_and(|it| record.memory(it.at.memory).is_private());
    let entries = concurrent_part(record).iter().filter(move |it| !is_private(it));
    // Which thread's output sets up the buffer, or flushes it, depends on the order of their lines.
    let is_threads_output =
        |it: &&Entry| !record.threads.is_empty() && program[it.actor.site].role == Role::Printing;
    let entries = entries.filter(move |it| !is_threads_output(it));
    entries.filter_map(|it| behaviour(it, program)).chain(outcome(record))
}

/// `None` for the inner working of a lock, which depends on whether its caller was held back.
fn behaviour(entry: &Entry, program: &Program) -> Option<u64> {
    let site = &program[entry.actor.site];
    let who = (entry.actor.task, site.place());
    match &entry.event {
        Event::Note(Note::Handles { signal }) => Some(hash((entry.actor.process, signal))),
        _ if !site.is_own => None,
        Event::Access(access) if !site.is_in_library && access.kind != AccessKind::Primitive => {
            let value = access.value.filter(|it| it.unsigned_abs() < LARGEST_VALUE);
            Some(hash((who, access.at.offset, discriminant(&access.direction), value)))
        }
        Event::Note(Note::Syscall(name))
            if site.kind != AccessKind::Primitive && *name != "futex" =>
        {
            Some(hash((who, name)))
        }
        Event::Fact(fact) => match &**fact {
            Fact::Fails(failure) => Some(hash((who, failure.errno))),
            _ => None,
        },
        _ => None,
    }
}

/// How the run and each of its processes have ended.
fn outcome(record: &Record) -> Option<u64> {
    let ends = record.trace.iter().filter_map(|it| match it.note()? {
        Note::Exits { status } => Some((it.actor.process, status)),
        Note::Dies { signal } => Some((it.actor.process, -signal)),
        _ => None,
    });
    match record.ending {
        Ending::StoppedEarly | Ending::Abandoned => None,
        Ending::Finished => Some(hash(BTreeSet::from_iter(ends))),
        // These end the run wherever the other processes are.
        Ending::Crashed(actor, signal) => Some(hash((actor.task, signal))),
        Ending::Blocked(_) | Ending::Looping(..) => Some(hash(discriminant(&record.ending))),
    }
}

fn printed(record: &Record) -> impl Iterator<Item = u64> {
    concurrent_part(record).iter().filter_map(|entry| {
        let Note::Prints { to_stderr, start, end } = entry.note()? else { return None };
        let stream = if to_stderr { &record.stderr } else { &record.stdout };
        Some(hash((entry.actor.process, stream.start().get(start as usize..end as usize)?)))
    })
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
