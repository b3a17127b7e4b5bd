//! Finds the data races of a trace: conflicting accesses of which neither happens before the other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shadow::{PastAccess, Shadow};
use super::vector_clock::VectorClock;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::model::ids::{Actor, Location, MemoryId, TaskId};
use crate::checkers::sync::model::trace::Race;
use crate::checkers::sync::model::trace::{Access, AccessKind, Direction, Entry, Event};

/// More would only be more bytes of the same arrays.
const MOST_RACES: usize = 5000;
const WIDEST_ATOMIC: u32 = 8;

/// What a task can release and acquire.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Medium {
    Kernel(Object),
    Word(Location),
    /// One post of a semaphore, by its entry.
    Post(usize),
}

#[derive(Default)]
pub struct Clocks {
    of_task: Vec<VectorClock>,
    of_medium: FxHashMap<Medium, VectorClock>,
}

/// `declared` are the words that debug information calls atomic.
pub fn races(trace: &[Entry], declared: &FxHashSet<Location>) -> Vec<Race> {
    let atomic_words = &atomic_words(trace) | declared;
    let (mut clocks, mut shadows) = (Clocks::default(), FxHashMap::<MemoryId, Shadow>::default());
    let is_sampled = trace.iter().any(|it| matches!(it.event, Event::Acquire(Object::Atomics)));
    let (mut races, mut seen) = (Vec::new(), FxHashSet::default());
    for (later, &Entry { actor: Actor { process, task, site }, ref event }) in
        trace.iter().enumerate()
    {
        let access = match *event {
            Event::Access(access) => access,
            Event::Release(object) => {
                clocks.release(task, Medium::Kernel(object));
                continue;
            }
            Event::Acquire(object) => {
                clocks.acquire(task, Medium::Kernel(object));
                continue;
            }
            Event::Fact(ref fact) => {
                if let Fact::Frees { start, size } = **fact {
                    shadows
                        .entry(start.memory)
                        .or_default()
                        .forget(start.offset..start.offset + size);
                }
                continue;
            }
            Event::Note(_) => continue,
        };
        let is_atomic = is_atomic(&access, &atomic_words);
        let writes = access.direction != Direction::Read;
        if is_atomic && access.direction != Direction::Write {
            clocks.acquire(task, Medium::Word(access.at));
            // `shared_ptr` loads both of its counts at once.
            if access.size == WIDEST_ATOMIC {
                let upper = Location { offset: access.at.offset + 4, ..access.at };
                clocks.acquire(task, Medium::Word(upper));
            }
            if is_sampled {
                clocks.acquire(task, Medium::Kernel(Object::Unwatched(process)));
            }
        }
        // A primitive may touch its object after the release that lets another task reuse it.
        if !(access.kind == AccessKind::Primitive && access.continues) {
            let clock = &*clocks.of(task);
            let touch = PastAccess { entry: later, epoch: clock.epoch(task), writes, is_atomic };
            let memory = access.at.memory;
            shadows.entry(memory).or_default().touch(access.bytes(), touch, |other, offset| {
                let (earlier, at) = (other.entry, Location { memory, offset });
                if !clock.comes_after(other.epoch)
                    && is_news(&mut seen, (trace[earlier].actor.site, site), at)
                {
                    races.push(Race { earlier, later, at });
                }
            });
        }
        if is_atomic && writes {
            clocks.release(task, Medium::Word(access.at));
            if is_sampled {
                clocks.release(task, Medium::Kernel(Object::Atomics));
            }
        }
    }
    races
}

/// Every pair of sites is news once, and for a while so is every new byte.
fn is_news<Sites: Copy + Eq + std::hash::Hash>(
    seen: &mut FxHashSet<(Sites, Option<Location>)>,
    sites: Sites,
    at: Location,
) -> bool {
    seen.insert((sites, None)) | (seen.len() < MOST_RACES && seen.insert((sites, Some(at))))
}

/// An atomic load or store is a plain move, so a word is known by what else is done to it.
fn atomic_words(trace: &[Entry]) -> FxHashSet<Location> {
    let word = |entry: &Entry| match entry.event {
        Event::Access(Access { at, kind: AccessKind::Atomic | AccessKind::Primitive, .. }) => {
            Some(at)
        }
        _ => None,
    };
    trace.iter().filter_map(word).collect()
}

fn is_atomic(access: &Access, atomic_words: &FxHashSet<Location>) -> bool {
    match access.kind {
        AccessKind::Atomic | AccessKind::Primitive => true,
        AccessKind::BesideAtomicLoad if access.direction == Direction::Read => true,
        // An update with no lock prefix is two accesses, whatever the word.
        AccessKind::Plain | AccessKind::BesideAtomicLoad => {
            access.direction != Direction::Update
                && access.size <= WIDEST_ATOMIC
                && atomic_words.contains(&access.at)
        }
        AccessKind::Setup | AccessKind::BesideAtomicStore { .. } => false,
    }
}

impl Clocks {
    pub fn of(&mut self, task: TaskId) -> &mut VectorClock {
        for unborn in self.of_task.len()..=task.0 as usize {
            self.of_task.push(VectorClock::at_birth(TaskId(unborn as u32)));
        }
        &mut self.of_task[task.0 as usize]
    }

    pub fn release(&mut self, task: TaskId, medium: Medium) {
        self.of(task);
        let clock = &mut self.of_task[task.0 as usize];
        self.of_medium.entry(medium).or_default().join(clock);
        clock.tick(task);
    }

    pub fn acquire(&mut self, task: TaskId, medium: Medium) {
        self.of(task);
        if let Some(released) = self.of_medium.get(&medium) {
            self.of_task[task.0 as usize].join(released);
        }
    }
}
