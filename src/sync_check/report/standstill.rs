//! The faults in which nobody gets any further: deadlocks, orphans and hangs.

use std::collections::BTreeSet;

use super::fault::{Fault, Mark, Witness};
use super::names::{Evidence, processes};
use super::steps::last_steps;
use crate::sync_check::control::record::{Actor, Awaited, Waiter};
use crate::sync_check::order::trace::{Entry, Event, Note, ProcessId};
use crate::sync_check::settings::Kind;
use crate::text::escaped;

const MOST_STEPS: usize = 12;

const HELP: &str = "find the post that each wait was meant for, and the order of steps in which \
    it is skipped. Test a condition and announce the wait under one hold of the lock";
const CIRCLE_HELP: &str = "take the locks in the same order in every process, and drop one \
    before waiting on another";
const DEAD_HOLDER_HELP: &str = "give it back on every way out. Against a kill, use SEM_UNDO or a \
    robust mutex";
const DEATH_HELP: &str = "a process that dies posts nothing. Notice its death with SIGCHLD or \
    waitpid, or wait with a timeout";
const SIGNAL_HELP: &str = "a signal that comes before pause is lost. Block it, test the flag, \
    then wait with sigsuspend or sigwait. If it waits for Ctrl-C, check with --inject interrupt";
const PIPE_HELP: &str = "a read sees the end of a pipe only when every process has closed its \
    writing end";
const ORPHAN_HELP: &str = "before the first process ends, wake the others, tell them to leave, \
    and wait for them. Against a kill, prctl(PR_SET_PDEATHSIG) takes them along";
const SPIN_HELP: &str = "after fork an ordinary variable is a private copy, and the compiler may \
    read a plain one only once. Wait on a semaphore in shared memory instead of looping";
const POLL_HELP: &str = "find the write or the unlock that the loop waits for, and why it does not \
    come. A semaphore would wait without looping";
const IDLE_HELP: &str = "after fork an ordinary variable is a private copy, which no other process \
    can set. If the loop waits for Ctrl-C, check with --inject interrupt";
const MESSAGE_HELP: &str = "find the process that should be at the other end, and what keeps it. A \
    FIFO opens only when both ends do, and msgrcv takes only the type that it asks for";

/// A deadlock, or if the first process has ended, an orphan.
pub fn blocked(evidence: Evidence<'_>, waiters: &[Waiter]) -> Fault {
    // Whoever waits for a child is only a bystander, unless all are.
    let mut waiters = Vec::from_iter(waiters);
    waiters.sort_by_key(|waiter| matches!(waiter.awaited, Awaited::Child));
    let is_culprit = |waiter: &&&Waiter| !matches!(waiter.awaited, Awaited::Child);
    let culprits: Vec<Actor> =
        waiters.iter().filter(is_culprit).map(|waiter| waiter.actor).collect();
    let unshared =
        waiters.iter().find_map(|waiter| Some((waiter.actor, why_unshared(evidence, waiter)?)));
    let circle = circle(&waiters);

    let (kind, mut message) = if evidence.record.status.is_some() {
        let left = Vec::from_iter(BTreeSet::from_iter(waiters.iter().map(|it| it.actor.process)));
        let verb = if left.len() == 1 { "is" } else { "are" };
        (
            Kind::Orphan,
            format!(
                "the first process has ended, and {} {verb} blocked for good",
                processes(&left)
            ),
        )
    } else {
        (Kind::Deadlock, "every process is blocked for good".to_owned())
    };
    let help = match (unshared, &circle) {
        (Some((actor, _)), _) => {
            let (thing, way) = primitive(evidence, actor);
            message += &format!(": a {thing} is not shared");
            format!("put it in shared memory (mmap with MAP_SHARED, or shmat), and {way}")
        }
        (None, Some(_)) => {
            message += ", in a circle of waits";
            CIRCLE_HELP.to_owned()
        }
        (None, None) if kind == Kind::Orphan => ORPHAN_HELP.to_owned(),
        (None, None) => usual_mend(evidence, &waiters).to_owned(),
    };
    let mut fault = Fault::new(kind, message, &help);
    fault.witnesses = waiters.iter().map(|waiter| witness(evidence, waiter)).collect();
    fault.notes.extend(circle.map(|circle| {
        let names = Vec::from_iter(circle.iter().chain(&circle[..1]).map(ProcessId::to_string));
        format!("each waits for what the next has taken: {}", names.join(" -> "))
    }));
    add_steps_and_marks(evidence, &mut fault, &culprits);
    fault
}

