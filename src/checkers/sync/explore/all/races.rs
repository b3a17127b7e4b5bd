//! The pairs of events of one run that conflict and could have come the other way round, and for
//! each the choices that would begin to bring that about.

use rustc_hash::FxHashMap;

use super::event::Attempt;
use super::event::Event;
use super::event::Lap;
use crate::checkers::sync::model::footprint::{EnablingCondition, Object, Touch, Use};
use crate::checkers::sync::model::step::Choice;

pub struct Reversal {
    /// Instead of this event, any one of `starts` is to be chosen.
    pub at: usize,
    pub starts: Vec<Choice>,
}

/// For each agent, one more than the latest of its events that is known to come before.
type Clock = Vec<u32>;

/// Which events come before which, in every order that is the same as this one.
struct Dependence<'a> {
    events: &'a [Event],
    /// Whether others depend on the first lap of a polling loop.
    with_laps: bool,
    agents: Vec<Choice>,
    agent_of: Vec<usize>,
    clocks: Vec<Clock>,
    /// By agent.
    latest: Vec<Option<usize>>,
    last_forced: Option<usize>,
    uses: FxHashMap<Object, Uses>,
    reversals: Vec<Reversal>,
}

#[derive(Default)]
struct Uses {
    /// The last write, and since then each agent's last use of each other kind.
    recent: Vec<(usize, Use)>,
    /// All that read or write it.
    all: Vec<usize>,
}

/// The races among the first `known` events have been found in an earlier run.
pub fn reversals(events: &[Event], attempts: &[Attempt], known: usize) -> Vec<Reversal> {
    let has_laps = events.iter().any(|it| it.lap == Lap::Inner);
    let passes = [false, true].into_iter().filter(|&with_laps| has_laps || !with_laps);
    let races =
        passes.flat_map(|with_laps| Dependence::new(events, with_laps).search(attempts, known));
    let real = events
        .iter()
        .enumerate()
        .skip(known)
        .filter(|it| matches!(it.1.lap, Lap::None | Lap::Inner));
    let spoilt = real.flat_map(|(at, event)| {
        event.spoilt.iter().map(move |&it| Reversal { at, starts: vec![it] })
    });
    spoilt.chain(races).collect()
}

impl<'a> Dependence<'a> {
    fn new(events: &'a [Event], with_laps: bool) -> Self {
        let mut agents = Vec::from_iter(events.iter().map(|it| it.choice));
        agents.sort_unstable();
        agents.dedup();
        let agent_of =
            events.iter().map(|it| agents.partition_point(|&agent| agent < it.choice)).collect();
        let (latest, (clocks, uses, reversals)) = (vec![None; agents.len()], Default::default());
        Self {
            events,
            with_laps,
            agents,
            agent_of,
            clocks,
            latest,
            last_forced: None,
            uses,
            reversals,
        }
    }

    fn search(mut self, attempts: &[Attempt], known: usize) -> Vec<Reversal> {
        for index in 0..=self.events.len() {
            for attempt in attempts.iter().filter(|it| it.position == index) {
                let choice = Choice::Step(attempt.task);
                let own =
                    self.agents.binary_search(&choice).ok().and_then(|agent| self.latest[agent]);
                let how = if attempt.gate.need == Some(1) { Use::Take } else { Use::Write };
                self.contest((attempt.gate, how), choice, &self.joined(own));
            }
            if index < self.events.len() {
                self.add(index, index >= known);
            }
        }
        self.reversals
    }

    fn add(&mut self, index: usize, is_new: bool) {
        let (event, agent) = (&self.events[index], self.agent_of[index]);
        let gate = event.preview.gate.filter(|it| it.need.is_some());
        let mut fixed = Vec::from_iter(self.latest[agent].into_iter().chain(event.cause));
        let is_sought = is_new && event.lap != Lap::Repeat;
        let taking = gate.and_then(|it| Some((it, event.footprint.of(it.object)?)));
        if let Some((gate, touch)) = taking.filter(|_| is_sought) {
            self.contest((gate, touch.how), event.choice, &self.joined(fixed.iter().copied()));
        }
        fixed.extend(event.footprint.touches.iter().filter_map(|it| self.supplier(it)));
        fixed.extend(self.last_forced);
        if event.is_forced {
            fixed.extend(self.latest.iter().flatten());
            self.last_forced = Some(index);
        }
        let mut free = Vec::new();
        for touch in &event.footprint.touches {
            let recent = self.uses.get(&touch.object).map_or(&[][..], |it| &it.recent);
            let is_fixed =
                touch.how == Use::Await || gate.is_some_and(|it| it.object == touch.object);
            let conflicting =
                recent.iter().filter(|it| it.1.conflicts_with(touch.how)).map(|it| it.0);
            if is_fixed { &mut fixed } else { &mut free }.extend(conflicting);
        }
        free.sort_unstable();
        free.dedup();
        let mut clock = self.joined(fixed.iter().copied());
        // The latest first, so that one which comes before a later one is seen to be no race.
        for &earlier in free.iter().rev() {
            if !self.is_in(earlier, &clock) {
                if is_sought {
                    let all = self.joined(fixed.iter().chain(&free).copied());
                    self.reverse(earlier, event.choice, &all);
                }
                join(&mut clock, &self.clocks[earlier]);
            }
        }
        clock[agent] = index as u32 + 1;
        self.clocks.push(clock);
        self.latest[agent] = Some(index);
        if event.lap == Lap::None || (self.with_laps && event.lap != Lap::Repeat) {
            self.note_uses(index);
        }
    }

