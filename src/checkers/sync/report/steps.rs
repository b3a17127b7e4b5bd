//! One entry of the trace in words, for reports, `--log` and `--watch`.

use nix::errno::Errno;

use super::content::Mention;
use super::names;
use super::narrator::Narrator;
use super::phrases::{Name, Phrase, StepResult, StepText};
use super::values;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Holding, LockEvent, LockVerb, Passage};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Event, Note};
use crate::support::os::signals::signal_name;
use crate::support::text::{counted, escaped, excerpt, listed};

/// `None` for an entry that is only the inner working of another.
pub fn step(narrator: &Narrator<'_>, entry: usize) -> Option<StepText> {
    // A call that the library itself has refused has no other step.
    let is_refusal = narrator.failure(entry).is_some_and(|it| {
        it.call.ends_with("_open") && it.call != "mq_open" && it.errno == Errno::EINVAL as i32
    });
    (narrator.is_step(entry) || is_refusal).then(|| describe(narrator, entry))
}

pub fn describe(narrator: &Narrator<'_>, entry: usize) -> StepText {
    let actor = narrator.actor(entry);
    let phrase = match &narrator.record.trace[entry].event {
        Event::Access(access) => of_access(narrator, entry, *access),
        Event::Note(note) => of_note(narrator, entry, *note),
        Event::Fact(fact) => of_fact(narrator, entry, fact),
        _ => Phrase::verb("synchronise"),
    };
    let facts = match narrator.outcomes(entry) {
        [] => &[entry],
        facts => facts,
    };
    let woken = facts.iter().find_map(|&it| narrator.woken_by(it));
    let site = narrator.site(actor);
    StepText {
        who: narrator.who(actor),
        phrase,
        result: result(narrator, entry, facts),
        wakes: woken.map(|it| narrator.who(it)),
        signal: narrator.signal_handled_at(entry).map(signal_name),
        place: if site.is_own { site.shown()[0].to_string() } else { String::new() },
    }
}

/// A step as a place of a report.
pub fn mention(narrator: &Narrator<'_>, entry: usize) -> Mention {
    let (actor, step) = (narrator.actor(entry), describe(narrator, entry));
    let does = narrator.callee(actor, &step.phrase.verb);
    narrator.mention(actor, &does, step.phrase.predicate() + &step.outcome())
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

pub const fn verb(direction: Direction) -> &'static str {
    match direction {
        Direction::Read => "read",
        Direction::Write => "write",
        Direction::Update => "update",
    }
}

/// What the program printed at this entry, and whether on stderr.
pub fn printed(evidence: Evidence<'_>, entry: usize) -> Option<(String, bool)> {
    let record = evidence.record;
    let Note::Prints { to_stderr, start, end } = record.trace[entry].note()? else { return None };
    let stream = if to_stderr { &record.stderr } else { &record.stdout };
    let bytes = &stream.start()[start as usize..end as usize];
    Some((String::from_utf8_lossy(bytes).into_owned(), to_stderr))
}

/// `facts` are the entries that tell what the step has come to.
fn result(narrator: &Narrator<'_>, entry: usize, facts: &[usize]) -> Option<StepResult> {
    let trace = &narrator.record.trace;
    if let Some(failure) = narrator.failure(*facts.last()?) {
        return Some(StepResult::Errno(errno_name(failure.errno)));
    } else if let Some(access) = trace[entry].access().filter(Access::is_on_data) {
        let value = values::value(narrator, access)?;
        let is_read = access.direction == Direction::Read;
        return Some(if is_read { StepResult::Read(value) } else { StepResult::Written(value) });
    }
    let level = |&fact: &usize| {
        let event = trace[fact].lock_event()?;
        // The kernel hands a System V post straight to a waiter, so the value never shows it.
        let is_handed = matches!(event.lock, Lock::SystemV(_)) && narrator.woken_by(fact).is_some();
        Some(event.value.filter(|_| !is_handed)?.to_string())
    };
    let levels = listed(&Option::<Vec<String>>::from_iter(facts.iter().map(level))?);
    let sets = trace[facts[0]].lock_event()?.verb == LockVerb::Sets;
    Some(if sets { StepResult::Written(levels) } else { StepResult::Levels(levels) })
}

fn of_access(narrator: &Narrator<'_>, entry: usize, access: Access) -> Phrase {
    let actor = narrator.actor(entry);
    if !access.is_on_data() {
        // The object begins at the lowest byte that the call touches.
        let rest = narrator.record.trace[entry + 1..].iter().filter(|it| it.fact().is_none());
        let rest = rest.map_while(|it| {
            let next = it.access().filter(|it| it.continues && it.at.memory == access.at.memory);
            next.filter(|_| it.actor.process == actor.process).map(|next| next.at)
        });
        let object = narrator.lock(Lock::Word(rest.fold(access.at, Ord::min)));
        return Phrase::call(narrator.callee(actor, "futex")).on(object);
    }
    let phrase = Phrase::verb(verb(access.direction)).on(values::variable(narrator, access));
    match (access.kind, &narrator.site(actor).callee) {
        (AccessKind::Atomic, _) => phrase.and("atomically"),
        (_, Some(callee)) => phrase.and(format!("in {}", escaped(callee))),
        (_, None) => phrase,
    }
}

