//! Memory that is not what its users take it for.

use super::reason::Reason;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::holding;
use crate::support::text::{counted, escaped};

pub fn in_library(it: &Narrator<'_>, actor: Actor) -> Reason {
    let library = escaped(it.site(actor).library.as_deref().unwrap_or_default());
    Reason::helped(
        format!(
            "both accesses are inside {library}, which mapped this memory itself and may mean them to race"
        ),
        format!("--ignore {library} leaves them out"),
    )
}

pub fn longer_than_its_file(it: &Narrator<'_>, mapping: usize) -> Reason {
    let Some(&Fact::Maps { memory, file_size, .. }) = it.record.trace[mapping].fact() else {
        return Reason::new(it.clause(mapping));
    };
    let (name, size) = (it.memory(memory), counted(file_size.unwrap_or(0), "byte"));
    Reason::helped(
        format!(
            "{} {} of {name}{}, which then has a size of {size}",
            it.doer(mapping),
            it.deed(mapping),
            it.at(mapping)
        ),
        "give it its size with ftruncate before any process uses the mapping",
    )
}

pub fn unmapped(it: &Narrator<'_>, unmapping: usize) -> Reason {
    Reason::helped(
        format!("{} has unmapped that memory{}", it.doer(unmapping), it.at(unmapping)),
        "unmap or detach it only after its last use",
    )
}

pub fn read_only(it: &Narrator<'_>, mapping: usize) -> Reason {
    Reason::helped(
        format!("it writes to memory that is mapped only for reading{}", it.at(mapping)),
        "give mmap PROT_READ | PROT_WRITE, or shmat no SHM_RDONLY",
    )
}

pub fn unwritten(it: &Narrator<'_>, read: usize) -> Reason {
    Reason::new(format!(
        "just before, {}, which is 0: nobody has written it since the first fork",
        it.clause(read)
    ))
}

pub fn two_objects(
    it: &Narrator<'_>,
    [first, second]: [usize; 2],
    removal: Option<usize>,
) -> Reason {
    let name = match it.record.trace[first].fact() {
        Some(&Fact::Maps { memory, .. }) => it.memory(memory),
        _ => "one name".to_owned(),
    };
    let removed = removal.map_or("it is removed".to_owned(), |entry| {
        format!("{} removes it{}", it.doer(entry), it.at(entry))
    });
    Reason::helped(
        format!(
            "{name} stands for two objects: {} opens the first{}, {removed}, and {} opens a new one{}",
            it.doer(first),
            it.at(first),
            it.doer(second),
            it.at(second)
        ),
        "remove the name only when every process has opened it",
    )
}

pub fn past_the_end(it: &Narrator<'_>, sizing: usize, entry: usize, size: u64) -> Reason {
    let (made, variable) = (counted(size, "byte"), it.variable(it.access(entry).at));
    let (at, end) = (it.at(sizing), it.access(entry).bytes().end);
    let why = format!(
        "the memory is made with {made}{at}, and the access to {variable} reaches byte {end}"
    );
    if size == size_of::<usize>() as u64 {
        return Reason::helped(
            why,
            "that is the size of a pointer. Look for a sizeof p where sizeof *p is meant",
        );
    }
    Reason::helped(
        why,
        "make it as large as all that it holds; or, if it is, look at the index or the pointer",
    )
}

pub fn stray_pointer(it: &Narrator<'_>, write: usize, read: usize) -> Reason {
    Reason::helped(
        format!(
            "{} stores an address of its own in {}{}. {} reads it{}, but does not have the same bytes at that address",
            it.doer(write),
            it.variable(it.access(write).at),
            it.at(write),
            it.doer(read),
            it.at(read)
        ),
        "put the data itself in shared memory, and refer to it by an index or an offset",
    )
}

pub fn stale(it: &Narrator<'_>, opening: usize) -> Reason {
    let with = match it.record.trace[opening].fact() {
        Some(&Fact::Inherits { holding: Some(held), .. }) => format!(", with {}", holding(held)),
        _ => String::new(),
    };
    Reason::new(format!("{}, which was there before the run{with}", it.clause(opening)))
}
