//! What the things of a run are called. No name holds a pid or an id, so a report repeats exactly.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::os::tracing::ipc::SystemV;
use crate::sync_check::code::layouts::Layouts;
use crate::sync_check::code::place::Place;
use crate::sync_check::code::site::Site;
use crate::sync_check::code::source::words;
use crate::sync_check::code::stacks::Stacks;
use crate::sync_check::control::leftovers::Object;
use crate::sync_check::control::memory::Backing;
use crate::sync_check::control::record::{Actor, Record, SetMember};
use crate::sync_check::order::trace::{Access, Event, Location, MemoryId, ProcessId};
use crate::text::{escaped, printable};

/// A run, and what is known of its program.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub record: &'a Record,
    pub stacks: &'a Stacks,
    pub layouts: &'a Layouts,
    /// The memories whose fields are known by name.
    pub named: &'a BTreeSet<MemoryId>,
}

/// A struct of the right size may be a coincidence, unless some line names the field that it touches.
pub fn named_memories(record: &Record, stacks: &Stacks, layouts: &Layouts) -> BTreeSet<MemoryId> {
    let (mut named, mut tried) = (BTreeSet::new(), HashSet::new());
    for entry in &record.trace {
        if let Event::Access(Access { at, .. }) = entry.event
            && tried.insert((entry.site, at.memory))
            && let Some(field) = layouts.field(record.memories[at.memory].size, at.offset)
            && stacks[entry.site].mentions(|word| words(&field.path).next() == Some(word))
        {
            named.insert(at.memory);
        }
    }
    named
}

impl<'a> Evidence<'a> {
    pub fn site(self, actor: Actor) -> &'a Site {
        &self.stacks[actor.site]
    }

    pub fn actor(self, entry: usize) -> Actor {
        let entry = &self.record.trace[entry];
        Actor { process: entry.process, site: entry.site }
    }

    /// The library's function that is called there, or else `otherwise`.
    pub fn callee(self, actor: Actor, otherwise: &str) -> String {
        escaped(self.site(actor).callee.as_deref().unwrap_or(otherwise))
    }

    pub fn origin(self, memory: MemoryId) -> &'a Place {
        self.stacks[self.record.memories[memory].mapped_at].place()
    }

    pub fn memory(self, memory: MemoryId) -> String {
        let place = self.origin(memory);
        match &self.record.memories[memory].backing {
            Backing::Anonymous => format!("the shared memory mapped at {place}"),
            Backing::SystemV { key: 0 } => format!("the System V segment attached at {place}"),
            Backing::SystemV { key } => format!("the System V segment with key {key:#x}"),
            Backing::File(path) => printable(path),
        }
    }

    /// As the source has it: `hands[2].size`.
    pub fn field(self, at: Location) -> Option<String> {
        let field = self.layouts.field(self.record.memories[at.memory].size, at.offset);
        field.filter(|_| self.named.contains(&at.memory)).map(|field| escaped(&field.path))
    }

    /// In a word or two.
    pub fn variable(self, at: Location) -> String {
        let named = || match &self.record.memories[at.memory].backing {
            Backing::File(path) => semaphore_name(path),
            _ => None,
        };
        named()
            .or_else(|| Some(format!("`{}`", self.field(at)?)))
            .unwrap_or(format!("offset {}", at.offset))
    }

    /// The same, so that it cannot be mistaken.
    pub fn variable_in_full(self, at: Location) -> String {
        match self.variable(at) {
            name if name.starts_with("offset") => format!("{name} of {}", self.memory(at.memory)),
            name => name,
        }
    }

    pub fn set_member(self, SetMember { set, number }: SetMember) -> String {
        let is_it = |object: &Object| *object == Object::SystemV(SystemV::SemaphoreSet, set);
        match self.record.leftovers.iter().find(|leftover| is_it(&leftover.object)) {
            Some(set) => {
                format!("semaphore {number} of the set made at {}", self.stacks[set.site].place())
            }
            None => format!("semaphore {number} of its set"),
        }
    }
}

/// The name that `sem_open` was given.
pub fn semaphore_name(path: &Path) -> Option<String> {
    Some(format!("/{}", escaped(path.file_name()?.to_str()?.strip_prefix("sem.")?)))
}

/// "process 1", "processes 1, 2 and 3", or for many "processes 1, 2, 3 and 9 more".
pub fn processes(all: &[ProcessId]) -> String {
    const NAMED: usize = 6;
    let mut numbers: Vec<String> = all.iter().take(NAMED).map(|it| it.0.to_string()).collect();
    numbers.extend((all.len() > NAMED).then(|| format!("{} more", all.len() - NAMED)));
    match numbers.split_last() {
        Some((last, others @ [_, ..])) => format!("processes {} and {last}", others.join(", ")),
        _ => format!("process {}", numbers.concat()),
    }
}
