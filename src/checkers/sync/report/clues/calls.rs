//! Calls that have failed, and processes that have ended early.

use nix::errno::Errno;
use nix::libc::{EAGAIN, EBUSY, EINTR, EINVAL, ETIMEDOUT};

use super::reason::Reason;
use crate::checkers::sync::model::fact::{Fact, Subject};
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::trace::{AccessKind, Note};
use crate::checkers::sync::report::ends::shortened;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::steps::errno_name;
use crate::support::os::signals::signal_name;
use crate::support::text::escaped;

pub fn failed(it: &Narrator<'_>, entry: usize, because: Option<usize>) -> Reason {
    let (actor, call) = (it.actor(entry), escaped(it.failed_call(entry)));
    let (errno, subject) =
        it.failure(entry).map_or((0, None), |it| (it.errno, it.subject.as_ref()));
    let on = subject.map_or(String::new(), |subject| format!(" on {}", it.subject(subject)));
    let (who, at, name) = (it.doer(entry), it.at(entry), errno_name(errno));
    let why = format!(
        "{who} calls {call}{on}{at}, which fails with {name} ({})",
        Errno::from_raw(errno).desc()
    );
    let handled = it.record.trace[..entry]
        .iter()
        .rev()
        .filter(|it| it.actor.task == actor.task)
        .find_map(|it| {
            if let Note::Handles { signal } = it.note()? { Some(signal_name(signal)) } else { None }
        });
    let goes_on = || {
        let mut accesses =
            it.steps_after(entry, actor.task).filter_map(|step| it.record.trace[step].access());
        accesses.any(|it| it.kind == AccessKind::Plain)
    };
    let has_inner_slash =
        matches!(subject, Some(Subject::Name(name)) if name.trim_start_matches('/').contains('/'));
    match (errno, because.map(|entry| (entry, it.record.trace[entry].fact()))) {
        (EINTR, _) => Reason::helped(
            format!(
                "{} cuts short the {call} of {who}{at}. It fails with EINTR, and is not tried again",
                handled.unwrap_or("a signal".to_owned())
            ),
            format!(
                "call it again for as long as it fails so: while ({call}(...) == -1 && errno == EINTR) {{}}"
            ),
        ),
        (EAGAIN | EBUSY | ETIMEDOUT, _) if call != "fork" && goes_on() => Reason::helped(
            format!("{why}, and it goes on without the lock"),
            format!("go on only if {call} has succeeded"),
        ),
        (_, Some((removal, Some(Fact::Removes(_))))) => Reason::helped(
            format!("{why}, since {} has removed that{}", it.doer(removal), it.at(removal)),
            "remove it only when every process is done with it: in the parent, after it has waited for all its children",
        ),
        (_, Some((making, _))) => Reason::helped(
            format!("{why}, since {} makes that only later{}", it.doer(making), it.at(making)),
            "make it before the fork, or have its users wait until it is there",
        ),
        (EINVAL, _) if has_inner_slash => Reason::helped(
            why,
            format!(
                "the name may have a slash only at its start{}",
                if call == "sem_open" { ". Test the result against SEM_FAILED" } else { "" }
            ),
        ),
        _ => Reason::new(why),
    }
}

pub fn runs_on(it: &Narrator<'_>, exec: usize, step: usize) -> Reason {
    Reason::helped(
        format!(
            "the exec of {}{} comes back, and it then {}{}, as its parent does",
            it.doer(exec),
            it.at(exec),
            it.deed(step),
            it.at(step)
        ),
        "exec returns only if it has failed. Follow it with perror and _exit(127)",
    )
}

pub fn no_exit(it: &Narrator<'_>, fork: usize) -> Reason {
    let (who, at) = (it.doer(fork), it.at(fork));
    Reason::helped(
        format!("{who} does its own part, and then goes on in its parent's code and forks{at}"),
        "unless that is meant, end the child's part with exit",
    )
}

pub fn killed(it: &Narrator<'_>, sending: usize, death: usize, handler: Option<Actor>) -> Reason {
    let why = format!("{}, which dies of it", it.clause(sending));
    match handler {
        Some(handler) => Reason::helped(
            format!(
                "{why}. In other orders, {} has set a handler by then ({})",
                it.doer(death),
                it.site(handler).shown()[0]
            ),
            "set the handler, or block the signal, before the fork. The child inherits both",
        ),
        None => Reason::new(why),
    }
}

pub fn gave_up(it: &Narrator<'_>, end: usize) -> Reason {
    let words = it.last_words(it.actor(end).process);
    let said = words.map_or(String::new(), |line| {
        format!(", and its last line on stderr is \"{}\"", shortened(&line))
    });
    Reason::new(it.clause(end) + &said)
}
