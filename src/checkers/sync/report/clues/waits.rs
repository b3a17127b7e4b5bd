//! Why a wait lasts.

use super::reason::{Reason, times};
use crate::checkers::sync::model::ids::{Actor, Lock, ProcessId};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::values;
use crate::support::text::{counted, listed};

pub fn circle(it: &Narrator<'_>, links: &[[usize; 2]]) -> Reason {
    let link = |&[taking, wait]: &[usize; 2]| {
        format!(
            "{} holds {} and waits for {}",
            it.who(it.actor(taking)),
            it.lock_in(taking),
            it.lock_in(wait)
        )
    };
    Reason::helped(
        Vec::from_iter(links.iter().map(link)).join("; "),
        "take these locks in the same order everywhere",
    )
}

pub fn kept(it: &Narrator<'_>, taking: usize, fate: Option<usize>, is_given_back: bool) -> Reason {
    let (taken, name) = (it.clause(taking), it.lock_in(taking));
    let Some(fate) = fate else {
        return Reason::new(format!("{taken}, and does not give it back"));
    };
    let (at, lock) =
        (it.at(fate), |entry: usize| it.record.trace[entry].lock_event().map(|it| it.lock));
    let (why, help) = match it.record.trace[fate].note() {
        Some(Note::Exits { .. }) => (format!("{taken}, and exits{at} without giving it back"), format!("give {name} back on every way out")),
        Some(Note::Dies { .. }) => (
            format!("{taken}, and {} without giving it back", it.deed(fate)),
            "the kernel gives a dead process's lock back only with SEM_UNDO, or if it is a robust mutex".to_owned(),
        ),
        _ if lock(fate) == lock(taking) => (
            format!("{taken}, and waits for it again{at} without having given it back"),
            format!("give {name} back on every path to the second wait"),
        ),
        _ => {
            let why = format!("{taken}, and still holds it when it {}{at}", it.deed(fate));
            return Reason::helped(why, format!("do not hold {name} during that wait: wait first, or give it back before"));
        }
    };
    Reason { why, help: is_given_back.then_some(help) }
}

pub fn full_pipe(it: &Narrator<'_>, wait: usize, readers: &[(ProcessId, i32)]) -> Reason {
    let readers = listed(&Vec::from_iter(readers.iter().map(|it| it.0.to_string())));
    Reason::helped(
        format!(
            "the pipe that {} writes to{} is full. Its reading end is open in {readers}, where nothing reads it",
            it.doer(wait),
            it.at(wait)
        ),
        "read all of the pipe first, and only then wait for its writer",
    )
}

pub fn open_pipe(it: &Narrator<'_>, wait: usize, writers: &[(ProcessId, i32)]) -> Reason {
    let holder = |&(process, descriptor): &(ProcessId, i32)| {
        format!(
            "{process}{} (descriptor {descriptor})",
            if process == it.actor(wait).process { " itself" } else { "" }
        )
    };
    let holders = listed(&Vec::from_iter(writers.iter().map(holder)));
    let why = format!(
        "the pipe that {} reads{} is empty, and its writing end is still open in {holders}",
        it.doer(wait),
        it.at(wait)
    );
    // A writer that waits for something else may well be meant to write.
    let has_idle_writer = writers.iter().any(|&(process, _)| {
        let last = it.steps_before(it.record.trace.len(), Some(process)).next();
        process == it.actor(wait).process
            || last.is_some_and(|step| it.site(it.actor(step)).calls("wait"))
    });
    let help = "a read sees the end of a pipe only when every process has closed its writing end";
    Reason { why, help: has_idle_writer.then(|| help.to_owned()) }
}

