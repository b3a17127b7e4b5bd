//! Memory that is not what its users take it for.

use super::sentence::Sentence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::{describe, holding};
use crate::support::text::counted;

pub fn null_address(run: &Narrator<'_>, fault: usize, address: u64) -> Sentence {
    let what = match address {
        0 => "NULL".to_owned(),
        u64::MAX => "-1, as a failed mmap or shmat gives".to_owned(),
        _ => format!("{address}, just past NULL or -1"),
    };
    Sentence::new(format!("the address that {} touches is {what}", run.actor_name(fault)))
}

pub fn last_read(run: &Narrator<'_>, read: usize, write: Option<usize>) -> Sentence {
    let source = match write {
        Some(write) => format!("which {} has written{}", run.actor_name(write), run.at(write)),
        None => "which no process has written".to_owned(),
    };
    let (step, at) = (describe(run, read), run.at(read));
    Sentence::new(format!("just before, {} {}{at}, {source}", step.who, step.in_full()))
}

pub fn longer_than_its_file(run: &Narrator<'_>, mapping: usize) -> Sentence {
    let Some(&Fact::Maps { memory, file_size, .. }) = run.record.trace[mapping].fact() else {
        return Sentence::new(run.clause(mapping));
    };
    let (name, size) = (run.memory(memory), counted(file_size.unwrap_or(0), "byte"));
    let (who, maps, at) = (run.actor_name(mapping), run.action(mapping), run.at(mapping));
    Sentence::helped(
        format!("{who} {maps} of {name}{at}, which then has a size of {size}"),
        "give it its size with ftruncate before any process uses the mapping",
    )
}

pub fn unmapped(run: &Narrator<'_>, unmapping: usize) -> Sentence {
    Sentence::helped(
        format!("{} has unmapped that memory{}", run.actor_name(unmapping), run.at(unmapping)),
        "unmap, detach or close it only after its last use",
    )
}

pub fn read_only(run: &Narrator<'_>, mapping: usize) -> Sentence {
    Sentence::helped(
        format!("it writes to memory that is mapped only for reading{}", run.at(mapping)),
        "give mmap PROT_READ | PROT_WRITE, or shmat no SHM_RDONLY",
    )
}

pub fn past_the_end(run: &Narrator<'_>, sizing: usize, entry: usize, size: u64) -> Sentence {
    let (made, variable) = (counted(size, "byte"), run.variable(run.access(entry).at));
    let (at, end) = (run.at(sizing), run.access(entry).bytes().end);
    let text = format!(
        "the memory is made with {made}{at}, and the access to {variable} reaches byte {end}"
    );
    let help = "that is the size of a pointer. Look for a sizeof p where sizeof *p is meant";
    Sentence { text, help: (size == size_of::<usize>() as u64).then(|| help.to_owned()) }
}

pub fn private_pointer(run: &Narrator<'_>, write: usize, read: usize) -> Sentence {
    Sentence::helped(
        format!(
            "{} stores an address of its own in {}{}, and {}, which reads it{}, does not have the same bytes at that address",
            run.actor_name(write),
            run.variable(run.access(write).at),
            run.at(write),
            run.actor_name(read),
            run.at(read)
        ),
        "put the data itself in shared memory, and refer to it by an index or an offset",
    )
}

pub fn two_objects(
    run: &Narrator<'_>,
    [first, second]: [usize; 2],
    removal: Option<usize>,
) -> Sentence {
    let name = match run.record.trace[first].fact() {
        Some(&Fact::Maps { memory, .. }) => run.memory(memory),
        _ => "one name".to_owned(),
    };
    let removed = removal.map_or("it is removed".to_owned(), |entry| {
        format!("{} removes it{}", run.actor_name(entry), run.at(entry))
    });
    Sentence::helped(
        format!(
            "{name} stands for two objects: {} opens the first{}, {removed}, and {} makes a new one{}",
            run.actor_name(first),
            run.at(first),
            run.actor_name(second),
            run.at(second)
        ),
        "remove the name only when every process has opened it",
    )
}

pub fn stale(run: &Narrator<'_>, opening: usize) -> Sentence {
    let with = match run.record.trace[opening].fact() {
        Some(&Fact::Inherits { holding: Some(held), .. }) => format!(", with {}", holding(held)),
        _ => String::new(),
    };
    Sentence::new(format!("{}, which was there before the run{with}", run.clause(opening)))
}
