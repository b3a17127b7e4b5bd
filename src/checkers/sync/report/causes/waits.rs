//! Why a wait or a loop lasts.

use super::sentence::{Sentence, times};
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, Lock, ProcessId};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::report::narrator::Narrator;
use crate::checkers::sync::report::values;
use crate::support::os::signals::signal_name;
use crate::support::text::{counted, listed};

pub fn circular(run: &Narrator<'_>, links: &[[usize; 2]]) -> Sentence {
    let link = |&[taking, wait]: &[usize; 2]| {
        format!(
            "{} holds {} and waits for {}",
            run.actor_name(taking),
            run.lock_in(taking),
            run.lock_in(wait)
        )
    };
    Sentence::new(Vec::from_iter(links.iter().map(link)).join("; "))
}

pub fn held(run: &Narrator<'_>, taking: usize, outcome: Option<usize>) -> Sentence {
    let taken = run.clause(taking);
    let Some(outcome) = outcome else {
        return Sentence::new(format!("{taken}, and does not give it back"));
    };
    let lock = |entry: usize| run.record.lock_at(entry);
    let at = run.at(outcome);
    match run.record.trace[outcome].note() {
        Some(Note::Exits { .. }) => {
            Sentence::new(format!("{taken}, and exits{at} without giving it back"))
        }
        Some(Note::Dies { .. }) => Sentence::helped(
            format!("{taken}, and {} without giving it back", run.action(outcome)),
            "the kernel gives a dead process's lock back only with SEM_UNDO, or if it is a robust mutex",
        ),
        _ if lock(outcome) == lock(taking) => Sentence::new(format!(
            "{taken}, and waits for it again{at} when nobody has posted or unlocked it since"
        )),
        _ => Sentence::new(format!(
            "{taken}, and still holds it when it {}{at}",
            run.action(outcome)
        )),
    }
}

pub fn in_handler(run: &Narrator<'_>, taking: usize, handling: usize, wait: usize) -> Sentence {
    let signal = match run.record.trace[handling].note() {
        Some(Note::Handles { signal }) => signal_name(signal),
        _ => "a signal".to_owned(),
    };
    Sentence::helped(
        format!(
            "{}, {signal} interrupts it, and the signal handler waits for the same lock{}",
            run.clause(taking),
            run.at(wait)
        ),
        format!(
            "{} is not async-signal-safe. In the handler only set a flag of type volatile sig_atomic_t, and do the rest outside",
            run.callee(run.actor(wait), "a wait")
        ),
    )
}

pub fn posts(
    run: &Narrator<'_>,
    (waiter, lock): (Actor, Lock),
    setting: Option<usize>,
    posts: &[usize],
    takings: usize,
) -> Sentence {
    let (name, last) = (
        run.lock(lock),
        posts.last().map(|&post| format!("{}{}", run.actor_name(post), run.at(post))),
    );
    let by = |last: String| {
        format!("{}, {}by {last}", times(posts.len()), if posts.len() > 1 { "last " } else { "" })
    };
    if run.site(waiter).primitive() == Primitive::Condition {
        return Sentence::new(match last.map(by) {
            Some(by) => format!(
                "{name} is signalled {by}, and no signal is kept for a later or a second waiter"
            ),
            None => format!("{name} is never signalled"),
        });
    }
    let began = setting.map_or(String::new(), |entry| {
        format!(" began at {}{} and", run.value_in(entry), run.at(entry))
    });
    let posted = last.map_or("never posted".to_owned(), |last| format!("posted {}", by(last)));
    let taken =
        if takings == 0 { String::new() } else { format!(", and taken {}", times(takings)) };
    Sentence::new(format!("{name}{began} was {posted}{taken}"))
}

pub fn too_few(
    run: &Narrator<'_>,
    lock: Lock,
    setting: Option<usize>,
    count: u32,
    come: usize,
) -> Sentence {
    let at = setting.map_or(String::new(), |entry| run.at(entry));
    let have = if come == 1 { "has" } else { "have" };
    Sentence::new(format!(
        "{} is made for {count}{at}, and only {come} {have} come",
        run.lock(lock)
    ))
}

pub fn full_pipe(run: &Narrator<'_>, wait: usize, readers: &[(ProcessId, i32)]) -> Sentence {
    let readers = listed(&Vec::from_iter(readers.iter().map(|it| it.0.to_string())));
    Sentence::helped(
        format!(
            "the pipe that {} writes to{} is full, and its reading end is open in {readers}, where nothing reads it",
            run.actor_name(wait),
            run.at(wait)
        ),
        "a pipe holds only 64 KiB, so it must be read while its writer runs, and not only after a wait for that",
    )
}