fn of_note(narrator: &Narrator<'_>, entry: usize, note: Note) -> Phrase {
    let actor = narrator.actor(entry);
    let (callee, verb) = (narrator.site(actor).callee.as_deref(), Phrase::verb);
    match note {
        Note::Syscall(name) => {
            let call = Phrase::call(narrator.callee(actor, name));
            semaphores_of(narrator, entry).into_iter().fold(call, Phrase::on)
        }
        Note::Calls(_) if callee.is_some_and(|it| it.ends_with("join")) => {
            Phrase::call(narrator.callee(actor, ""))
        }
        Note::Calls(lock) => Phrase::call(narrator.callee(actor, "call")).on(narrator.lock(lock)),
        Note::Blocks if callee.is_none() => verb("block"),
        Note::Blocks => verb("block").and(format!("in {}", narrator.callee(actor, ""))),
        Note::Wakes => verb("wake"),
        Note::WakesSpuriously(lock) => {
            verb("wait").on(narrator.lock(lock)).and("and will wake spuriously")
        }
        Note::TimesOut => verb("time").and("out"),
        Note::Spins => verb("loop"),
        Note::Crashes => verb("crash"),
        Note::Starts(child) => verb("start").and(child.to_string()),
        Note::Handles { signal } => verb("handle").and(signal_name(signal)),
        Note::Injected { signal } => {
            let from = if narrator.record.is_injected() { "from --inject" } else { "at the end" };
            verb("get").and(format!("{} {from}", signal_name(signal)))
        }
        Note::Exits { status } => verb("exit").and(format!("with status {status}")),
        Note::Dies { signal } => verb("die").and(format!("of {}", signal_name(signal))),
        Note::Prints { .. } => {
            verb("print").and(excerpt(printed(**narrator, entry).unwrap_or_default().0.trim_end()))
        }
    }
}

/// The System V semaphores that the system call at `entry` changes or blocks on.
fn semaphores_of(narrator: &Narrator<'_>, entry: usize) -> Vec<Name> {
    let (trace, task) = (&narrator.record.trace, narrator.actor(entry).task);
    let mut facts = narrator.outcomes(entry);
    if facts.is_empty() && narrator.site(narrator.actor(entry)).calls("sem") {
        let next = narrator.steps_after(entry, task).next();
        let block = next.filter(|&it| trace[it].note() == Some(Note::Blocks));
        facts = block.map_or(&[], |it| narrator.outcomes(it));
    }
    let locks = facts.iter().filter_map(|&it| Some(trace[it].lock_event()?.lock));
    locks.filter(|it| matches!(it, Lock::SystemV(_))).map(|it| narrator.lock(it)).collect()
}

fn of_fact(narrator: &Narrator<'_>, entry: usize, fact: &Fact) -> Phrase {
    let verb = Phrase::verb;
    match fact {
        &Fact::Lock(LockEvent { lock, verb: change, .. }) => {
            let primitive = narrator.site(narrator.actor(entry)).primitive();
            let phrase = match change {
                LockVerb::Sets => verb("set"),
                LockVerb::Takes => verb("take"),
                LockVerb::Gives if primitive == Primitive::Semaphore => verb("post"),
                LockVerb::Gives => verb("unlock"),
                LockVerb::Blocks => verb("block"),
                LockVerb::Signals => verb("signal"),
                LockVerb::TakesBack | LockVerb::GivesBack => verb("change").and("by SEM_UNDO"),
            };
            phrase.on(narrator.lock(lock))
        }
        Fact::Fails(_) => Phrase::call(escaped(narrator.failed_call(entry))),
        Fact::Opens { object, is_new, .. } => {
            verb(if *is_new { "make" } else { "open" }).and(names::object(object))
        }
        Fact::Removes(object) => verb("remove").and(names::object(object)),
        Fact::Inherits { subject, .. } => verb("open").and(narrator.subject(subject)),
        Fact::Resizes { size, .. } => verb("set").and(holding(Holding::Bytes(*size))),
        Fact::Maps { end, .. } => verb("map").and(counted(*end, "byte")),
        Fact::Unmaps(_) => verb("unmap").and("shared memory"),
        Fact::Frees { .. } => verb("free").and("memory"),
        Fact::Faults(address) => verb("touch").and(format!("the address {address:#x}")),
        Fact::ReadsStrayPointer { .. } => verb("read").and("an address"),
        Fact::Runs(program) => verb("run").and(escaped(program)),
        Fact::Passes { passage, .. } => match *passage {
            Passage::Sends { bytes, .. } => verb("send").and(counted(bytes, "byte")),
            Passage::Receives { bytes, .. } => verb("receive").and(counted(bytes, "byte")),
            Passage::Waits => verb("wait").and("to receive"),
        },
        Fact::GetsHangUp => verb("get").and("POLLHUP"),
        Fact::Sleeps(time) => verb("sleep").and(format!("for {time:?}")),
        Fact::HasPastDeadline(_) => verb("give").and("a deadline in the past"),
        Fact::LeavesHandler => verb("leave").and("its signal handler"),
        Fact::Reaps(child) => verb("reap").and(child.to_string()),
        Fact::SetsHandler(signal) => {
            verb("set").and(format!("a handler for {}", signal_name(*signal)))
        }
        Fact::Sends { signal, target } => {
            verb("send").and(format!("{} to {target}", signal_name(*signal)))
        }
        Fact::WritesReadOnly(_) => verb("write").and("to read-only memory"),
        Fact::ReadsRandomDevice => verb("get").and("a value that no seed fixes"),
    }
}