pub fn hang(evidence: Evidence<'_>, loopers: &[Actor], waiters: &[Waiter]) -> Fault {
    let who = Vec::from_iter(BTreeSet::from_iter(loopers.iter().map(|actor| actor.process)));
    let (loops, reads) = if who.len() == 1 { ("loops", "it reads") } else { ("loop", "they read") };
    let message = format!("{} only {loops}, and nothing that {reads} will change", processes(&who));
    let its_own = evidence.record.trace.iter().rev().filter(|it| it.process == loopers[0].process);
    let advice = |entry: &Entry| match entry.event {
        Event::Note(Note::Spins) => Some(SPIN_HELP),
        Event::Access(_) => Some(POLL_HELP),
        _ => None,
    };
    let help = its_own.take(MOST_STEPS).find_map(advice).unwrap_or(IDLE_HELP);
    let mut fault = Fault::new(Kind::Hang, message, help);
    let looper =
        |&actor: &Actor| Witness { actor, does: "loop".to_owned(), label: "loops here".to_owned() };
    fault.witnesses =
        loopers.iter().map(looper).chain(waiters.iter().map(|it| witness(evidence, it))).collect();
    add_steps_and_marks(evidence, &mut fault, loopers);
    fault
}

fn add_steps_and_marks(evidence: Evidence<'_>, fault: &mut Fault, culprits: &[Actor]) {
    let end = evidence.record.trace.len();
    let each = (MOST_STEPS / culprits.len().max(1)).clamp(2, 4);
    let theirs = culprits
        .iter()
        .take(MOST_STEPS / 2)
        .flat_map(|it| last_steps(evidence, Some(it.process), end, each));
    let latest =
        last_steps(evidence, None, end, if culprits.len() > 2 { 0 } else { MOST_STEPS / 2 });
    fault.steps = BTreeSet::from_iter(theirs.chain(latest)).into_iter().collect();
    fault.marks =
        culprits.iter().map(|&actor| Mark::Stack(evidence.site(actor).places.clone())).collect();
    if culprits.is_empty() {
        fault.marks.insert(Mark::Any);
    }
}

fn witness(evidence: Evidence<'_>, waiter: &Waiter) -> Witness {
    let actor = waiter.actor;
    let taken = |taker: Option<Actor>| {
        taker.map_or(String::new(), |it| {
            format!(", last taken by {} at {}", it.process, evidence.site(it).place_and_caller())
        })
    };
    let label = match &waiter.awaited {
        Awaited::Word { .. } if evidence.site(actor).calls("pthread_join") => {
            "waits for a thread".to_owned()
        }
        &Awaited::Word { at, value, taker, .. } => {
            let (thing, _) = primitive(evidence, actor);
            let name = at.map_or(format!("a {thing}"), |at| match evidence.variable_in_full(at) {
                name if name.starts_with("offset") => format!("the {thing} at {name}"),
                name => format!("the {thing} {name}"),
            });
            let value =
                if thing == "semaphore" { format!(", value {value}") } else { String::new() };
            match why_unshared(evidence, waiter) {
                Some(why) => format!("waits on {name}{value}, which is not shared: {why}"),
                None => format!("waits on {name}{value}{}", taken(taker)),
            }
        }
        &Awaited::SystemV { semaphore, value, wants_zero, taker } => {
            let how = if wants_zero { "for zero on" } else { "on" };
            format!("waits {how} {}, value {value}{}", evidence.set_member(semaphore), taken(taker))
        }
        Awaited::Child => "waits for a child".to_owned(),
        Awaited::Signal => "waits for a signal".to_owned(),
        Awaited::Continuation => "is stopped, and waits for SIGCONT".to_owned(),
        Awaited::Call { name, file: Some(file) } => {
            // The number of a pipe differs from run to run.
            let file = file.split_once(":[").map_or(escaped(file), |(kind, _)| format!("a {kind}"));
            format!("waits in {name} on {file}")
        }
        Awaited::Call { name, file: None } => format!("waits in {name}"),
    };
    Witness { actor, does: evidence.callee(actor, "wait"), label }
}

