//! Shared memory that is not what its users take it for.

use std::collections::{BTreeMap, BTreeSet};

use crate::checkers::sync::model::clue::Clue;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, MemoryId, ProcessId};
use crate::checkers::sync::model::record::Backing;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::trace::{AccessKind, Direction};

/// How far a memory reaches, and the entry that has said so.
type Size = (u64, usize);

pub fn find(evidence: Evidence<'_>) -> Vec<Clue> {
    let (mut clues, mut first_mappings) = (Vec::new(), BTreeMap::new());
    let fault = evidence.facts().rev().find_map(|(entry, actor, fact)| match *fact {
        Fact::Faults(address) => Some((entry, actor.process, address)),
        _ => None,
    });
    for (entry, actor, fact) in evidence.facts() {
        clues.extend(match *fact {
            Fact::Maps { memory, end, file_size } => {
                let is_short = file_size.is_some_and(|size| size < end);
                let is_first = *first_mappings.entry(memory).or_insert(entry) == entry;
                let twin = is_first.then(|| twin(evidence, &first_mappings, memory)).flatten();
                twin.or((is_short && fault.is_some()).then_some(Clue::Unsized { mapping: entry }))
            }
            Fact::Unmaps(ref addresses) => fault
                .filter(|it| {
                    entry < it.0 && inherits(evidence, it.1, entry) && addresses.contains(&it.2)
                })
                .map(|_| Clue::Unmapped { unmapping: entry }),
            Fact::ReadsStrayPointer { written_at } => {
                Some(Clue::StrayPointer { write: written_at, read: entry - 1 })
            }
            Fact::WritesReadOnly(memory) if fault.is_some_and(|it| it.1 == actor.process) => {
                let is_its = |it: &(usize, Actor, &Fact)| {
                    matches!(*it.2, Fact::Maps { memory: mapped, .. } if mapped == memory)
                        && inherits(evidence, actor.process, it.0)
                };
                evidence.facts().rfind(is_its).map(|it| Clue::ReadOnly { mapping: it.0 })
            }
            Fact::Inherits { .. } => Some(Clue::Stale { opening: entry }),
            _ => None,
        });
    }
    clues.extend(past_the_end(evidence));
    clues
}

/// The entry is by the process itself, or by an ancestor before their lines have parted.
fn inherits(evidence: Evidence<'_>, process: ProcessId, entry: usize) -> bool {
    let mut born_by_then = evidence.lineage(process).filter(|&it| evidence.birth(it) < Some(entry));
    born_by_then.next() == Some(evidence.actor(entry).process)
}

/// An earlier memory under the same name or key, which another process has mapped.
fn twin(
    evidence: Evidence<'_>,
    mappings: &BTreeMap<MemoryId, usize>,
    memory: MemoryId,
) -> Option<Clue> {
    let (backing, later) = (&evidence.record.memory(memory).backing, mappings[&memory]);
    let is_nameless = match backing {
        Backing::File(path) => path.to_string_lossy().starts_with("/memfd:"),
        other => matches!(other, Backing::Anonymous | Backing::SystemV { key: 0 }),
    };
    if is_nameless {
        return None;
    }
    let is_twin = |&(&other, &mapping): &(&MemoryId, &usize)| {
        evidence.record.memory(other).backing == *backing
            && evidence.actor(mapping).process != evidence.actor(later).process
    };
    let (&other, &earlier) = mappings.iter().rfind(is_twin)?;
    let object = match backing {
        Backing::File(path) => Resource::Name(path.clone()),
        _ => Resource::Segment(evidence.record.memory(other).inode as i32),
    };
    let between = evidence.facts().filter(|it| (earlier..later).contains(&it.0));
    let removal = between.into_iter().find(|it| *it.2 == Fact::Removes(object.clone()));
    Some(Clue::TwoObjects { mappings: [earlier, later], removal: removal.map(|it| it.0) })
}

fn past_the_end(evidence: Evidence<'_>) -> Vec<Clue> {
    let (sizes, mut seen) = (sizes(evidence), BTreeSet::new());
    let clues = evidence.accesses().filter_map(|(entry, access)| {
        let &(size, sizing) =
            sizes.get(&access.at.memory).filter(|it| access.bytes().end > it.0)?;
        let may_be_wide = (access.direction, access.kind) == (Direction::Read, AccessKind::Plain)
            && evidence.site(evidence.actor(entry)).is_in_library;
        (!may_be_wide && seen.insert(access.at.memory)).then_some(Clue::PastTheEnd {
            sizing,
            access: entry,
            size,
        })
    });
    clues.collect()
}

/// The most that was mapped of each memory, unless its file or its segment was made with less.
fn sizes(evidence: Evidence<'_>) -> BTreeMap<MemoryId, Size> {
    let (mut mapped, mut files, mut segments) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let grow = |known: &mut Size, size: Size| *known = if size.0 > known.0 { size } else { *known };
    for (entry, _, fact) in evidence.facts() {
        match *fact {
            Fact::Maps { memory, end, file_size } => {
                grow(mapped.entry(memory).or_insert((end, entry)), (end, entry));
                let file = files.get_mut(&evidence.record.memory(memory).inode);
                file.zip(file_size)
                    .into_iter()
                    .for_each(|(known, size)| grow(known, (size, entry)));
            }
            Fact::Resizes { inode, size } => {
                grow(files.entry(inode).or_insert((size, entry)), (size, entry))
            }
            Fact::Opens { object: Resource::Segment(id), is_new: true, .. } => {
                _ = segments.insert(id as u64, entry)
            }
            _ => {}
        }
    }
    for (&id, size) in &mut mapped {
        let memory = evidence.record.memory(id);
        match memory.backing {
            Backing::SystemV { .. } => {
                size.1 = segments.get(&memory.inode).copied().unwrap_or(size.1)
            }
            Backing::File(_) => {
                *size = files.get(&memory.inode).map_or(*size, |&file| file.min(*size))
            }
            Backing::Anonymous | Backing::Private(_) => {}
        }
    }
    mapped
}
