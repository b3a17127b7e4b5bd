//! Finds the pairs of transitions of one run that conflict and could have come the other way round,
//! and for each the choices that would begin to bring that about.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::transition::{HeldStep, Idle, Transition};
use crate::checkers::sync::model::effect::{Effect, Object, Use};
use crate::checkers::sync::model::footprint::{EnablingCondition, Shortcut};
use crate::checkers::sync::model::step::Choice;

/// In place of the transition `at`, any one of `starts` is to be chosen.
pub struct Reversal {
    pub at: usize,
    pub starts: Vec<Choice>,
}

#[derive(Default)]
pub struct Races {
    pub reversals: Vec<Reversal>,
    /// The shortcuts that hide the other order of some race.
    pub wrong: BTreeSet<Shortcut>,
    /// There may be a data race that the race detector cannot see.
    pub has_uncertain: bool,
}

/// A vector clock. For each choice that is ever made, it has one more than the index of the latest
/// such transition that is known to come before.
type Predecessors = Vec<u32>;

/// Which transitions come before which, in every schedule that is the same as this one.
struct Dependence<'a> {
    run: &'a [Transition],
    /// Whether others depend on the first idle iteration of a polling loop.
    with_polling: bool,
    /// The distinct choices of the run, and the index among them of each transition's.
    agents: Vec<Choice>,
    agent_of: Vec<usize>,
    pasts: Vec<Predecessors>,
    /// The latest transition of each agent.
    latest: Vec<Option<usize>>,
    last_forced: Option<usize>,
    uses: FxHashMap<Object, Users>,
    found: &'a mut Races,
}

/// The transitions that have used one object.
#[derive(Default)]
struct Users {
    /// The last write, and since then each agent's last use of each other kind.
    recent: Vec<(usize, Use)>,
    /// All that read or write it.
    all: Vec<usize>,
}

/// The second step of a race.
struct Later<'a> {
    choice: Choice,
    /// What it comes after in any case.
    past: &'a Predecessors,
    effects: &'a [Effect],
}

/// The races among the first `known` transitions have been found in an earlier run.
pub fn find(run: &[Transition], held: &[HeldStep], known: usize) -> Races {
    let mut found = Races::default();
    for (at, transition) in run.iter().enumerate().skip(known) {
        if matches!(transition.idle, Idle::No | Idle::Rest) {
            let disabled = transition.disabled.iter();
            found.reversals.extend(disabled.map(|&it| Reversal { at, starts: vec![it] }));
        }
    }
    Dependence::new(run, false, &mut found).search(held, known);
    if run.iter().any(|it| it.idle == Idle::Rest) {
        Dependence::new(run, true, &mut found).search(held, known);
    }
    found
}

impl<'a> Dependence<'a> {
    fn new(run: &'a [Transition], with_polling: bool, found: &'a mut Races) -> Self {
        let mut agents = Vec::from_iter(run.iter().map(|it| it.choice));
        agents.sort_unstable();
        agents.dedup();
        Self {
            run,
            with_polling,
            agent_of: run
                .iter()
                .map(|it| agents.partition_point(|&agent| agent < it.choice))
                .collect(),
            latest: vec![None; agents.len()],
            agents,
            pasts: Vec::new(),
            last_forced: None,
            uses: FxHashMap::default(),
            found,
        }
    }

    fn search(mut self, held: &[HeldStep], known: usize) {
        for index in 0..=self.run.len() {
            for &HeldStep { task, condition, .. } in held.iter().filter(|it| it.position == index) {
                let choice = Choice::Step(task);
                let own = self.agents.binary_search(&choice).ok().and_then(|it| self.latest[it]);
                let how = if condition.need == Some(1) { Use::Take } else { Use::Write };
                let later =
                    Later { choice, past: &self.joined(own), effects: &[how.of(condition.object)] };
                self.contest(condition, how, &later);
            }
            if index < self.run.len() {
                self.add(index, index >= known);
            }
        }
    }

