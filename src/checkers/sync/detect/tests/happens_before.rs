use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use proptest::prelude::*;

use crate::checkers::sync::detect::happens_before::races;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::ids::*;
use crate::checkers::sync::model::trace::AccessKind::{Atomic, Plain, Primitive, Setup};
use crate::checkers::sync::model::trace::Direction::{Read, Update, Write};
use crate::checkers::sync::model::trace::*;
use crate::testing::seeded;

fn at(offset: u64) -> Location {
    Location { memory: MemoryId(0), offset }
}

fn access(kind: AccessKind, direction: Direction, offset: u64, size: u32) -> Event {
    Event::Access(Access {
        at: at(offset),
        size,
        direction,
        kind,
        continues: false,
        changes: direction != Read,
        value: None,
    })
}

fn read(offset: u64) -> Event {
    access(Plain, Read, offset, 4)
}

fn write(offset: u64) -> Event {
    access(Plain, Write, offset, 4)
}

fn trace(events: &[(u16, Event)]) -> Vec<Entry> {
    let entry = |(site, (process, event)): (u32, &(u16, Event))| Entry {
        actor: Actor {
            process: ProcessId(*process),
            task: TaskId((*process).into()),
            site: SiteId(site),
        },
        event: event.clone(),
    };
    (0..).zip(events).map(entry).collect()
}

fn racing(events: &[(u16, Event)]) -> Vec<(usize, usize)> {
    races(&trace(events), &FxHashSet::default())
        .iter()
        .map(|race| (race.earlier, race.later))
        .collect()
}

const GIVE: Event = Event::Release(Object::Streams);
const TAKE: Event = Event::Acquire(Object::Streams);

#[test]
fn a_race_needs_two_processes_shared_bytes_and_a_write() {
    assert_eq!(racing(&[(0, write(0)), (1, read(3))]), [(0, 1)]);
    assert_eq!(racing(&[(0, write(0)), (1, read(4))]), []);
    assert_eq!(racing(&[(0, read(0)), (1, read(0))]), []);
    assert_eq!(racing(&[(1, write(0)), (1, write(0))]), []);
    assert_eq!(racing(&[(0, access(Plain, Write, 0, 1 << 30)), (1, read(999))]), [(0, 1)]);
}

#[test]
fn a_release_covers_only_what_came_before_it() {
    assert_eq!(racing(&[(0, write(0)), (0, GIVE), (1, TAKE), (1, read(0))]), []);
    assert_eq!(racing(&[(0, GIVE), (0, write(0)), (1, TAKE), (1, read(0))]), [(1, 3)]);
    assert_eq!(racing(&[(0, write(0)), (1, TAKE), (0, GIVE), (1, read(0))]), [(0, 3)]);
}

#[test]
fn a_word_is_atomic_throughout_once_anything_shows_that_it_is() {
    let mut events = vec![(0, write(0)), (0, write(8)), (1, read(8)), (1, read(0))];
    assert_eq!(racing(&events), [(1, 2), (0, 3)]);
    assert_eq!(races(&trace(&events), &FxHashSet::from_iter([at(8)])), []);
    events.push((2, access(Atomic, Update, 8, 4)));
    assert_eq!(racing(&events), []);
}

#[test]
fn making_a_semaphore_races_with_using_it() {
    let (init, post) = (access(Setup, Write, 0, 8), access(Primitive, Update, 0, 8));
    assert_eq!(racing(&[(0, init.clone()), (1, post.clone())]), [(0, 1)]);
    assert_eq!(
        racing(&[(0, init), (0, GIVE), (1, TAKE), (1, post.clone()), (2, TAKE), (2, post)]),
        []
    );
}

/// The definition, by brute force: every pair that no chain of steps and channels leads through.
fn unordered_conflicts(events: &[(u16, Event)]) -> BTreeSet<(usize, usize)> {
    let mut before: Vec<BTreeSet<usize>> = Vec::new();
    let mut pairs = BTreeSet::new();
    for (later, (process, event)) in events.iter().enumerate() {
        let mut known = BTreeSet::new();
        for (earlier, (other, prior)) in events[..later].iter().enumerate() {
            if other == process
                || matches!((prior, event), (Event::Release(a), Event::Acquire(b)) if a == b)
            {
                known.extend(before[earlier].iter().copied().chain([earlier]));
            }
        }
        for earlier in (0..later).filter(|earlier| !known.contains(earlier)) {
            if let (Event::Access(a), Event::Access(b)) = (&events[earlier].1, event)
                && a.bytes().any(|byte| b.bytes().contains(&byte))
                && (a.direction, b.direction) != (Read, Read)
            {
                pairs.insert((earlier, later));
            }
        }
        before.push(known);
    }
    pairs
}

fn any_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        (0..12u64, 1..5u32).prop_map(|(offset, size)| access(Plain, Read, offset, size)),
        (0..12u64, 1..5u32).prop_map(|(offset, size)| access(Plain, Write, offset, size)),
        (0..2u64).prop_map(|file| Event::Release(Object::Word(ProcessId::FIRST, file))),
        (0..2u64).prop_map(|file| Event::Acquire(Object::Word(ProcessId::FIRST, file))),
    ]
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn every_race_found_is_one_and_the_first_is_never_missed(events in prop::collection::vec((0..3u16, any_event()), 0..16)) {
        let (found, real) = (racing(&events), unordered_conflicts(&events));
        prop_assert!(found.iter().all(|pair| real.contains(pair)));
        prop_assert_eq!(found.iter().map(|pair| pair.1).min(), real.iter().map(|pair| pair.1).min());
    }
}
