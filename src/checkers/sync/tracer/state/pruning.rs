//! Takes out of a trace the accesses that turned out to concern no other thread.
//!
//! A thread's use of its own stack, and what a library reads for it, is recorded in case another
//! thread uses the same bytes. Mostly none does, and a report is clearer without those entries.

use std::collections::BTreeMap;

use rangemap::RangeSet;

use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{MemoryId, TaskId};
use crate::checkers::sync::model::record::Record;
use crate::checkers::sync::model::trace::{Entry, Event};

pub fn prune(mut record: Record) -> Record {
    if !record.memories.iter().any(|it| it.is_private()) {
        return record;
    }
    let shared = shared_bytes(&record);
    let is_kept = |entry: &Entry| {
        let access = entry.access().filter(|it| it.continues);
        access
            .is_none_or(|it| shared.get(&it.at.memory).is_none_or(|all| all.overlaps(&it.bytes())))
    };
    let kept = Vec::from_iter((0..record.trace.len()).filter(|&it| is_kept(&record.trace[it])));
    let renumber = |entry: &mut usize| *entry = kept.partition_point(|it| it < entry);
    record.trace.retain(is_kept);
    record.moves.iter_mut().for_each(|it| renumber(&mut it.first_entry));
    for entry in &mut record.trace {
        if let Event::Fact(fact) = &mut entry.event
            && let Fact::ReadsStrayPointer { written_at } = &mut **fact
        {
            renumber(written_at);
        }
    }
    record
}

/// For each private memory that was used, the bytes that more than one thread has touched.
fn shared_bytes(record: &Record) -> BTreeMap<MemoryId, RangeSet<u64>> {
    let mut touched = BTreeMap::<(MemoryId, TaskId), RangeSet<u64>>::new();
    for (task, access) in record.trace.iter().filter_map(|it| Some((it.actor.task, it.access()?))) {
        if record.memory(access.at.memory).is_private() {
            let bytes = touched.entry((access.at.memory, task)).or_default();
            if bytes.gaps(&access.bytes()).next().is_some() {
                bytes.insert(access.bytes());
            }
        }
    }
    let mut memories = BTreeMap::<MemoryId, [RangeSet<u64>; 2]>::new();
    for ((memory, _), bytes) in touched {
        let [by_any, by_several] = memories.entry(memory).or_default();
        by_several.extend(by_any.intersection(&bytes));
        by_any.extend(bytes);
    }
    memories.into_iter().map(|(memory, [_, by_several])| (memory, by_several)).collect()
}
