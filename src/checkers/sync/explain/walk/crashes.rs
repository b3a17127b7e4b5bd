//! Why a process has crashed: where its bad address or its bad value has come from.

use nix::libc::{SIGBUS, SIGFPE, SIGSEGV};

use super::ends;
use crate::checkers::sync::detect::warnings::private_pointers;
use crate::checkers::sync::detect::{failed_calls, sizes};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::trace::{Access, Direction};

/// Nothing is ever mapped below this address.
const NULL_PAGE: u64 = 4096;
/// These give NULL or -1 for a pointer when they fail.
const POINTER_SOURCES: [&str; 7] =
    ["sem_open", "mmap", "shmat", "fopen", "fdopen", "opendir", "popen"];
/// So many steps may lie between a read and the crash that comes of it.
const LAST_STEPS: usize = 4;

pub fn walk(evidence: Evidence<'_>, actor: Actor, signal: i32) -> Vec<Link> {
    let fault = evidence.facts().rev().find_map(|(entry, by, fact)| match *fact {
        Fact::Faults(address) if by.task == actor.task => Some((entry, address)),
        _ => None,
    });
    let mut chain = match fault.filter(|_| [SIGSEGV, SIGBUS].contains(&signal)) {
        Some((fault, _)) if signal == SIGBUS => short_file(evidence, fault),
        Some((fault, address)) => bad_address(evidence, fault, address),
        None => bad_value(evidence, actor, signal),
    };
    if chain.iter().all(Link::is_a_state) {
        chain.extend(ends::stray_child(evidence, actor));
    }
    chain
}

fn short_file(evidence: Evidence<'_>, fault: usize) -> Vec<Link> {
    let process = evidence.actor(fault).process;
    let mapping = evidence.facts().rfind(|&(entry, _, fact)| {
        matches!(*fact, Fact::Maps { end, file_size: Some(size), .. } if size < end)
            && evidence.inherits(process, entry)
    });
    let resizing =
        failed_calls::latest(evidence, fault, |it| evidence.failed_call(it).contains("truncate"));
    let failures = resizing.into_iter().flat_map(|it| failed_calls::chain(evidence, it));
    mapping.map(|it| Link::Unsized { mapping: it.0 }).into_iter().chain(failures).collect()
}

fn bad_address(evidence: Evidence<'_>, fault: usize, address: u64) -> Vec<Link> {
    let actor = evidence.actor(fault);
    if address < NULL_PAGE || address == u64::MAX {
        return [vec![Link::NullAddress { fault, address }], null_source(evidence, fault)].concat();
    }
    let is_own = |link: &Link| evidence.actor(link.steps()[0]).process == actor.process;
    let is_near = |link: &Link| match *link {
        Link::PrivatePointer { read, .. } => evidence
            .access(read)
            .value
            .is_some_and(|it| address.abs_diff(it.cast_unsigned()) < NULL_PAGE),
        _ => false,
    };
    let link = bad_mapping(evidence, fault, address)
        .or_else(|| private_pointers(evidence).into_iter().rfind(|it| is_own(it) && is_near(it)))
        .or_else(|| {
            let beyond = last_access(evidence, actor)?.1.at.memory;
            let is_that = |it: &Link| evidence.access(it.steps()[0]).at.memory == beyond;
            sizes::past_the_end(evidence).into_iter().find(is_that)
        });
    link.map_or_else(|| bad_value(evidence, actor, SIGSEGV), |it| vec![it])
}

/// The memory has been unmapped, or is mapped only for reading.
fn bad_mapping(evidence: Evidence<'_>, fault: usize, address: u64) -> Option<Link> {
    let actor = evidence.actor(fault);
    let own_facts = || evidence.facts().rev().filter(|it| it.0 < fault);
    own_facts().find_map(|(entry, by, fact)| match *fact {
        Fact::Unmaps(ref addresses)
            if addresses.contains(&address) && evidence.inherits(actor.process, entry) =>
        {
            Some(Link::Unmapped { unmapping: entry })
        }
        Fact::WritesReadOnly(memory) if by.task == actor.task => own_facts()
            .filter(|it| matches!(*it.2, Fact::Maps { memory: mapped, .. } if mapped == memory))
            .find(|it| evidence.inherits(actor.process, it.0))
            .map(|it| Link::ReadOnly { mapping: it.0 }),
        _ => None,
    })
}

/// A null pointer that it has just read from shared memory, or else one that a call has returned.
fn null_source(evidence: Evidence<'_>, fault: usize) -> Vec<Link> {
    let last = last_access(evidence, evidence.actor(fault));
    if let Some((read, Access { size: 8, value: Some(0), direction: Direction::Read, .. })) = last {
        return vec![Link::LastRead { read, write: evidence.source_of(read) }];
    }
    let gives_a_pointer =
        |it: usize| POINTER_SOURCES.iter().any(|name| evidence.failed_call(it).starts_with(name));
    let failure = failed_calls::latest(evidence, fault, gives_a_pointer);
    failure.map(|it| failed_calls::chain(evidence, it)).unwrap_or_default()
}

/// What the crashing line has read, or the failed call that the process aborts on.
fn bad_value(evidence: Evidence<'_>, actor: Actor, signal: i32) -> Vec<Link> {
    let read = last_access(evidence, actor).filter(|&(entry, access)| {
        let is_on_the_line =
            evidence.site(evidence.actor(entry)).place() == evidence.site(actor).place();
        is_on_the_line || (signal == SIGFPE && access.value == Some(0))
    });
    if let Some((read, _)) = read.filter(|it| it.1.direction == Direction::Read) {
        return vec![Link::LastRead { read, write: evidence.source_of(read) }];
    }
    let is_on_the_line =
        |it: usize| evidence.site(evidence.actor(it)).place() == evidence.site(actor).place();
    let last = evidence.record.trace.iter().rposition(|it| it.actor.task == actor.task);
    let failure = last.and_then(|last| failed_calls::latest(evidence, last, is_on_the_line));
    failure.map(|it| failed_calls::chain(evidence, it)).unwrap_or_default()
}

fn last_access(evidence: Evidence<'_>, actor: Actor) -> Option<(usize, Access)> {
    let trace = &evidence.record.trace;
    let steps = evidence.steps_before(trace.len(), Some(actor.process));
    let own = steps.filter(|&it| trace[it].actor.task == actor.task);
    // An abort makes several system calls of its own.
    let mut latest = own.filter(|&it| trace[it].note().is_none()).take(LAST_STEPS);
    latest.find_map(|entry| Some((entry, trace[entry].access().filter(Access::is_on_data)?)))
}
