//! The evidence, with what takes a pass over the whole trace to know: what each process is called,
//! and what each step has come to.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, ProcessId, TaskId};
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::Note;
use crate::support::text::{escaped, listed};

pub struct Narrator<'a> {
    evidence: Evidence<'a>,
    roles: BTreeMap<TaskId, String>,
    /// By step, the entry of the last fact that it has come to.
    outcomes: HashMap<usize, usize>,
}

impl<'a> Deref for Narrator<'a> {
    type Target = Evidence<'a>;

    fn deref(&self) -> &Evidence<'a> {
        &self.evidence
    }
}

impl<'a> Narrator<'a> {
    pub fn new(evidence: Evidence<'a>) -> Self {
        Self { evidence, roles: roles(evidence), outcomes: outcomes(evidence) }
    }

    pub fn outcome(&self, step: usize) -> Option<usize> {
        self.outcomes.get(&step).copied()
    }

    /// Its program, if that is not the first process's, or else the function that it went into.
    pub fn role(&self, actor: Actor) -> Option<&str> {
        self.roles.get(&actor.task).map(String::as_str)
    }

    /// "process 1", "thread 2", or "thread 3 of process 1".
    pub fn who(&self, actor: Actor) -> String {
        let has_threads = self.record.threads.values().any(|&it| it == actor.process);
        match (has_threads, self.record.processes > 1) {
            (true, true) if self.record.threads.contains_key(&actor.task) => {
                format!("thread {} of {}", actor.task.0, actor.process)
            }
            (true, false) => format!("thread {}", actor.task.0),
            _ => actor.process.to_string(),
        }
    }

    /// The same with its role: "process 1 (dealer)".
    pub fn title(&self, actor: Actor) -> String {
        self.who(actor) + &self.role(actor).map_or(String::new(), |role| format!(" ({role})"))
    }

    /// "process 1", or "processes 1, 2 and 3 (player)". There is at least one.
    pub fn titles(&self, actors: &[Actor]) -> String {
        let mut names = Vec::from_iter(actors.iter().map(|&it| self.who(it)));
        names.dedup();
        let numbers =
            |noun: &str| {
                Option::<Vec<String>>::from_iter(names.iter().map(|it| {
                    Some(it.strip_prefix(noun)?.to_owned()).filter(|it| !it.contains("of"))
                }))
            };
        let all = match (&names[..], numbers("process "), numbers("thread ")) {
            ([_], ..) => return self.title(actors[0]),
            (_, Some(numbers), _) => format!("processes {}", listed(&numbers)),
            (_, _, Some(numbers)) => format!("threads {}", listed(&numbers)),
            _ => listed(&names),
        };
        let role = self
            .role(actors[0])
            .filter(|&role| actors.iter().all(|&it| self.role(it) == Some(role)));
        all + &role.map_or(String::new(), |role| format!(" ({role})"))
    }
}

fn outcomes(evidence: Evidence<'_>) -> HashMap<usize, usize> {
    let (mut latest, mut outcomes) = (HashMap::<_, usize>::new(), HashMap::new());
    for (index, entry) in evidence.record.trace.iter().enumerate() {
        let site = evidence.site(entry.actor);
        let call = || (entry.actor.task, site.place(), site.callee.as_deref());
        match entry.fact() {
            Some(Fact::Fails(_)) => {
                outcomes.extend(latest.remove(&call()).map(|step| (step, index)))
            }
            Some(Fact::Lock(event)) => {
                let step = latest.get(&call()).filter(|&&it| {
                    evidence.record.trace[it].note() != Some(Note::Blocks) || event.value.is_none()
                });
                outcomes.extend(step.map(|&step| (step, index)));
            }
            None if site.callee.is_some()
                && evidence.is_step(index)
                && !matches!(entry.note(), Some(Note::Handles { .. })) =>
            {
                latest.insert(call(), index);
            }
            _ => {}
        }
    }
    outcomes
}

fn roles(evidence: Evidence<'_>) -> BTreeMap<TaskId, String> {
    let (mut programs, mut forks) =
        (BTreeMap::<ProcessId, &str>::new(), BTreeMap::<ProcessId, &[Place]>::new());
    // For each task, how many of its steps are under each function.
    let mut tallies = BTreeMap::<TaskId, (ProcessId, BTreeMap<Option<&str>, usize>)>::new();
    for (index, entry) in evidence.record.trace.iter().enumerate() {
        let (Actor { process, task, .. }, site) = (entry.actor, evidence.site(entry.actor));
        if let Some(Fact::Runs(program)) = entry.fact() {
            programs.insert(process, program);
        } else if let Some(Note::Starts(child)) = entry.note() {
            forks.insert(child, &site.places);
            programs.extend(programs.get(&process).map(|&it| (child, it)));
        }
        let tally = &mut tallies.entry(task).or_insert((process, BTreeMap::new())).1;
        if site.is_own && evidence.is_step(index) && !site.calls("exit") {
            let entered = match forks.get(&process) {
                _ if evidence.record.threads.contains_key(&task) => site.shown().last(),
                Some(fork) => site
                    .shown()
                    .iter()
                    .take_while(|place| fork.iter().all(|it| it.function != place.function))
                    .last(),
                None => None,
            };
            *tally.entry(entered.and_then(Place::bare_function)).or_default() += 1;
        }
    }
    let role = |(task, (process, tally)): (TaskId, (ProcessId, BTreeMap<Option<&str>, usize>))| {
        let program =
            programs.get(&process).filter(|&it| Some(it) != programs.get(&ProcessId::FIRST));
        let function = tally
            .iter()
            .find(|it| 4 * it.1 > 3 * tally.values().sum::<usize>())
            .and_then(|it| *it.0);
        Some((task, escaped(program.copied().or(function)?)))
    };
    tallies.into_iter().filter_map(role).collect()
}
