//! Crashes, leaks and output, in words.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::libc;

use super::content::Help;
use super::names::semaphore_name;
use super::narrator::Narrator;
use super::steps::describe;
use super::wording::Wording;
use crate::checkers::sync::model::bug::Difference;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::record::{Doubling, Leftover, Objection};
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::model::trace::{Event, Note};
use crate::support::os::signals::signal_name;
use crate::support::text::{counted, escaped, excerpt, printable};

const SHOWN_OF_A_LINE: usize = 200;

const DOUBLING_HELP: &str = "call fflush(stdout) before fork. On a terminal each line is flushed \
    anyway, so this shows only in a pipe or a file";

pub fn crash(narrator: &Narrator<'_>, actor: Actor, signal: i32) -> Wording {
    let cause = match signal {
        libc::SIGSEGV => "touches memory that it may not",
        libc::SIGBUS => "touches a mapping beyond the end of its file",
        libc::SIGFPE => "divides by zero",
        libc::SIGABRT => "aborts",
        _ => "runs an illegal instruction",
    };
    let mut wording = Wording::new(format!(
        "{} {cause}, and dies of {}",
        narrator.title(actor),
        signal_name(signal)
    ));
    let callee = narrator.site(actor).callee.as_deref();
    let within = callee.map_or(String::new(), |callee| format!(", in {}", escaped(callee)));
    wording.places.push(narrator.mention(actor, "crash", format!("dies here{within}")));
    wording.notes.extend(last_words(narrator, actor));
    wording
}

/// `end` is the entry at which the first process ends.
pub fn failure(narrator: &Narrator<'_>, end: usize, expected: ExpectedStatus) -> Wording {
    let (actor, ends) = (narrator.actor(end), describe(narrator, end).phrase.text());
    let mut wording =
        Wording::new(format!("the first process {ends}, and status {expected} is expected"));
    // A return from `main` has no line.
    let mut earlier = narrator.steps_before(end + 1, Some(actor.process));
    let last = earlier.find(|&it| narrator.site(narrator.actor(it)).is_own).unwrap_or(end);
    let label = if last == end { "ends here" } else { "takes its last step here" };
    wording.places.push(narrator.mention(narrator.actor(last), "exit", label));
    wording.notes.extend(last_words(narrator, actor));
    if let Some(code) = narrator.record.status.and_then(|it| it.code()) {
        wording.notes.push(format!(
            "if status {code} is right for this program, give --status {code} or --status any"
        ));
    }
    wording
}

pub fn wrong_result(narrator: &Narrator<'_>, Objection { status, lines }: &Objection) -> Wording {
    let said = Vec::from_iter(lines.iter().map(|line| shortened(&line.replace('\t', " "))));
    let message = if said.is_empty() {
        format!("the judge ends with {}, and says nothing", ending(Some(*status)))
    } else {
        said.join("\n")
    };
    let mut wording = Wording::new(message);
    let (results, name) = (narrator.record.results(), narrator.record.results_name());
    wording.notes.extend(
        results.start().is_empty().then(|| format!("the run has written nothing to {name}")),
    );
    wording
}

fn last_words(narrator: &Narrator<'_>, actor: Actor) -> Option<String> {
    let own = narrator.last_words(actor.process).map(|line| ("its", line));
    let (whose, line) = own.or_else(|| Some(("the", narrator.record.stderr.last_line()?)))?;
    Some(format!("{whose} last line on stderr: {}", shortened(&line)))
}

/// There is at least one.
pub fn leak(narrator: &Narrator<'_>, leaks: &[Leftover]) -> Wording {
    let what = match leaks {
        [only] => format!("{} is", removal(&only.resource).0),
        _ => format!("{} are", counted(leaks.len() as u64, "object")),
    };
    let mut calls: Vec<&str> = leaks.iter().map(|leak| removal(&leak.resource).1).collect();
    calls.sort_unstable();
    calls.dedup();
    let help = format!(
        "call {} on every way out, Ctrl-C included. What is left lasts until the machine restarts, \
         and a run that uses its name or key finds the old contents",
        calls.join(" and ")
    );
    let mut wording = Wording::new(format!("all processes have ended, and {what} still there"));
    wording.help = Some(Help::untested(help));
    wording.why.push(format!(
        "no call of {} removes {} after {} made",
        calls.join(" or "),
        if leaks.len() == 1 { "it" } else { "them" },
        if leaks.len() == 1 { "it is" } else { "they are" }
    ));
    for leak in leaks {
        let actor = leak.maker;
        let label = format!("makes {}", removal(&leak.resource).0);
        wording.places.push(narrator.mention(actor, &narrator.callee(actor, "create"), label));
    }
    wording
}

