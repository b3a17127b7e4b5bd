//! Deadlocks, orphans and hangs, in words.

use super::content::{Help, Mention};
use super::names::noun;
use super::narrator::Narrator;
use super::phrases::Name;
use super::wording::Wording;
use crate::checkers::sync::model::bug::{Unshared, Wait};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::record::Awaited;
use crate::support::text::escaped;

/// A longer label does not fit beside its source line.
const LONGEST_LABEL: usize = 48;
const KILLED_PARENT_HELP: &str =
    "prctl(PR_SET_PDEATHSIG) in each child ends it when its parent is killed";

pub fn blocked(
    narrator: &Narrator<'_>,
    is_orphan: bool,
    waits: &[Wait],
    cause: &[Link],
) -> Wording {
    let mut left = Vec::from_iter(waits.iter().map(|it| it.waiter.actor));
    left.sort_by_key(|it| it.task);
    let mut message = match (is_orphan, if left.len() == 1 { "is" } else { "are" }) {
        (true, verb) => format!(
            "the first process has ended, and {} {verb} blocked forever",
            narrator.titles(&left)
        ),
        _ if narrator.record.processes == 1 => "every thread is blocked forever".to_owned(),
        _ => "every process is blocked forever".to_owned(),
    };
    let is_held_at_fork = cause.iter().any(|it| matches!(it, Link::HeldAtFork { .. }));
    if let Some(wait) = waits.iter().find(|it| it.unshared.is_some() && !is_held_at_fork) {
        message +=
            &format!(": a {} is not shared", noun(narrator.site(wait.waiter.actor).primitive()));
    } else if cause.iter().any(|it| matches!(it, Link::CircularWait { .. })) {
        message += ", in a circular wait";
    }
    let has_exited = narrator.record.status.is_some_and(|it| it.code().is_some());
    let help = (is_orphan && !has_exited).then(|| Help::untested(KILLED_PARENT_HELP));
    let places = waits.iter().map(|wait| mention(narrator, wait)).collect();
    Wording { places, help, ..Wording::new(message) }
}

pub fn hang(narrator: &Narrator<'_>, loopers: &[Actor], waits: &[Wait], cause: &[Link]) -> Wording {
    let (loops, reads) =
        if loopers.len() == 1 { ("loops", "it reads") } else { ("loop", "they read") };
    let who = narrator.titles(loopers);
    let message = if cause.iter().any(|it| matches!(it, Link::CircularWait { .. })) {
        format!("{who} only {loops}, and the others are blocked forever, in a circular wait")
    } else {
        format!("{who} only {loops}, and nothing that {reads} will change")
    };
    let looper = |&actor: &Actor| narrator.mention(actor, "loop", "loops here");
    let places = loopers.iter().map(looper).chain(waits.iter().map(|it| mention(narrator, it)));
    Wording { places: places.collect(), ..Wording::new(message) }
}

pub fn mention(narrator: &Narrator<'_>, Wait { waiter, unshared, taker }: &Wait) -> Mention {
    let (actor, kind) = (waiter.actor, narrator.site(waiter.actor).primitive());
    let taken = taker.map_or(String::new(), |it| {
        format!(", last taken by {} at {}", narrator.who(it), narrator.site(it).shown()[0])
    });
    let label = match &waiter.awaited {
        &Awaited::Word { lock, value, .. } => {
            let (thing, name) = (noun(kind), narrator.lock(lock));
            let name = match (lock, &name) {
                (Lock::Word(at), Name::Position(_)) => {
                    format!("the {thing} at offset {} of {}", at.offset, narrator.memory(at.memory))
                }
                (_, Name::Position(_)) => format!("a {thing}"),
                _ => format!("the {thing} {name}"),
            };
            let value = if kind == Primitive::Semaphore {
                format!(", value {value}")
            } else {
                String::new()
            };
            match unshared.map(|it| why(it, kind)) {
                Some(why) => format!("waits on {name}{value}, which is not shared: {why}"),
                None => format!("waits on {name}{value}{taken}"),
            }
        }
        &Awaited::SystemV { semaphore, value, wants_zero } => {
            let how = if wants_zero { "for zero on" } else { "on" };
            format!("waits {how} {}, value {value}{taken}", narrator.set_member(semaphore))
        }
        Awaited::Child if narrator.callee(actor, "").ends_with("join") => {
            "waits for a thread".to_owned()
        }
        Awaited::Child => "waits for a child".to_owned(),
        Awaited::Message { kind: kind @ 1.., .. } => format!("waits for a message of type {kind}"),
        Awaited::Message { .. } => "waits for a message".to_owned(),
        Awaited::Room => "waits for room in a full queue".to_owned(),
        Awaited::OtherEnd { file } => {
            format!("waits until another opens the other end of the FIFO {}", escaped(file))
        }
        Awaited::Signal => "waits for a signal".to_owned(),
        Awaited::Continuation => "is stopped, and waits for SIGCONT".to_owned(),
        Awaited::Pipe { is_writing, file, .. } => {
            in_call(if *is_writing { "write" } else { "read" }, file)
        }
        Awaited::Syscall { name, file: Some(file) } => in_call(name, file),
        Awaited::Syscall { name, file: None } => format!("waits in {name}"),
    };
    let brief = (label.len() > LONGEST_LABEL).then(|| "waits here".to_owned());
    Mention { brief, ..narrator.mention(actor, &narrator.callee(actor, "wait"), label) }
}

fn in_call(name: &str, file: &str) -> String {
    // The number of a pipe differs from run to run.
    let file = file.split_once(":[").map_or(escaped(file), |(kind, _)| format!("a {kind}"));
    format!("waits in {name} on {file}")
}

fn why(unshared: Unshared, kind: Primitive) -> &'static str {
    match unshared {
        Unshared::PrivateMemory => "it is in private memory, so each process has its own",
        Unshared::MadeForThreads if kind == Primitive::Semaphore => "it was made with pshared 0",
        Unshared::Unset => "it has had no sem_init, or one with pshared 0",
        Unshared::MadeForThreads => "it was made for the threads of one process",
    }
}