    fn add(&mut self, index: usize, is_new: bool) {
        let (transition, agent) = (&self.run[index], self.agent_of[index]);
        let (choice, effects) = (transition.choice, &transition.footprint.effects);
        let condition = transition.preview.condition.filter(|it| it.need.is_some());
        let is_sought = is_new && transition.idle != Idle::Repeat;
        let mut fixed = Vec::from_iter(self.latest[agent].into_iter().chain(transition.cause));
        let taking = condition.and_then(|it| Some((it, transition.footprint.of(it.object)?)));
        if let Some((condition, effect)) = taking.filter(|_| is_sought) {
            let past = &self.joined(fixed.iter().copied());
            self.contest(condition, effect.how, &Later { choice, past, effects });
        }
        fixed.extend(effects.iter().filter_map(|it| self.supplier(it)));
        fixed.extend(self.last_forced);
        if transition.is_forced {
            fixed.extend(self.latest.iter().flatten());
            self.last_forced = Some(index);
        }
        let (mut free, mut overwriters) = (Vec::new(), Vec::new());
        for effect in effects {
            let recent = self.uses.get(&effect.object).map_or(&[][..], |it| &it.recent);
            let conflicting =
                recent.iter().filter(|it| it.1.conflicts_with(effect.how)).map(|it| it.0);
            let is_contested = condition.is_some_and(|it| it.object == effect.object);
            if effect.how == Use::Await || is_contested { &mut fixed } else { &mut free }
                .extend(conflicting);
            if effect.how == Use::Within && matches!(effect.object, Object::Byte(_)) {
                overwriters.extend(recent.iter().filter(|it| it.1.writes()).map(|it| it.0));
            }
        }
        free.sort_unstable();
        free.dedup();
        let mut past = self.joined(fixed.iter().copied());
        let whole_past = self.joined(fixed.iter().chain(&free).copied());
        // The latest first, so that one which comes before a later one is seen to be no race.
        for &earlier in free.iter().rev() {
            if self.is_in(earlier, &past) {
                continue;
            }
            if is_sought {
                self.reverse(earlier, &Later { choice, past: &whole_past, effects });
                self.found.has_uncertain |=
                    is_uncertain(&self.run[earlier].footprint.effects, effects);
                // The lock's bytes are written from outside, perhaps while somebody sleeps on it.
                let lock = condition.filter(|_| overwriters.contains(&earlier));
                self.found.wrong.extend(lock.map(|it| Shortcut::holding_back(it.object)));
            }
            join(&mut past, &self.pasts[earlier]);
        }
        past[agent] = index as u32 + 1;
        self.pasts.push(past);
        self.latest[agent] = Some(index);
        if transition.idle == Idle::No || (self.with_polling && transition.idle != Idle::Repeat) {
            self.note_uses(index);
        }
    }

    fn note_uses(&mut self, index: usize) {
        for effect in &self.run[index].footprint.effects {
            let users = self.uses.entry(effect.object).or_default();
            let is_kept = |&(earlier, how): &(usize, Use)| {
                (self.agent_of[earlier], how) != (self.agent_of[index], effect.how)
            };
            users.recent.retain(|it| effect.how != Use::Write && is_kept(it));
            users.recent.push((index, effect.how));
            if (effect.how.reads() || effect.how.writes()) && users.all.last() != Some(&index) {
                users.all.push(index);
            }
        }
    }

    /// The post whose unit a taking gets, if the units leave in the order in which they came.
    fn supplier(&self, taking: &Effect) -> Option<usize> {
        let spare = taking.levels[1].filter(|_| taking.how == Use::Take)?;
        let how = |index: usize| self.run[index].footprint.of(taking.object).map(|it| it.how);
        let earlier = self.uses.get(&taking.object)?.all.iter().rev().copied();
        let since_a_write = earlier.take_while(|&it| how(it) != Some(Use::Write));
        since_a_write.filter(|&it| how(it) == Some(Use::Give)).nth(spare as usize)
    }