/// Its name, and the call that removes it.
fn removal(resource: &Resource) -> (String, &'static str) {
    match resource {
        Resource::Name(path) | Resource::File(path) => match semaphore_name(path) {
            Some(name) => (format!("the semaphore {name} ({})", printable(path)), "sem_unlink"),
            None => (printable(path), "shm_unlink"),
        },
        Resource::Segment(_) => ("a System V segment".to_owned(), "shmctl(id, IPC_RMID, NULL)"),
        Resource::SemaphoreSet(_) => {
            ("a System V semaphore set".to_owned(), "semctl(id, 0, IPC_RMID)")
        }
        Resource::MessageQueue(_) => {
            ("a System V message queue".to_owned(), "msgctl(id, IPC_RMID, NULL)")
        }
        Resource::Queue(name) => {
            (format!("the message queue {}", printable(name.as_ref())), "mq_unlink")
        }
    }
}

pub fn doubled_output(
    narrator: &Narrator<'_>,
    Doubling { fork, bytes, writers: [first, second] }: &Doubling,
) -> Wording {
    let text = excerpt(&String::from_utf8_lossy(bytes));
    let message = format!("{text} is printed by both {first} and {second}");
    let mut wording = Wording::new(message);
    wording.help = Some(Help::untested(DOUBLING_HELP));
    wording.why.push("the fork copies the buffer of stdout with that in it, and each process later writes its copy".to_owned());
    let label = "forks with that still in the buffer of stdout".to_owned();
    wording.places.push(narrator.mention(*fork, "fork", label));
    wording
}

/// The other run's seed comes first. `name` is stdout, or the file that takes its place.
pub fn differing_output(name: &str, seeds: [u64; 2], difference: &Difference) -> Wording {
    let between = format!("between seeds {} and {}", seeds[0], seeds[1]);
    let line =
        |text: &Option<String>| text.as_deref().map_or("(no such line)".to_owned(), shortened);
    let (message, sides) = match difference {
        Difference::Line { number, texts } => (
            format!("line {number} of {name} differs {between}"),
            Vec::from_iter(texts.iter().map(line)),
        ),
        Difference::LateLine => {
            (format!("{name} differs {between}, beyond its first 4 MiB"), Vec::new())
        }
        Difference::Status(statuses) => {
            (format!("the exit status differs {between}"), statuses.map(ending).into())
        }
    };
    let notes =
        seeds.iter().zip(sides).map(|(seed, side)| format!("seed {seed}: {side}")).collect();
    Wording { notes, ..Wording::new(message) }
}

/// What `--inject` did in this run.
pub fn injection(narrator: &Narrator<'_>) -> Option<String> {
    let sent = narrator.record.trace.iter().filter_map(|entry| match entry.event {
        Event::Note(Note::Injected { signal }) => Some((entry.actor, signal)),
        _ => None,
    });
    Some(match Vec::from_iter(sent)[..] {
        _ if !narrator.record.is_injected() => return None,
        [] => return None,
        [(victim, signal)] => {
            let place = &narrator.site(victim).shown()[0];
            format!("--inject sent {} to {}, at {place}", signal_name(signal), victim.process)
        }
        [(_, signal), ..] => format!("--inject sent {} to all processes", signal_name(signal)),
    })
}

/// "exit status 0", "SIGKILL".
pub fn ending(status: Option<ExitStatus>) -> String {
    match status.map(|status| (status.code(), status.signal())) {
        Some((Some(code), _)) => format!("exit status {code}"),
        Some((_, signal)) => format!("death by {}", signal_name(signal.unwrap_or(0))),
        None => "no exit".to_owned(),
    }
}

pub fn shortened(line: &str) -> String {
    escaped(&String::from_iter(line.chars().take(SHOWN_OF_A_LINE)))
}

/// Says so if a wait on a condition has ended with no signal in this run.
pub fn spurious_wake(narrator: &Narrator<'_>) -> Option<String> {
    narrator.record.trace.iter().find_map(|entry| {
        let Note::WakesSpuriously(condition) = entry.note()? else { return None };
        Some(format!(
            "{} wakes spuriously from its wait on {} ({}). POSIX lets a wait return with no signal, \
             so the condition must be tested in a `while` loop",
            narrator.who(entry.actor),
            narrator.lock(condition),
            narrator.site(entry.actor).shown()[0],
        ))
    })
}
