//! A polling loop that sees nothing new has done nothing, so its laps make no order. Its task is
//! *parked* until something that it looks at is changed.

use std::collections::{BTreeMap, BTreeSet};

use super::event::Event;
use super::event::Lap;
use crate::checkers::sync::model::footprint::{Object, Preview, Touch, Use};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::step::{Choice, Enabled};

/// In steps.
const LONGEST_LAP: usize = 64;
const LAPS_TO_FIND_A_TOP: usize = 2;

pub struct Pollers {
    patience: usize,
    parked: BTreeMap<TaskId, Parked>,
    /// A first loop may leave a mark, as that it has had to wait. So its first lap counts.
    have_polled: BTreeSet<TaskId>,
    has_misjudged: bool,
}

struct Parked {
    watched: Vec<Touch>,
    looks: Vec<u64>,
    /// Its whole state has come round, so it is certain to stay in the loop.
    is_proved: bool,
    waker: Option<usize>,
}

impl Pollers {
    pub fn new(patience: usize) -> Self {
        Self {
            patience,
            parked: BTreeMap::new(),
            have_polled: BTreeSet::new(),
            has_misjudged: false,
        }
    }

    pub fn is_parked(&self, task: TaskId) -> bool {
        self.parked.get(&task).is_some_and(|it| it.waker.is_none())
    }

    pub fn waker(&self, task: TaskId) -> Option<usize> {
        self.parked.get(&task)?.waker
    }

    /// A loop that was taken for polling has ended by itself.
    pub fn has_misjudged(&self) -> bool {
        self.has_misjudged
    }

    /// Takes in the latest event. If that shows some laps to be in vain, gives the first of them.
    pub fn observe(&mut self, events: &mut [Event], enabled: &Enabled) -> Option<usize> {
        let (index, latest) = (events.len() - 1, events.last()?);
        for (&task, parked) in
            self.parked.iter_mut().filter(|it| latest.choice != Choice::Step(*it.0))
        {
            let is_news = |touch: &Touch| {
                parked
                    .watched
                    .iter()
                    .any(|it| it.object == touch.object && it.how.conflicts_with(touch.how))
            };
            let is_disturbed = enabled.step(task).is_some_and(|it| it.preview.is_disturbed);
            let has_time_passed =
                matches!(latest.choice, Choice::Tick | Choice::TimeOut(_) | Choice::FastForward);
            let wakes = is_disturbed
                || has_time_passed && !parked.is_proved
                || enabled.latest.touches.iter().any(is_news);
            parked.waker = parked.waker.or(wakes.then_some(index));
        }
        let Choice::Step(task) = latest.choice else { return None };
        let next = enabled.step(task).map(|it| it.preview);
        if let Some(parked) = self.parked.remove(&task).filter(|it| it.waker.is_none()) {
            // It has been made to go on, since nobody else could.
            match next {
                Some(next) if !parked.looks.contains(&next.look) => {
                    self.has_misjudged |= !parked.is_proved && !next.is_disturbed
                }
                _ => _ = self.parked.insert(task, parked),
            }
            return None;
        }
        let (starts, is_proved) = self.laps(events, next?)?;
        let skipped = usize::from(self.have_polled.insert(task)).min(starts.len() - 1);
        let (first, second) =
            (starts[skipped], starts.get(skipped + 1).copied().unwrap_or(events.len()));
        let first_look =
            (first..second).find(|&it| looks_at_something(&events[it])).unwrap_or(second);
        for (index, event) in events.iter_mut().enumerate().skip(first) {
            event.lap = if index >= second {
                Lap::Repeat
            } else if index > first_look {
                Lap::Inner
            } else {
                Lap::First
            };
        }
        let touches = events[first..second].iter().flat_map(|it| &it.footprint.touches);
        // What threads keep under a lock is private, and may change whenever that is taken.
        let watched = touches
            .filter(|it| !it.how.writes() || matches!(it.object, Object::Word(..)))
            .copied()
            .collect();
        let looks = events[first..].iter().map(|it| it.preview.look).collect();
        self.parked.values_mut().for_each(|it| _ = it.waker.take_if(|waker| *waker >= first));
        self.parked.insert(task, Parked { watched, looks, is_proved, waker: None });
        Some(first)
    }

    /// Where each of the latest task's idle laps begins, if they show that it polls.
    fn laps(&self, events: &[Event], next: Preview) -> Option<(Vec<usize>, bool)> {
        let (choice, mut starts, mut end) = (events.last()?.choice, Vec::new(), events.len());
        let is_its_own =
            |event: &Event| event.choice == choice && !event.is_forced && event.lap == Lap::None;
        while let Some(start) = (end.saturating_sub(LONGEST_LAP)..end)
            .rev()
            .take_while(|&it| is_its_own(&events[it]))
            .find(|&it| events[it].preview.look == next.look)
            && is_idle(&events[start..end])
        {
            starts.push(start);
            end = start;
        }
        let last = &events[*starts.first()?..];
        let is_proved =
            next.fingerprint.is_some() && last[0].preview.fingerprint == next.fingerprint;
        let is_believed = starts.len() >= self.patience && last.iter().any(looks_at_something);
        starts.reverse();
        // Or it would be parked in the middle of its loop, perhaps with a lock in hand.
        let before = starts[0].checked_sub(1).map(|it| &events[it]);
        let is_at_top = before.is_none_or(|it| {
            !is_its_own(it) || last.iter().all(|step| step.preview.look != it.preview.look)
        });
        // A lap that does some work may have the very same steps, and then no top shows.
        let has_no_top =
            starts.len() > LAPS_TO_FIND_A_TOP + if is_proved { 0 } else { self.patience };
        ((is_proved || is_believed) && (is_at_top || has_no_top) && !holds_a_lock(last))
            .then_some((starts, is_proved))
    }
}

fn looks_at_something(event: &Event) -> bool {
    event.footprint.touches.iter().any(|it| it.how != Use::Add)
}

fn touches(lap: &[Event]) -> impl DoubleEndedIterator<Item = &Touch> + Clone {
    lap.iter().flat_map(|it| &it.footprint.touches)
}

/// It has changed nothing, but for locks that are as they were.
fn is_idle(lap: &[Event]) -> bool {
    touches(lap).all(|touch| match touch.how {
        Use::Read | Use::Await => true,
        // To touch a part of a memory adds to the whole.
        Use::Add => touch.is_routine() || touch.levels == [Some(0); 2],
        Use::Write | Use::Give | Use::Take => {
            let mut same = touches(lap).filter(|it| it.object == touch.object);
            let before = same.clone().next().and_then(|it| it.levels[0]);
            before.is_some() && before == same.next_back().and_then(|it| it.levels[1])
        }
    })
}

/// At its start, since the first that it does with that lock is to give it back.
fn holds_a_lock(lap: &[Event]) -> bool {
    touches(lap).filter(|it| it.how.writes()).any(|touch| {
        let first = touches(lap).find(|it| it.object == touch.object && it.how.writes());
        first.is_some_and(|it| it.levels[1] > it.levels[0])
    })
}
