//! The faults that show in how processes end, and in what they leave: crashes, leaks and output.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::libc;

use super::fault::{Fault, Mark, Witness};
use super::names::{Evidence, semaphore_name};
use super::steps::last_steps;
use crate::os::signals::signal_name;
use crate::os::tracing::ipc::SystemV;
use crate::sync_check::control::leftovers::{Leftover, Object};
use crate::sync_check::control::output::Printed;
use crate::sync_check::control::record::{Actor, Doubling};
use crate::sync_check::order::trace::{Event, Note};
use crate::sync_check::settings::Kind;
use crate::text::{counted, escaped, excerpt, printable};

const STEPS_BEFORE_CRASH: usize = 10;
const SHOWN_OF_A_LINE: usize = 200;

const DOUBLING_HELP: &str = "call fflush(stdout) before fork. On a terminal each line is flushed \
    anyway, so this shows only in a pipe or a file";
const OUTPUT_HELP: &str = "print in an order that semaphores fix, and fflush before handing the \
    turn on; or let one process do all the printing. A printed pid always differs";

/// What a run gave, to hold other runs against.
pub struct Outcome {
    pub seed: u64,
    pub stdout: Printed,
    pub status: Option<ExitStatus>,
}

pub fn crash(evidence: Evidence<'_>, actor: Actor, signal: i32) -> Fault {
    let (cause, help) = match signal {
        libc::SIGSEGV => (
            "touches memory that it may not",
            "check that mmap, shmat and sem_open succeeded. A pointer in shared memory is good only where its target is shared too. Endless recursion ends so as well",
        ),
        libc::SIGBUS => (
            "touches a mapping beyond the end of its file",
            "ftruncate the file to its size before any process uses the mapping",
        ),
        libc::SIGFPE => {
            ("divides by zero", "test the divisor, and under the same hold of the lock")
        }
        libc::SIGABRT => (
            "aborts",
            "if an assertion failed in this order only, look for a lock that is dropped between a test and the act that relies on it",
        ),
        _ => (
            "runs an illegal instruction",
            "look for a function with no return, or a call through a bad pointer",
        ),
    };
    let message = format!("{} {cause}, and dies of {}", actor.process, signal_name(signal));
    let mut fault = Fault::new(Kind::Crash, message, help);
    let site = evidence.site(actor);
    let within =
        site.callee.as_deref().map_or(String::new(), |callee| format!(", in {}", escaped(callee)));
    fault.witnesses.push(Witness {
        actor,
        does: "crash".to_owned(),
        label: format!("dies here{within}"),
    });
    fault.notes.extend(
        evidence
            .record
            .stderr
            .last_line()
            .map(|line| format!("the last line on stderr: {}", shortened(&line))),
    );
    fault.steps = last_steps(evidence, None, evidence.record.trace.len(), STEPS_BEFORE_CRASH);
    fault.marks.insert(Mark::Stack(vec![site.place().clone()]));
    fault
}

/// There is at least one.
pub fn leak(evidence: Evidence<'_>, leaks: &[&Leftover]) -> Fault {
    let what = match leaks {
        [only] => format!("{} is", describe(&only.object).0),
        _ => format!("{} are", counted(leaks.len() as u64, "object")),
    };
    let mut calls: Vec<&str> = leaks.iter().map(|leak| describe(&leak.object).1).collect();
    calls.sort_unstable();
    calls.dedup();
    let help = format!(
        "call {} on every way out, Ctrl-C included. What is left lasts until the machine restarts, \
         and the next run finds it with its old contents",
        calls.join(" and ")
    );
    let mut fault =
        Fault::new(Kind::Leak, format!("all processes have ended, and {what} still there"), &help);
    for leak in leaks {
        let actor = Actor { process: leak.maker, site: leak.site };
        let label = format!("makes {}", describe(&leak.object).0);
        fault.witnesses.push(Witness { actor, does: evidence.callee(actor, "create"), label });
        fault.marks.insert(Mark::Stack(evidence.site(actor).places.clone()));
    }
    fault
}

