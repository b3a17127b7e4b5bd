//! What each process and thread is for: the program that it runs, or the function that it enters.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, ProcessId, TaskId};
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::trace::Note;
use crate::support::text::escaped;

const MOST_ARGUMENTS: usize = 2;
const SMALL: Range<i32> = 0..1000;
/// A parameter with one of these in its name holds an id or a descriptor, which says nothing.
const HANDLES: [&str; 6] = ["sem", "shm", "msg", "queue", "fd", "pid"];

pub fn roles(evidence: Evidence<'_>) -> BTreeMap<TaskId, String> {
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
        let call = || function.map(|it| with_arguments(evidence, task, it));
        Some((task, escaped(&program.map(|&it| it.to_owned()).or_else(call)?)))
    };
    tallies.into_iter().filter_map(role).collect()
}

/// "play(seat=1)", or "play" if it has no small integer argument.
fn with_arguments(evidence: Evidence<'_>, task: TaskId, function: &str) -> String {
    let all = evidence.record.names.arguments.iter();
    let own =
        all.filter(|it| it.task == task && it.function == function && SMALL.contains(&it.value));
    let telling =
        own.filter(|it| !HANDLES.iter().any(|handle| it.name.to_lowercase().contains(handle)));
    let shown =
        Vec::from_iter(telling.take(MOST_ARGUMENTS).map(|it| format!("{}={}", it.name, it.value)));
    if shown.is_empty() { function.to_owned() } else { format!("{function}({})", shown.join(", ")) }
}
