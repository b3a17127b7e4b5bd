//! The trace, into which it writes under the task's name.

use std::ops::Range;

use super::Current;
use super::memory::UsesWatchedMemory;
use crate::checkers::sync::model::fact::{Fact, LockEvent, LockVerb};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note};
use crate::checkers::sync::tracer::state::journal::Journal;

pub trait UsesTrace {
    fn journal(&self) -> &Journal;

    fn journal_mut(&mut self) -> &mut Journal;

    fn record(&mut self, event: Event);

    fn note(&mut self, note: Note);

    fn tell(&mut self, fact: Fact);

    fn tell_of_lock(&mut self, lock: Lock, verb: LockVerb, value: Option<i32>);

    /// Records an access to those of the addresses that are shared.
    fn touch(&mut self, bytes: Range<u64>, direction: Direction, kind: AccessKind, continues: bool);

    /// Records what the kernel does with a buffer of the task's.
    fn touch_for_kernel(&mut self, address: u64, length: u64, direction: Direction);

    /// Records an access to these bytes if they are private and the trace is to show it.
    fn touch_private(
        &mut self,
        bytes: Range<u64>,
        direction: Direction,
        kind: AccessKind,
        continues: bool,
    );
}

impl UsesTrace for Current<'_> {
    fn journal(&self) -> &Journal {
        &self.machine.journal
    }

    fn journal_mut(&mut self) -> &mut Journal {
        &mut self.machine.journal
    }

    fn record(&mut self, event: Event) {
        self.machine.journal.record(self.task().actor(), event);
    }

    fn note(&mut self, note: Note) {
        self.record(Event::Note(note));
    }

    fn tell(&mut self, fact: Fact) {
        self.record(Event::Fact(Box::new(fact)));
    }

    fn tell_of_lock(&mut self, lock: Lock, verb: LockVerb, value: Option<i32>) {
        self.tell(Fact::Lock(LockEvent { lock, verb, value }));
    }

    fn touch(
        &mut self,
        bytes: Range<u64>,
        direction: Direction,
        kind: AccessKind,
        continues: bool,
    ) {
        for part in Vec::from_iter(self.space().parts(bytes)) {
            let size = u32::try_from(part.length()).unwrap_or(u32::MAX);
            self.record(Event::Access(Access {
                at: part.start,
                size,
                direction,
                kind,
                continues,
                changes: direction != Direction::Read,
                value: None,
            }));
        }
    }

    fn touch_for_kernel(&mut self, address: u64, length: u64, direction: Direction) {
        let bytes = address..address.saturating_add(length);
        self.touch(bytes.clone(), direction, AccessKind::Plain, false);
        self.touch_private(bytes, direction, AccessKind::Plain, true);
    }

    fn touch_private(
        &mut self,
        bytes: Range<u64>,
        direction: Direction,
        kind: AccessKind,
        continues: bool,
    ) {
        if !bytes.is_empty()
            && self.records_private(bytes.start, direction)
            && let Some(at) = self.location(bytes.start)
        {
            let size = u32::try_from(bytes.end - bytes.start).unwrap_or(u32::MAX);
            let (changes, value) = (direction != Direction::Read, None);
            self.record(Event::Access(Access {
                at,
                size,
                direction,
                kind,
                continues,
                changes,
                value,
            }));
        }
    }
}
