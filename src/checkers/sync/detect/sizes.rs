//! Accesses beyond the size that a memory was made with.

use std::collections::{BTreeMap, BTreeSet};

use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::MemoryId;
use crate::checkers::sync::model::record::Backing;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::trace::{AccessKind, Direction};

/// How far a memory reaches, and the entry that has said so.
type Size = (u64, usize);

/// The first such access to each memory.
pub fn past_the_end(evidence: Evidence<'_>) -> Vec<Link> {
    let (sizes, mut seen) = (sizes(evidence), BTreeSet::new());
    let links = evidence.accesses().filter_map(|(entry, access)| {
        let &(size, sizing) =
            sizes.get(&access.at.memory).filter(|it| access.bytes().end > it.0)?;
        let may_be_wide = (access.direction, access.kind) == (Direction::Read, AccessKind::Plain)
            && evidence.site(evidence.actor(entry)).is_in_library;
        (!may_be_wide && seen.insert(access.at.memory)).then_some(Link::PastTheEnd {
            sizing,
            access: entry,
            size,
        })
    });
    links.collect()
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