    fn note_uses(&mut self, index: usize) {
        for touch in &self.events[index].footprint.touches {
            let uses = self.uses.entry(touch.object).or_default();
            let is_kept = |&(earlier, how): &(usize, Use)| {
                (self.agent_of[earlier], how) != (self.agent_of[index], touch.how)
            };
            uses.recent.retain(|it| touch.how != Use::Write && is_kept(it));
            uses.recent.push((index, touch.how));
            uses.all.extend(
                (touch.how != Use::Add && uses.all.last() != Some(&index)).then_some(index),
            );
        }
    }

    /// The post whose unit a taking gets, if the units leave in the order in which they came.
    fn supplier(&self, taking: &Touch) -> Option<usize> {
        let spare = taking.levels[1].filter(|_| taking.how == Use::Take)?;
        let how = |event: usize| self.events[event].footprint.of(taking.object).map(|it| it.how);
        let earlier = self.uses.get(&taking.object)?.all.iter().rev().copied();
        let since_a_write = earlier.take_while(|&it| how(it) != Some(Use::Write));
        since_a_write.filter(|&it| how(it) == Some(Use::Give)).nth(spare as usize)
    }

    /// A taking races with the latest step before which there was enough to take, and not with the
    /// release that has let it through. `clock` has what must come before it in any case.
    fn contest(&mut self, (gate, how): (EnablingCondition, Use), choice: Choice, clock: &Clock) {
        let (Some(need), Some(uses)) = (gate.need, self.uses.get(&gate.object)) else { return };
        let mut rivals = Vec::new();
        for &earlier in uses.all.iter().rev() {
            let touches = || {
                self.events[earlier].footprint.touches.iter().filter(|it| it.object == gate.object)
            };
            let is_fixed = self.is_in(earlier, clock);
            match (touches().next().map(|it| it.how), how) {
                (Some(Use::Give), Use::Take) => continue,
                // Posts and takings may change places, so the level between them says nothing.
                (Some(Use::Give | Use::Take), Use::Write) => {
                    rivals.extend((!is_fixed).then_some(earlier));
                    continue;
                }
                _ => {}
            }
            let (level, writes) =
                (touches().next().and_then(|it| it.levels[0]), touches().any(|it| it.how.writes()));
            rivals.extend((!is_fixed && level.is_none_or(|it| it >= need)).then_some(earlier));
            if writes && (is_fixed || level.is_some_and(|it| it >= need)) {
                break;
            }
        }
        rivals.into_iter().for_each(|earlier| self.reverse(earlier, choice, clock));
    }

    /// The next event, of `choice` and after `clock`, is to come before `earlier`. Whatever does
    /// not depend on that comes first, and any of it that depends on nothing else there can start.
    fn reverse(&mut self, earlier: usize, choice: Choice, clock: &Clock) {
        let rival = &self.events[earlier];
        if rival.is_forced || rival.lap != if self.with_laps { Lap::Inner } else { Lap::None } {
            return;
        }
        let (mut firsts, mut starts) = (Vec::<usize>::new(), Vec::new());
        for index in earlier + 1..self.clocks.len() {
            let its_clock = &self.clocks[index];
            let is_wake = matches!(self.events[index].choice, Choice::Wake(_));
            if !is_wake
                && !self.is_in(earlier, its_clock)
                && firsts.iter().all(|&it| self.agent_of[it] != self.agent_of[index])
            {
                starts.extend(
                    firsts
                        .iter()
                        .all(|&it| !self.is_in(it, its_clock))
                        .then_some(self.events[index].choice),
                );
                firsts.push(index);
            }
        }
        starts.extend(firsts.iter().all(|&it| !self.is_in(it, clock)).then_some(choice));
        starts.retain(|it| rival.rivals.contains(it) && *it != rival.choice);
        starts.sort_by_key(|&it| it != choice);
        self.reversals.push(Reversal { at: earlier, starts });
    }

    fn is_in(&self, event: usize, clock: &Clock) -> bool {
        clock[self.agent_of[event]] as usize > event
    }

    fn joined(&self, events: impl IntoIterator<Item = usize>) -> Clock {
        let mut clock = vec![0; self.agents.len()];
        events.into_iter().for_each(|it| join(&mut clock, &self.clocks[it]));
        clock
    }
}

fn join(clock: &mut Clock, other: &Clock) {
    clock.iter_mut().zip(other).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
}
