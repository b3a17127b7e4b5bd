//! Finds the iterations of a polling loop that leave the task and all objects as they were. They
//! make no new schedule, so the task is *parked* until something that it reads is changed.
//!
//! Only a fingerprint of the task's whole state shows that. A loop that counts its tries is never
//! parked.

use std::collections::{BTreeMap, BTreeSet};

use super::transition::{Idle, Transition};
use crate::checkers::sync::model::effect::{Effect, Object, Part, Use};
use crate::checkers::sync::model::footprint::Preview;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::{Choice, Enabled, Step};

/// The longest iteration that is looked for, in steps.
const LONGEST_ITERATION: usize = 64;
const ITERATIONS_TO_FIND_A_TOP: usize = 2;

#[derive(Default)]
pub struct Pollers {
    parked: BTreeMap<TaskId, Parked>,
    /// A task's first loop may leave a trace, such as that it has had to wait. So the first
    /// iteration of that one counts.
    have_polled: BTreeSet<TaskId>,
}

struct Parked {
    watched: Vec<Effect>,
    positions: Vec<u64>,
    /// The transition that has changed something watched.
    waker: Option<usize>,
}

impl Pollers {
    pub fn is_parked(&self, task: TaskId) -> bool {
        self.parked.get(&task).is_some_and(|it| it.waker.is_none())
    }

    pub fn waker(&self, task: TaskId) -> Option<usize> {
        self.parked.get(&task)?.waker
    }

    /// Takes in the latest transition. If that shows some iterations to be idle, gives the index at
    /// which they begin.
    pub fn observe(&mut self, run: &mut [Transition], enabled: &Enabled) -> Option<usize> {
        let (index, choice) = (run.len() - 1, run.last()?.choice);
        // No race reaches back past a forced choice, so each loop needs a new iteration to split.
        let can_go = |it: &Step| {
            !self.parked.contains_key(&it.task) && it.preview.condition.is_none_or(|it| it.is_met)
        };
        let starts_anew = run[index].is_forced && enabled.steps.iter().any(can_go);
        for (&task, parked) in self.parked.iter_mut().filter(|it| choice != Choice::Step(*it.0)) {
            let is_news = |effect: &Effect| {
                parked
                    .watched
                    .iter()
                    .any(|it| it.object == effect.object && it.how.conflicts_with(effect.how))
            };
            let has_signal = enabled.step(task).is_some_and(|it| it.preview.has_signal);
            let wakes = starts_anew || has_signal || enabled.latest.effects.iter().any(is_news);
            parked.waker = parked.waker.or(wakes.then_some(index));
        }
        let Choice::Step(task) = choice else { return None };
        let next = enabled.step(task).map(|it| it.preview);
        if let Some(parked) = self.parked.remove(&task).filter(|it| it.waker.is_none()) {
            // It has been made to go on, since nobody else could.
            if next.is_none_or(|it| parked.positions.contains(&it.position)) {
                self.parked.insert(task, parked);
            }
            return None;
        }
        let starts = idle_iterations(run, next?)?;
        let skipped = usize::from(self.have_polled.insert(task)).min(starts.len() - 1);
        let (first, second) =
            (starts[skipped], starts.get(skipped + 1).copied().unwrap_or(run.len()));
        let first_read = (first..second).find(|&it| reads_something(&run[it])).unwrap_or(second);
        for (index, transition) in run.iter_mut().enumerate().skip(first) {
            transition.idle = match index {
                _ if index >= second => Idle::Repeat,
                _ if index > first_read => Idle::Rest,
                _ => Idle::Start,
            };
        }
        let watched = effects(&run[first..second]).filter(|it| is_watched(it)).copied().collect();
        let positions = run[first..].iter().map(|it| it.preview.position).collect();
        self.parked.values_mut().for_each(|it| _ = it.waker.take_if(|waker| *waker >= first));
        self.parked.insert(task, Parked { watched, positions, waker: None });
        Some(first)
    }
}

/// Where each idle iteration of the latest task begins, if they show that it polls.
fn idle_iterations(run: &[Transition], next: Preview) -> Option<Vec<usize>> {
    let (choice, mut starts, mut end) = (run.last()?.choice, Vec::new(), run.len());
    next.fingerprint?;
    let is_its_own = |it: &Transition| it.choice == choice && !it.is_forced && it.idle == Idle::No;
    while let Some(start) = (end.saturating_sub(LONGEST_ITERATION)..end)
        .rev()
        .take_while(|&it| is_its_own(&run[it]))
        .find(|&it| run[it].preview.position == next.position)
        && is_idle(&run[start..end])
        // An earlier iteration that began in another state has changed the task, and so counts.
        && run[start].preview.fingerprint.is_none_or(|it| Some(it) == next.fingerprint)
    {
        starts.push(start);
        end = start;
    }
    let last = &run[*starts.first()?..];
    last[0].preview.fingerprint?;
    starts.reverse();
    // Or it would be parked in the middle of its loop, perhaps with a lock in hand.
    let before = starts[0].checked_sub(1).map(|it| &run[it]);
    let is_at_top = before.is_none_or(|it| {
        !is_its_own(it) || last.iter().all(|step| step.preview.position != it.preview.position)
    });
    // An iteration that does some work may have the very same steps, and then no top shows.
    let has_no_top = starts.len() > ITERATIONS_TO_FIND_A_TOP;
    ((is_at_top || has_no_top) && !holds_a_lock(last)).then_some(starts)
}

/// A lock that the loop takes and gives back tells it nothing, except of what threads keep under it.
fn is_watched(effect: &Effect) -> bool {
    let has_blocked = effect.levels[0] == effect.levels[1];
    effect.object != Object::Clock
        && (!effect.how.writes() || has_blocked || matches!(effect.object, Object::Word(..)))
}

fn reads_something(transition: &Transition) -> bool {
    transition.footprint.effects.iter().any(|it| !matches!(it.how, Use::Add | Use::Within))
}

fn effects(iteration: &[Transition]) -> impl DoubleEndedIterator<Item = &Effect> + Clone {
    iteration.iter().flat_map(|it| &it.footprint.effects)
}

/// Whether the iteration has changed nothing, but for locks that are as they were.
fn is_idle(iteration: &[Transition]) -> bool {
    effects(iteration).all(|effect| match (effect.how, effect.object) {
        // The clock moves on by itself, so a loop that reads it may end by itself.
        (how, Object::Clock) => how == Use::Add,
        (Use::Read | Use::Await | Use::Within, _) | (_, Object::WaitOf(_)) => true,
        (Use::Add, Object::Byte(_) | Object::Word(..)) => true,
        (Use::Add, object) => {
            effect.is_routine() || matches!(object, Object::Kernel(Part::Status | Part::Room, _))
        }
        (Use::Write | Use::Give | Use::Take, object) => {
            let mut same = effects(iteration).filter(|it| it.object == object);
            let before = same.clone().next().and_then(|it| it.levels[0]);
            before.is_some() && before == same.next_back().and_then(|it| it.levels[1])
                // A pipe that is as full as it was may hold other data.
                && !matches!(object, Object::Kernel(Part::Contents, _))
        }
    })
}

/// Whether the iteration begins with a lock in hand: the first that it does with one is to give it.
fn holds_a_lock(iteration: &[Transition]) -> bool {
    effects(iteration).filter(|it| it.how.writes()).any(|effect| {
        let first = effects(iteration).find(|it| it.object == effect.object && it.how.writes());
        first.is_some_and(|it| it.levels[1] > it.levels[0])
    })
}
