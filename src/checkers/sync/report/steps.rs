//! One entry of the trace in words, for `--log` and for the steps that led to a fault.

use nix::errno::Errno;

use super::narrator::Narrator;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Failure, Holding, LockEvent, LockVerb};
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::layouts::ShapeKind;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note, SyncObject};
use crate::support::os::signals::signal_name;
use crate::support::text::{counted, escaped, excerpt};

pub struct StepText {
    pub actor: Actor,
    pub does: String,
    /// What was read or written, or the semaphore's value afterwards.
    pub value: Option<String>,
    pub errno: Option<String>,
    /// `does`, and what that came to.
    pub in_full: String,
    /// Empty outside the program's own code.
    pub place: String,
}

/// `None` for an entry that is only the inner working of another.
pub fn step(narrator: &Narrator<'_>, entry: usize) -> Option<StepText> {
    // A call that the library itself has refused has no other step.
    let is_refusal = narrator.failure(entry).is_some_and(|it| {
        it.call.ends_with("_open") && it.call != "mq_open" && it.errno == Errno::EINVAL as i32
    });
    (narrator.is_step(entry) || is_refusal).then(|| describe(narrator, entry))
}

pub fn describe(narrator: &Narrator<'_>, entry: usize) -> StepText {
    let (actor, event) = (narrator.actor(entry), &narrator.record.trace[entry].event);
    let outcome = narrator.outcome(entry).unwrap_or(entry);
    let errno = narrator.failure(outcome).map(|it| errno_name(it.errno));
    let level = narrator.record.trace[outcome].lock_event().and_then(|it| it.value);
    let access = narrator.record.trace[entry].access();
    let data = access.filter(|it| !matches!(it.kind, AccessKind::Primitive | AccessKind::Setup));
    let value = data.and_then(|it| number(**narrator, it)).or(level.map(|it| it.to_string()));
    let does = match event {
        Event::Access(access) => touches(narrator, entry, access),
        Event::Note(note) => noted(narrator, entry, *note),
        Event::Fact(fact) => told(narrator, entry, fact),
        Event::Release(_) | Event::Acquire(_) => String::new(),
    };
    let sets =
        narrator.record.trace[outcome].lock_event().is_some_and(|it| it.verb == LockVerb::Sets);
    let in_full = match (&value, &errno, data.map(|it| it.direction)) {
        (_, Some(errno), _) if outcome == entry => format!("{does} with {errno}"),
        (_, Some(errno), _) => format!("{does}: fails with {errno}"),
        (Some(value), _, Some(Direction::Read)) => format!("{does}: {value}"),
        (Some(value), _, None) if !sets => format!("{does}: now {value}"),
        (Some(value), ..) => format!("{does} = {value}"),
        _ => does.clone(),
    };
    let site = narrator.site(actor);
    let place = if site.is_own { site.shown()[0].to_string() } else { String::new() };
    StepText { actor, does, value, errno, in_full, place }
}

pub const fn verb(direction: Direction) -> &'static str {
    match direction {
        Direction::Read => "reads",
        Direction::Write => "writes",
        Direction::Update => "updates",
    }
}

pub fn errno_name(errno: i32) -> String {
    format!("{:?}", Errno::from_raw(errno))
}

pub fn holding(holding: Holding) -> String {
    match holding {
        Holding::Bytes(size) => format!("a size of {}", counted(size, "byte")),
        Holding::Value(value) => format!("the value {value}"),
    }
}

pub fn number(evidence: Evidence<'_>, access: Access) -> Option<String> {
    let (value, field) = (access.value?, evidence.declaration(access.at));
    let shape = field.map(|it| it.shape).filter(|it| it.size == u64::from(access.size));
    Some(match (shape.as_ref().map(|it| &it.kind), access.size) {
        (Some(ShapeKind::Float), 4) => format!("{:?}", f32::from_bits(value as u32)),
        (Some(ShapeKind::Float), _) => format!("{:?}", f64::from_bits(value as u64)),
        (Some(ShapeKind::Pointer(_)), _) => format!("{value:#x}"),
        _ => value.to_string(),
    })
}

fn touches(narrator: &Narrator<'_>, entry: usize, access: &Access) -> String {
    let (actor, variable) = (narrator.actor(entry), narrator.variable(access.at));
    let verb = verb(access.direction);
    match (access.kind, &narrator.site(actor).callee) {
        (AccessKind::Primitive | AccessKind::Setup, _) => {
            // The object begins at the lowest byte that the call touches.
            let rest = narrator.record.trace[entry + 1..].iter().filter(|it| it.fact().is_none());
            let rest = rest.map_while(|it| {
                let next =
                    it.access().filter(|next| next.continues && next.at.memory == access.at.memory);
                next.filter(|_| it.actor.process == actor.process).map(|next| next.at)
            });
            let object = narrator.lock(Lock::Word(rest.fold(access.at, Ord::min)));
            format!("{} on {object}", narrator.callee(actor, "futex"))
        }
        (AccessKind::Atomic, _) => format!("{verb} {variable} atomically"),
        (_, Some(callee)) => format!("{verb} {variable} in {}", escaped(callee)),
        (_, None) => format!("{verb} {variable}"),
    }
}

