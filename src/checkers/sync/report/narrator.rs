//! A run, together with what its words need and only a pass over the whole trace can give.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::env;
use std::ops::Deref;

use super::content::{Mention, PlaceText};
use super::roles::roles;
use super::who::{Who, titles};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockEvent, LockVerb};
use crate::checkers::sync::model::ids::{Actor, Lock, TaskId};
use crate::checkers::sync::model::layouts::Pointer;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::Note;
use crate::support::text::escaped;

pub struct Narrator<'a> {
    evidence: Evidence<'a>,
    roles: BTreeMap<TaskId, String>,
    /// For each step, the entries of the facts that it has come to.
    outcomes: HashMap<usize, Vec<usize>>,
    /// For each post, unlock or signal, the first task that it has woken.
    woken: HashMap<usize, Actor>,
    /// The pointers whose paths have had only one target.
    unique_pointers: Vec<Pointer>,
    /// The System V semaphore sets, in the order of their first use.
    semaphore_sets: Vec<i32>,
    tasks_with_handlers: HashSet<TaskId>,
}

impl<'a> Deref for Narrator<'a> {
    type Target = Evidence<'a>;

    fn deref(&self) -> &Evidence<'a> {
        &self.evidence
    }
}

impl<'a> Narrator<'a> {
    pub fn new(evidence: Evidence<'a>) -> Self {
        let handlings = evidence
            .record
            .trace
            .iter()
            .filter(|it| matches!(it.note(), Some(Note::Handles { .. })));
        Self {
            evidence,
            roles: roles(evidence),
            outcomes: outcomes(evidence),
            woken: woken(evidence),
            unique_pointers: unique_pointers(&evidence.record.names.pointers),
            semaphore_sets: evidence.semaphore_sets(),
            tasks_with_handlers: handlings.map(|it| it.actor.task).collect(),
        }
    }

    /// The entries of the facts that a step has come to. Only a `semop` can have several.
    pub fn outcomes(&self, step: usize) -> &[usize] {
        self.outcomes.get(&step).map_or(&[], Vec::as_slice)
    }

    pub fn outcome(&self, step: usize) -> Option<usize> {
        self.outcomes(step).last().copied()
    }

    pub fn woken_by(&self, post: usize) -> Option<Actor> {
        self.woken.get(&post).copied()
    }

    /// The signal in whose handler an entry is.
    pub fn signal_handled_at(&self, entry: usize) -> Option<i32> {
        let handling = self
            .tasks_with_handlers
            .contains(&self.actor(entry).task)
            .then(|| self.handler_of(entry))??;
        let Note::Handles { signal } = self.record.trace[handling].note()? else { return None };
        Some(signal)
    }

    pub fn unique_pointers(&self) -> &[Pointer] {
        &self.unique_pointers
    }

    pub fn semaphore_sets(&self) -> &[i32] {
        &self.semaphore_sets
    }

    pub fn who(&self, actor: Actor) -> Who {
        let record = self.record;
        Who {
            process: actor.process.0,
            task: actor.task.0,
            is_extra_thread: record.threads.contains_key(&actor.task),
            is_in_lone_process: record.processes == 1 && !record.threads.is_empty(),
            role: self.roles.get(&actor.task).cloned(),
        }
    }

    /// "process 1 (dealer)".
    pub fn title(&self, actor: Actor) -> String {
        self.who(actor).title()
    }

    /// "processes 1, 2 and 3 (player)".
    pub fn titles(&self, actors: &[Actor]) -> String {
        titles(&Vec::from_iter(actors.iter().map(|&it| self.who(it))))
    }

    /// The library's function that the actor calls, or else `otherwise`.
    pub fn callee(&self, actor: Actor, otherwise: &str) -> String {
        escaped(self.site(actor).callee.as_deref().unwrap_or(otherwise))
    }

    /// `does` is one word, and `detail` follows the actor's name.
    pub fn mention(&self, actor: Actor, does: &str, detail: impl Into<String>) -> Mention {
        let site = self.site(actor);
        Mention {
            who: self.who(actor),
            does: does.to_owned(),
            detail: detail.into(),
            brief: None,
            stack: site.places.iter().map(place_text).collect(),
            wrappers: site.wrappers,
            source: site.texts[site.wrappers].line.clone(),
        }
    }
}

fn place_text(place: &Place) -> PlaceText {
    let folder = env::current_dir().unwrap_or_default();
    let file = place.line.as_ref().map(|it| it.file.strip_prefix(&folder).unwrap_or(&it.file));
    PlaceText {
        file: file.map(|it| it.to_string_lossy().into_owned()),
        line: place.line.as_ref().map(|it| it.number),
        function: place.function.clone(),
        address: place.address.clone(),
        brief: place.to_string(),
    }
}

/// A fact belongs to the latest step of the same call of the library.
fn outcomes(evidence: Evidence<'_>) -> HashMap<usize, Vec<usize>> {
    let trace = &evidence.record.trace;
    let (mut latest, mut outcomes) = (HashMap::<_, usize>::new(), HashMap::<_, Vec<_>>::new());
    for (index, entry) in trace.iter().enumerate() {
        let site = evidence.site(entry.actor);
        let call = || (entry.actor.task, site.place(), site.callee.as_deref());
        let step = match entry.fact() {
            Some(Fact::Fails(_)) => latest.remove(&call()),
            Some(Fact::Lock(event)) => {
                let has_blocked = |step: usize| trace[step].note() == Some(Note::Blocks);
                latest.get(&call()).copied().filter(|&it| !has_blocked(it) || event.value.is_none())
            }
            Some(_) => None,
            None => {
                let is_handler = matches!(entry.note(), Some(Note::Handles { .. }));
                if site.callee.is_some() && evidence.is_step(index) && !is_handler {
                    latest.insert(call(), index);
                }
                None
            }
        };
        if let Some(step) = step {
            outcomes.entry(step).or_default().push(index);
        }
    }
    outcomes
}

fn woken(evidence: Evidence<'_>) -> HashMap<usize, Actor> {
    // Each blocked task has its lock, and the latest post to that lock since it blocked.
    let mut blocked = HashMap::<TaskId, (Lock, Option<usize>)>::new();
    let mut woken = HashMap::new();
    for (index, entry) in evidence.record.trace.iter().enumerate() {
        match (entry.lock_event(), entry.note()) {
            (Some(LockEvent { lock, verb: LockVerb::Blocks, .. }), _) => {
                blocked.insert(entry.actor.task, (lock, None));
            }
            (Some(LockEvent { lock, verb: LockVerb::Gives | LockVerb::Signals, .. }), _) => {
                let waiting = blocked.values_mut().filter(|it| it.0 == lock);
                waiting.for_each(|it| it.1 = Some(index));
            }
            (_, Some(Note::Wakes)) => {
                if let Some((_, Some(post))) = blocked.remove(&entry.actor.task) {
                    woken.entry(post).or_insert(entry.actor);
                }
            }
            (_, Some(Note::TimesOut | Note::Handles { .. })) => {
                blocked.remove(&entry.actor.task);
            }
            _ => {}
        }
    }
    woken
}

fn unique_pointers(pointers: &[Pointer]) -> Vec<Pointer> {
    let mut targets = HashMap::<&str, usize>::new();
    for pointer in pointers {
        *targets.entry(&pointer.path).or_default() += 1;
    }
    pointers.iter().filter(|it| targets[it.path.as_str()] == 1).cloned().collect()
}