pub fn unreaped(it: &Narrator<'_>, parent: Actor, ends: &[usize], handlings: &[usize]) -> Reason {
    let children = Vec::from_iter(ends.iter().map(|&end| it.actor(end)));
    let (has, is) = if ends.len() == 1 { ("has", "is") } else { ("have", "are") };
    Reason::helped(
        format!(
            "{} {has} ended and {is} not reaped. {} has handled SIGCHLD {}, and those that come while one is pending count as that one",
            it.titles(&children),
            it.title(parent),
            times(handlings.len())
        ),
        "reap in a loop in the handler: while (waitpid(-1, NULL, WNOHANG) > 0)",
    )
}

pub fn early_signal(it: &Narrator<'_>, handling: usize, wait: usize) -> Reason {
    let why = format!(
        "{} {} before it {}{}, and no other signal comes",
        it.doer(handling),
        it.deed(handling),
        it.deed(wait),
        it.at(wait)
    );
    let help =
        "block the signal, test the flag that its handler sets, and then wait with sigsuspend";
    Reason { why, help: it.site(it.actor(wait)).calls("pause").then(|| help.to_owned()) }
}

pub fn history(
    it: &Narrator<'_>,
    (waiter, lock): (Actor, Lock),
    setting: Option<usize>,
    posts: &[usize],
    takings: usize,
) -> Reason {
    let (name, last) =
        (it.lock(lock), posts.last().map(|&post| format!("{}{}", it.doer(post), it.at(post))));
    if it.site(waiter).primitive() == Primitive::Condition {
        let Some(last) = last else { return Reason::new(format!("{name} is never signalled")) };
        return Reason::new(format!(
            "{name} is signalled {}, last by {last}, and no signal is kept for a later or a second waiter",
            times(posts.len())
        ));
    }
    let began = setting.map_or(String::new(), |entry| {
        format!(" began at {}{} and", it.value_in(entry), it.at(entry))
    });
    let posted = last.map_or("never posted".to_owned(), |last| {
        format!(
            "posted {}{} by {last}",
            times(posts.len()),
            if posts.len() > 1 { ", last" } else { "," }
        )
    });
    let taken = if takings == 0 {
        String::new()
    } else {
        format!(". It has been taken {}", times(takings))
    };
    Reason::new(format!("{name}{began} was {posted}{taken}"))
}

pub fn too_few(
    it: &Narrator<'_>,
    lock: Lock,
    setting: Option<usize>,
    count: u32,
    come: usize,
) -> Reason {
    let at = setting.map_or(String::new(), |entry| it.at(entry));
    let have = if come == 1 { "has" } else { "have" };
    Reason::new(format!("{} is made for {count}{at}, and only {come} {have} come", it.lock(lock)))
}

pub fn other_messages(it: &Narrator<'_>, wait: usize, others: i32) -> Reason {
    let (held, who, at) = (counted(others as u64, "message"), it.doer(wait), it.at(wait));
    Reason::new(format!("the queue holds {held}, but none of the type that {who} asks for{at}"))
}

pub fn starved(it: &Narrator<'_>, wait: usize) -> Reason {
    let later = (wait..it.record.trace.len()).filter(|&entry| it.is_step(entry)).count();
    Reason::new(format!(
        "{}, and has not got it {} later",
        it.clause(wait),
        counted(later as u64, "step")
    ))
}

pub fn in_loop(
    it: &Narrator<'_>,
    looper: Actor,
    read: Option<usize>,
    write: Option<usize>,
) -> Reason {
    let Some(read) = read else {
        let why = format!("the loop of {} touches no shared memory", it.title(looper));
        let help = "after a fork an ordinary variable is a private copy, and the compiler may read a plain one only once. \
            To wait for another process, use a semaphore in shared memory";
        return Reason { why, help: (it.record.processes > 1).then(|| help.to_owned()) };
    };
    let value =
        values::value(it, it.access(read)).map_or(String::new(), |value| format!(" as {value}"));
    let last = write.map_or("nobody writes it".to_owned(), |entry| {
        format!("the last write to it is by {}{}", it.doer(entry), it.at(entry))
    });
    Reason::new(format!(
        "{} {}{value} again and again{}, and {last}",
        it.doer(read),
        it.deed(read),
        it.at(read)
    ))
}
