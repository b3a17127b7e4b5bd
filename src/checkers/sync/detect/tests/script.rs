//! A run, written out: `0 sets a 1; 0 starts 1; 1 takes a; 1 writes x`.
//!
//! A step is a process, a verb and what that is on. `a` to `d` are semaphores in shared memory, `p`
//! is a private one, and other letters are variables. Steps with the same words have the same line.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::libc::{EINTR, SIGSEGV};

use crate::checkers::sync::detect::findings::{Detector, Finding};
use crate::checkers::sync::model::cause::Link;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, Failure, LockEvent, LockVerb};
use crate::checkers::sync::model::ids::*;
use crate::checkers::sync::model::place::{Line, Place};
use crate::checkers::sync::model::program::{Program, Site};
use crate::checkers::sync::model::record::{
    Awaited, Backing, Ending, Memory, Move, Record, Waiter,
};
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::Direction::{Read, Update, Write};
use crate::checkers::sync::model::trace::*;

#[derive(Default)]
pub struct Script {
    pub record: Record,
    program: Program,
    named: BTreeSet<MemoryId>,
    steps: Vec<String>,
    values: BTreeMap<Lock, i32>,
    waiters: Vec<Waiter>,
}

impl Script {
    pub fn new(text: &str) -> Self {
        let (mut script, mut lines) = (Self::default(), Vec::new());
        let memory =
            Memory { backing: Backing::Anonymous, size: 4096, mapped_at: SiteId(0), inode: 1 };
        script.record = Record {
            memories: vec![memory],
            processes: 1,
            sees_private_locks: true,
            ending: Ending::Finished,
            ..Record::default()
        };
        for step in text.split(';').map(str::trim) {
            let (process, line) = step.split_once(' ').unwrap();
            if !lines.contains(&line) {
                lines.push(line);
                script.program.sites.push(site(line, lines.len() as u32));
            }
            let site = SiteId(lines.iter().position(|it| *it == line).unwrap() as u32);
            script.add(actor(process, site), step);
        }
        if !script.waiters.is_empty() {
            script.record.ending = Ending::Blocked(script.waiters.clone());
        }
        script
    }

    pub fn evidence(&self) -> Evidence<'_> {
        Evidence { record: &self.record, program: &self.program, named: &self.named }
    }

    pub fn found(&self) -> Vec<Finding> {
        Detector::new(&[], Default::default()).survey(self.evidence())
    }

    /// The steps that have made these entries.
    pub fn quote(&self, entries: impl IntoIterator<Item = usize>) -> String {
        let step = |entry| self.steps[self.record.moves_until(entry) - 1].as_str();
        Vec::from_iter(entries.into_iter().map(step)).join(", ")
    }

    pub fn tell(&self, link: &Link) -> String {
        format!("{}: {}", variant(link), self.quote(link.steps()))
    }

    fn add(&mut self, actor: Actor, step: &str) {
        let words = Vec::from_iter(step.split(' '));
        let (verb, name) = (words[1], words.get(2).copied().unwrap_or("0"));
        let at = Location { memory: MemoryId(0), offset: 32 * u64::from(name.as_bytes()[0] % 32) };
        let lock = match name {
            "p" => Lock::Private { process: actor.process, address: 8 },
            _ => Lock::Word(at),
        };
        let access = |kind, direction| {
            let changes = direction != Read;
            Event::Access(Access {
                at,
                size: 4,
                direction,
                kind,
                continues: false,
                changes,
                value: Some(0),
            })
        };
        let fact = |fact| Event::Fact(Box::new(fact));
        let value = self.values.entry(lock).or_default();
        let mut events = match verb {
            "sets" | "takes" | "gives" => {
                let (kind, verb, after) = match verb {
                    "sets" => (AccessKind::Setup, LockVerb::Sets, words[3].parse().unwrap()),
                    "takes" => (AccessKind::Primitive, LockVerb::Takes, *value - 1),
                    _ => (AccessKind::Primitive, LockVerb::Gives, *value + 1),
                };
                *value = after;
                let access = (name != "p").then(|| access(kind, Update));
                let told = fact(Fact::Lock(LockEvent { lock, verb, value: Some(after) }));
                access.into_iter().chain([told]).collect()
            }
            "awaits" => {
                let awaited = Awaited::Word { lock, value: 0, is_for_threads: false };
                self.waiters.push(Waiter { actor, awaited });
                let told = Fact::Lock(LockEvent { lock, verb: LockVerb::Blocks, value: None });
                vec![Event::Note(Note::Blocks), fact(told)]
            }
            "misses" => {
                vec![fact(Fact::Fails(Failure { call: "futex", errno: EINTR, subject: None }))]
            }
            "reads" => vec![access(AccessKind::Plain, Read)],
            "writes" => vec![access(AccessKind::Plain, Write)],
            "sleeps" => vec![Event::Note(Note::Syscall("clock_nanosleep"))],
            "starts" => {
                let child = ProcessId(name.parse().unwrap());
                self.record.processes += 1;
                vec![Event::Note(Note::Starts(child)), Event::Release(Object::Life(child))]
            }
            "exits" => {
                let status = name.parse().unwrap();
                if actor.process == ProcessId::FIRST {
                    self.record.status = Some(ExitStatus::from_raw(status << 8));
                }
                vec![Event::Note(Note::Exits { status })]
            }
            "crashes" => {
                self.record.ending = Ending::Crashed(actor, SIGSEGV);
                vec![Event::Note(Note::Crashes)]
            }
            _ => panic!("{step}"),
        };
        let (choice, trace) = (Choice::Step(actor.task), &mut self.record.trace);
        if trace.iter().all(|it| it.actor.process != actor.process) {
            events.insert(0, Event::Acquire(Object::Life(actor.process)));
        }
        let preempts = self.record.moves.last().is_some_and(|it| it.choice != choice);
        self.record.moves.push(Move { choice, first_entry: trace.len(), preempts });
        trace.extend(events.into_iter().map(|event| Entry { actor, event }));
        self.steps.push(step.to_owned());
    }
}

fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

fn actor(process: &str, site: SiteId) -> Actor {
    Actor {
        process: ProcessId(process.parse().unwrap()),
        task: TaskId(process.parse().unwrap()),
        site,
    }
}

fn site(line: &str, number: u32) -> Site {
    let callee = match line.split(' ').next().unwrap() {
        "sets" => Some("sem_init"),
        "takes" | "awaits" | "misses" => Some("sem_wait"),
        "gives" => Some("sem_post"),
        "sleeps" => Some("sleep"),
        _ => None,
    };
    Site {
        places: vec![Place {
            line: Some(Line { file: "game.c".into(), number }),
            ..Place::default()
        }],
        texts: vec![Default::default()],
        callee: callee.map(str::to_owned),
        is_in_library: callee.is_some(),
        is_own: true,
        ..Site::default()
    }
}