/// Its name, and the call that removes it.
fn describe(object: &Object) -> (String, &'static str) {
    match object {
        Object::Name(path) | Object::Obstacle(path) => match semaphore_name(path) {
            Some(name) => (format!("the semaphore {name} ({})", printable(path)), "sem_unlink"),
            None => (printable(path), "shm_unlink"),
        },
        Object::SystemV(SystemV::Segment, _) => {
            ("a System V segment".to_owned(), "shmctl(id, IPC_RMID, NULL)")
        }
        Object::SystemV(SystemV::SemaphoreSet, _) => {
            ("a System V semaphore set".to_owned(), "semctl(id, 0, IPC_RMID)")
        }
        Object::SystemV(SystemV::MessageQueue, _) => {
            ("a System V message queue".to_owned(), "msgctl(id, IPC_RMID, NULL)")
        }
        Object::Queue(name) => (format!("the message queue {}", escaped(name)), "mq_unlink"),
    }
}

pub fn doubled_output(
    evidence: Evidence<'_>,
    Doubling { fork, bytes, writers: [first, second] }: &Doubling,
) -> Fault {
    let text = excerpt(&String::from_utf8_lossy(bytes));
    let message = format!("{text} is printed by both {first} and {second}");
    let mut fault = Fault::new(Kind::DoubledOutput, message, DOUBLING_HELP);
    let label = "forks with that still in the buffer of stdout".to_owned();
    fault.witnesses.push(Witness { actor: *fork, does: "fork".to_owned(), label });
    fault.marks.insert(Mark::Stack(evidence.site(*fork).places.clone()));
    fault
}

/// `None` if the run gave the same as `other`.
pub fn differing_output(evidence: Evidence<'_>, other: &Outcome) -> Option<Fault> {
    let record = evidence.record;
    let (seeds, mut notes) = ([other.seed, record.seed], Vec::new());
    let between = format!("between seeds {} and {}", seeds[0], seeds[1]);
    let message = if !record.stdout.is_same_as(&other.stdout) {
        let texts =
            [&other.stdout.start, &record.stdout.start].map(|it| String::from_utf8_lossy(it));
        let [mut theirs, mut ours] = texts.each_ref().map(|text| text.split_inclusive('\n'));
        let pairs = std::iter::repeat_with(|| [theirs.next(), ours.next()]);
        match (1..).zip(pairs.take_while(|it| *it != [None; 2])).find(|(_, [a, b])| a != b) {
            Some((number, lines)) => {
                let shown = |line: Option<&str>| {
                    line.map_or("(no such line)".to_owned(), |it| {
                        shortened(it.trim_end_matches('\n'))
                    })
                };
                notes.extend(
                    seeds
                        .iter()
                        .zip(lines)
                        .map(|(seed, line)| format!("seed {seed}: {}", shown(line))),
                );
                format!("line {number} of stdout differs {between}")
            }
            None => format!("stdout differs {between}, beyond its first 4 MiB"),
        }
    } else if record.status != other.status {
        notes.extend(
            seeds
                .iter()
                .zip([other.status, record.status])
                .map(|(seed, it)| format!("seed {seed}: {}", ending(it))),
        );
        format!("the exit status differs {between}")
    } else {
        return None;
    };
    let fault = Fault::new(Kind::Output, message, OUTPUT_HELP);
    Some(Fault { notes, other_seed: Some(other.seed), marks: [Mark::Any].into(), ..fault })
}

/// What `--inject` did in this run.
pub fn injection(evidence: Evidence<'_>) -> Option<String> {
    let sent = evidence.record.trace.iter().filter_map(|entry| match entry.event {
        Event::Note(Note::Injected { signal }) => Some((entry, signal)),
        _ => None,
    });
    Some(match Vec::from_iter(sent)[..] {
        [] => return None,
        [(victim, signal)] => {
            let place = evidence.stacks[victim.site].place_and_caller();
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