pub fn open_pipe(
    run: &Narrator<'_>,
    wait: usize,
    writers: &[(ProcessId, i32)],
    is_forgotten: bool,
) -> Sentence {
    let holder = |&(process, descriptor): &(ProcessId, i32)| {
        let itself = if process == run.actor(wait).process { " itself" } else { "" };
        format!("{process}{itself} (descriptor {descriptor})")
    };
    let (who, at, holders) =
        (run.actor_name(wait), run.at(wait), listed(&Vec::from_iter(writers.iter().map(holder))));
    let help = "a read sees the end of a pipe only when every process has closed its writing end";
    Sentence {
        text: format!(
            "the pipe that {who} reads{at} is empty, and its writing end is still open in {holders}"
        ),
        help: is_forgotten.then(|| help.to_owned()),
    }
}

pub fn own_message(run: &Narrator<'_>, sending: usize, receiving: usize) -> Sentence {
    let help = match run.site(run.actor(receiving)).calls("msgrcv") {
        true => {
            "msgrcv gives a message to whoever asks first, so use one message type for each receiver"
        }
        false => {
            "what is sent goes to whoever reads first, so use one pipe or queue for each direction"
        }
    };
    let (who, at, sent) = (run.actor_name(receiving), run.at(receiving), run.at(sending));
    Sentence::helped(
        format!("{who} receives{at} its own message, which it has sent itself{sent}"),
        help,
    )
}

pub fn other_messages(run: &Narrator<'_>, wait: usize, others: i32) -> Sentence {
    let (held, who, at) = (counted(others as u64, "message"), run.actor_name(wait), run.at(wait));
    Sentence::new(format!("the queue holds {held}, but none of the type that {who} asks for{at}"))
}

pub fn unreaped(
    run: &Narrator<'_>,
    parent: Actor,
    ends: &[usize],
    handlings: &[usize],
) -> Sentence {
    let children = run.titles(&Vec::from_iter(ends.iter().map(|&end| run.actor(end))));
    let (has, is) = if ends.len() == 1 { ("has", "is") } else { ("have", "are") };
    Sentence::helped(
        format!(
            "{children} {has} ended and {is} not reaped: {} has handled SIGCHLD only {}, since those that come while one is pending count as that one",
            run.who(parent),
            times(handlings.len())
        ),
        "reap in a loop in the handler: while (waitpid(-1, NULL, WNOHANG) > 0)",
    )
}

pub fn early_signal(run: &Narrator<'_>, handling: usize, wait: usize) -> Sentence {
    let (who, handles) = (run.actor_name(handling), run.action(handling));
    let help =
        "block the signal, test the flag that its handler sets, and then wait with sigsuspend";
    Sentence {
        text: format!(
            "{who} {handles} before it {}{}, and no other signal comes",
            run.action(wait),
            run.at(wait)
        ),
        help: run.site(run.actor(wait)).calls("pause").then(|| help.to_owned()),
    }
}

pub fn polls(run: &Narrator<'_>, read: usize, write: Option<usize>) -> Sentence {
    let value =
        values::value(run, run.access(read)).map_or(String::new(), |value| format!(" as {value}"));
    let last = write.map_or("nobody else writes it".to_owned(), |entry| {
        format!("the last write to it is by {}{}", run.actor_name(entry), run.at(entry))
    });
    Sentence::new(format!(
        "{} {}{value} again and again{}, and {last}",
        run.actor_name(read),
        run.action(read),
        run.at(read)
    ))
}

pub fn closed(run: &Narrator<'_>, step: usize) -> Sentence {
    let (who, call, at) =
        (run.actor_name(step), run.callee(run.actor(step), "its call"), run.at(step));
    let (gets, help) = match run.record.trace[step].fact() {
        Some(Fact::GetsHangUp) => (
            "POLLHUP",
            "poll sets POLLHUP even if events does not ask for it. Test revents for it, and then leave the loop or stop polling that descriptor",
        ),
        _ => ("the end of the file", "read gives 0 at the end of the file. Leave the loop then"),
    };
    Sentence::helped(
        format!(
            "the other end is closed, so {who} gets {gets} from {call}{at} at once, again and again"
        ),
        help,
    )
}

pub fn private_loop(run: &Narrator<'_>, looper: Actor) -> Sentence {
    let help = "after a fork an ordinary variable is a private copy. Another process can change only what is in shared memory";
    Sentence {
        text: format!("the loop of {} touches no shared memory", run.title(looper)),
        help: (run.record.processes > 1).then(|| help.to_owned()),
    }
}

pub fn starved(run: &Narrator<'_>, wait: usize) -> Sentence {
    let later = (wait..run.record.trace.len()).filter(|&entry| run.is_step(entry)).count();
    Sentence::new(format!(
        "{}, and has not got it {} later",
        run.clause(wait),
        counted(later as u64, "step")
    ))
}