fn noted(narrator: &Narrator<'_>, entry: usize, note: Note) -> String {
    let actor = narrator.actor(entry);
    match note {
        Note::Syscall(name) => {
            let call = narrator.callee(actor, name);
            match narrator.record.trace.get(entry + 1).map(|next| &next.event) {
                Some(Event::Release(SyncObject::Semaphore(member))) => {
                    format!("{call} on semaphore {}", member.number)
                }
                _ => call,
            }
        }
        Note::Calls(_) if narrator.callee(actor, "").ends_with("join") => {
            narrator.callee(actor, "")
        }
        Note::Calls(lock) => {
            format!("{} on {}", narrator.callee(actor, "call"), narrator.lock(lock))
        }
        Note::Blocks if narrator.site(actor).callee.is_none() => "blocks".to_owned(),
        Note::Blocks => format!("blocks in {}", narrator.callee(actor, "")),
        Note::Wakes => "wakes".to_owned(),
        Note::TimesOut => "times out".to_owned(),
        Note::Spins => "loops".to_owned(),
        Note::Crashes => "crashes".to_owned(),
        Note::Starts(child) => format!("starts {child}"),
        Note::Handles { signal } => format!("handles {}", signal_name(signal)),
        Note::Injected { signal } if !narrator.record.is_injected() => {
            format!("is sent {} at the end", signal_name(signal))
        }
        Note::Injected { signal } => format!("is sent {} by --inject", signal_name(signal)),
        Note::Exits { status } => format!("exits with status {status}"),
        Note::Dies { signal } => format!("dies of {}", signal_name(signal)),
        Note::Prints { .. } => format!(
            "prints {}",
            excerpt(printed(**narrator, entry).unwrap_or_default().0.trim_end())
        ),
    }
}

fn told(narrator: &Narrator<'_>, entry: usize, fact: &Fact) -> String {
    match fact {
        &Fact::Lock(LockEvent { lock, verb, .. }) => {
            let is_semaphore =
                narrator.site(narrator.actor(entry)).primitive() == Primitive::Semaphore;
            let verb = match verb {
                LockVerb::Sets => "sets",
                LockVerb::Takes => "takes",
                LockVerb::Gives if is_semaphore => "posts",
                LockVerb::Gives => "unlocks",
                LockVerb::Blocks => "blocks on",
                LockVerb::Signals => "signals",
                LockVerb::TakesBack | LockVerb::GivesBack => "ends, and SEM_UNDO changes",
            };
            format!("{verb} {}", narrator.lock(lock))
        }
        Fact::Fails(Failure { .. }) => {
            format!("calls {}, which fails", escaped(narrator.failed_call(entry)))
        }
        Fact::Opens { object, is_new, .. } => {
            format!("{} {}", if *is_new { "makes" } else { "opens" }, narrator.object(object))
        }
        Fact::Removes(object) => format!("removes {}", narrator.object(object)),
        Fact::Inherits { subject, .. } => format!("opens {}", narrator.subject(subject)),
        Fact::Resizes { size, .. } => format!("sets a size of {}", counted(*size, "byte")),
        Fact::Maps { end, .. } => format!("maps {}", counted(*end, "byte")),
        Fact::Unmaps(_) => "unmaps shared memory".to_owned(),
        Fact::Faults(address) => format!("touches the address {address:#x}"),
        Fact::ReadsStrayPointer { .. } => "reads an address".to_owned(),
        Fact::Runs(program) => format!("runs {}", escaped(program)),
        Fact::Reaps(child) => format!("reaps {child}"),
        Fact::SetsHandler(signal) => format!("sets a handler for {}", signal_name(*signal)),
        Fact::Sends { signal, target } => format!("sends {} to {target}", signal_name(*signal)),
        Fact::WritesReadOnly(_) => "writes to read-only memory".to_owned(),
        Fact::Draws(_) => "draws on chance".to_owned(),
    }
}

/// What the program printed at this entry, and whether on stderr.
pub fn printed(evidence: Evidence<'_>, entry: usize) -> Option<(String, bool)> {
    let record = evidence.record;
    let Note::Prints { to_stderr, start, end } = record.trace[entry].note()? else { return None };
    let stream = if to_stderr { &record.stderr } else { &record.stdout };
    Some((
        String::from_utf8_lossy(&stream.start()[start as usize..end as usize]).into_owned(),
        to_stderr,
    ))
}