    /// A step that was or is held back races with the steps before which there was enough to take,
    /// and not with the release that has let it through.
    fn contest(&mut self, condition: EnablingCondition, how: Use, later: &Later<'_>) {
        let object = condition.object;
        let (Some(need), Some(users)) = (condition.need, self.uses.get(&object)) else { return };
        let mut rivals = Vec::new();
        for &earlier in users.all.iter().rev() {
            let effects =
                self.run[earlier].footprint.effects.iter().filter(|it| it.object == object);
            let write = effects.clone().find(|it| it.how.writes());
            let Some(first) = write.or(effects.clone().next()) else { continue };
            let is_fixed = self.is_in(earlier, later.past);
            match (first.how, how) {
                (Use::Give, Use::Take) => continue,
                // Posts and takings may change places, so the level between them says nothing.
                (Use::Give | Use::Take, Use::Write) => {
                    rivals.extend((!is_fixed).then_some(earlier));
                    continue;
                }
                _ => {}
            }
            let (level, writes) = (first.levels[0], write.is_some());
            // What sets a lock up again may forget who sleeps on it.
            if writes && !is_fixed && level.is_none() && !matches!(object, Object::Kernel(..)) {
                self.found.wrong.insert(Shortcut::holding_back(object));
            }
            rivals.extend((!is_fixed && level.is_none_or(|it| it >= need)).then_some(earlier));
            if writes && (is_fixed || level.is_some_and(|it| it >= need)) {
                break;
            }
        }
        rivals.into_iter().for_each(|earlier| self.reverse(earlier, later));
    }

    /// Plans a schedule in which `later` comes before `earlier`. All that lies between the two and
    /// does not depend on `earlier` comes first. Any of that which depends on nothing else there can
    /// start the schedule.
    fn reverse(&mut self, earlier: usize, later: &Later<'_>) {
        let rival = &self.run[earlier];
        if rival.is_forced || rival.idle != if self.with_polling { Idle::Rest } else { Idle::No } {
            return;
        }
        let (mut firsts, mut starts, mut can_start) = (Vec::<usize>::new(), Vec::new(), true);
        for index in earlier + 1..self.pasts.len() {
            let (between, past) = (&self.run[index], &self.pasts[index]);
            if matches!(between.choice, Choice::Wake(_)) || self.is_in(earlier, past) {
                continue;
            }
            can_start =
                can_start && !self.is_in(index, later.past) && !may_come_to_depend(later, between);
            if firsts.iter().all(|&it| self.agent_of[it] != self.agent_of[index]) {
                starts.extend(
                    firsts.iter().all(|&it| !self.is_in(it, past)).then_some(between.choice),
                );
                firsts.push(index);
            }
        }
        if can_start {
            starts.insert(0, later.choice);
        }
        let is_withheld = starts.iter().any(|it| rival.withheld.contains(it));
        starts.retain(|it| rival.alternatives.contains(it) && *it != rival.choice);
        if starts.is_empty() && !is_withheld {
            // It is not known what would enable the start, so everything is tried.
            let all = rival.alternatives.iter();
            self.found.reversals.extend(all.map(|&it| Reversal { at: earlier, starts: vec![it] }));
        }
        self.found.reversals.push(Reversal { at: earlier, starts });
    }

    fn is_in(&self, transition: usize, past: &Predecessors) -> bool {
        past[self.agent_of[transition]] as usize > transition
    }

    fn joined(&self, transitions: impl IntoIterator<Item = usize>) -> Predecessors {
        let mut past = vec![0; self.agents.len()];
        transitions.into_iter().for_each(|it| join(&mut past, &self.pasts[it]));
        past
    }
}

/// Once a race is reversed, its second step may have other effects. A step on memory keeps its
/// objects, though a read may become a write. A system call may use other objects altogether.
fn may_come_to_depend(later: &Later<'_>, between: &Transition) -> bool {
    let is_telling = |it: &&Effect| !it.is_routine() && it.how != Use::Within;
    let is_memory = |object: Object| matches!(object, Object::Byte(_) | Object::Word(..));
    let mut theirs = between.footprint.effects.iter().filter(is_telling);
    theirs.any(|theirs| {
        let is_near = |ours: &Effect| {
            ours.object == theirs.object || !(is_memory(ours.object) || is_memory(theirs.object))
        };
        later.effects.iter().filter(is_telling).any(is_near)
    })
}

/// Whether one of two steps writes what the other may have read.
fn is_uncertain(first: &[Effect], second: &[Effect]) -> bool {
    let meets = |reads: &[Effect], writes: &[Effect]| {
        let is_written =
            |object: Object| writes.iter().any(|it| it.object == object && it.how.writes());
        reads.iter().any(|it| it.is_uncertain && is_written(it.object))
    };
    meets(first, second) || meets(second, first)
}

fn join(past: &mut Predecessors, other: &Predecessors) {
    past.iter_mut().zip(other).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
}