/// What is waited on there, and how one that processes share is made.
fn primitive(evidence: Evidence<'_>, actor: Actor) -> (&'static str, &'static str) {
    const ATTRIBUTE: &str = "initialise it with an attribute that is set to PTHREAD_PROCESS_SHARED";
    let kinds = [
        ("sem_", ("semaphore", "give sem_init 1 as its second argument")),
        ("pthread_mutex", ("mutex", ATTRIBUTE)),
        ("pthread_cond", ("condition", ATTRIBUTE)),
        ("pthread_rwlock", ("read-write lock", ATTRIBUTE)),
        ("pthread_barrier", ("barrier", ATTRIBUTE)),
    ];
    let found = kinds.into_iter().find(|(prefix, _)| evidence.site(actor).calls(prefix));
    found.map_or(("futex", "leave out FUTEX_PRIVATE_FLAG"), |(_, kind)| kind)
}

fn why_unshared(evidence: Evidence<'_>, waiter: &Waiter) -> Option<&'static str> {
    match (&waiter.awaited, primitive(evidence, waiter.actor).0) {
        (Awaited::Word { at: None, .. }, "futex") => None,
        (Awaited::Word { at: None, .. }, _) => {
            Some("it is in private memory, so each process has its own")
        }
        (Awaited::Word { is_private: true, .. }, "semaphore") => Some("it was made with pshared 0"),
        (Awaited::Word { is_private: true, .. }, _) => {
            Some("it was made for the threads of one process")
        }
        _ => None,
    }
}

fn taker(waiter: &Waiter) -> Option<ProcessId> {
    match waiter.awaited {
        Awaited::Word { taker, .. } | Awaited::SystemV { taker, .. } => taker.map(|it| it.process),
        _ => None,
    }
}

/// Two or more processes, each of which waits for what the next has taken.
fn circle(waiters: &[&Waiter]) -> Option<Vec<ProcessId>> {
    let next = |process: &ProcessId| taker(waiters.iter().find(|it| it.actor.process == *process)?);
    waiters.iter().find_map(|waiter| {
        let start = waiter.actor.process;
        let chain: Vec<ProcessId> =
            std::iter::successors(next(&start), next).take(waiters.len()).collect();
        let length = chain.iter().position(|&process| process == start).filter(|&it| it > 0)?;
        Some([&[start], &chain[..length]].concat())
    })
}

fn usual_mend(evidence: Evidence<'_>, waiters: &[&Waiter]) -> &'static str {
    let is_gone = |process: ProcessId| waiters.iter().all(|waiter| waiter.actor.process != process);
    let was_killed =
        evidence.record.trace.iter().any(|it| matches!(it.event, Event::Note(Note::Dies { .. })));
    match waiters.first().map(|waiter| &waiter.awaited) {
        Some(Awaited::Signal) => SIGNAL_HELP,
        Some(Awaited::Call { name: "read", .. }) => PIPE_HELP,
        _ if waiters.iter().any(|waiter| taker(waiter).is_some_and(is_gone)) => DEAD_HOLDER_HELP,
        _ if was_killed => DEATH_HELP,
        Some(Awaited::Call { .. }) => MESSAGE_HELP,
        _ => HELP,
    }
}
