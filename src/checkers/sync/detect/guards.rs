//! What stands round the two sides of a race, and why it does not keep them apart.

use super::lock_history::{LockHistories, LockHistory, LockUse};
use super::oddities::open_lock;
use crate::checkers::sync::model::clue::{Clue, Guard};
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::fact::{Fact, LockVerb};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::model::trace::Race;
use crate::checkers::sync::model::trace::{AccessKind, Event, Note};

/// A post, a wait or a sleep comes "just before" an access if no more steps lie between them.
const JUST_BEFORE: usize = 4;

pub fn of_race(evidence: Evidence<'_>, histories: &LockHistories, race: Race) -> Vec<Clue> {
    let pair = [race.earlier, race.later];
    let library = &evidence.program[evidence.record.memory(race.at.memory).mapped_at].library;
    if library.is_some()
        && pair.iter().all(|&it| evidence.site(evidence.actor(it)).library == *library)
    {
        return vec![Clue::InLibrary(evidence.actor(race.later))];
    }
    let failed = pair.into_iter().find_map(|side| failed_wait(evidence, side));
    let broken = histories
        .all()
        .find_map(|(lock, history)| broken(evidence, histories, (lock, history), pair));
    let sides = [pair, [race.later, race.earlier]].map(|sides| guard(evidence, histories, sides));
    let own_copy = || {
        let is_private = |&taking: &usize| {
            let event = evidence.record.trace[taking].lock_event();
            event.is_some_and(|it| matches!(it.lock, Lock::Private { .. }))
        };
        let taking = pair
            .into_iter()
            .filter_map(|side| holding(evidence, histories, side))
            .find(is_private)?;
        Some(Clue::OwnCopy { uses: vec![taking] })
    };
    match failed.or(broken) {
        Some(clue) => vec![clue],
        None => own_copy().into_iter().chain([Clue::Guards { race, sides }]).collect(),
    }
}

/// The latest taking of a lock that the process of `side` holds there.
pub fn holding(evidence: Evidence<'_>, histories: &LockHistories, side: usize) -> Option<usize> {
    let holds = histories.all().filter(|it| it.1.is_lock()).flat_map(|it| it.1.holds(side));
    holds.filter(|it| it.actor.process == evidence.actor(side).process).map(|it| it.entry).max()
}

/// The last thing that the process of `side` has done with a lock before that.
fn last_use(evidence: Evidence<'_>, history: &LockHistory, side: usize) -> Option<LockUse> {
    let process = evidence.actor(side).process;
    history.items().iter().rfind(|it| it.entry < side && it.actor.process == process).copied()
}

/// The process of `side` has taken that lock, or has used no other since.
pub fn relies_on(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    lock: &LockHistory,
    side: usize,
) -> bool {
    let latest = histories.all().filter_map(|it| Some(last_use(evidence, it.1, side)?.entry)).max();
    last_use(evidence, lock, side)
        .is_some_and(|it| it.verb == LockVerb::Takes || Some(it.entry) == latest)
}

/// Both have taken the lock, and it has let both in.
fn broken(
    evidence: Evidence<'_>,
    histories: &LockHistories,
    (lock, history): (Lock, &LockHistory),
    pair: [usize; 2],
) -> Option<Clue> {
    let taking = |history: &LockHistory, side: usize| {
        last_use(evidence, history, side).filter(|it| it.verb == LockVerb::Takes).map(|it| it.entry)
    };
    if let Lock::Private { address, .. } = lock {
        let [first, second] =
            pair.map(|side| histories.copies(address).find_map(|it| taking(it, side)));
        return Some(Clue::OwnCopy { uses: vec![first?, second?] });
    }
    taking(history, pair[0]).and(taking(history, pair[1]))?;
    match history.start().filter(|_| history.is_given_back())? {
        (setting, 2..) => Some(Clue::OpenLock { setting, surplus: None, passing: None }),
        _ => open_lock(history),
    }
}

/// It has gone ahead after a wait that gave up.
fn failed_wait(evidence: Evidence<'_>, side: usize) -> Option<Clue> {
    let task = evidence.actor(side).task;
    let mut earlier = evidence.facts().rev().filter(|it| it.0 < side && it.1.task == task);
    let is_on_lock = |it: &(usize, _, &Fact)| evidence.site(it.1).primitive() != Primitive::Futex;
    let (failure, _, fact) = earlier.find(is_on_lock)?;
    let is_setup = matches!(fact, Fact::Fails(it) if it.call == "semctl" || it.call == "sem_open");
    (matches!(fact, Fact::Fails(_)) && !is_setup).then_some(Clue::Failed { failure, because: None })
}

fn guard(evidence: Evidence<'_>, histories: &LockHistories, [side, other]: [usize; 2]) -> Guard {
    let (process, trace) = (evidence.actor(side).process, &evidence.record.trace);
    let lately = evidence.steps_before(side, Some(process)).take(JUST_BEFORE).last().unwrap_or(0);
    let is_awaited = |history: &LockHistory| {
        let is_others = |it: &LockUse| it.actor.process == evidence.actor(other).process;
        history.with(LockVerb::Takes).chain(history.with(LockVerb::Blocks)).any(|it| is_others(&it))
    };
    let uses = histories.all().filter_map(|(_, it)| Some((last_use(evidence, it, side)?, it)));
    let last = uses.max_by_key(|it| it.0.entry);
    let gave = last.filter(|(item, history)| {
        item.verb == LockVerb::Gives && item.entry >= lately && is_awaited(history)
    });
    let gave = gave.and_then(|(post, history)| match follows_access(evidence, post.entry, side) {
        false => Some(Guard::JustGave(post.entry)),
        true => (!history.is_lock()).then_some(Guard::ComesRound(post.entry)),
    });
    let recent = || evidence.steps_before(side, Some(process)).take(JUST_BEFORE);
    let slept =
        recent().find(|&it| evidence.is_sleep(it) && last.is_none_or(|last| last.0.entry < it));
    let waited =
        recent().find(|&it| evidence.site(evidence.actor(it)).calls("wait")).filter(|&wait| {
            let mut lineage = evidence.lineage(evidence.actor(other).process);
            let child = lineage.find(|&it| evidence.lineage(it).nth(1) == Some(process));
            child.and_then(|it| evidence.birth(it)).is_some_and(|birth| birth < wait)
        });
    let may_hold_another = || {
        trace[..side].iter().filter(|it| it.actor.process == process).any(|it| match it.event {
            Event::Access(access) => access.kind == AccessKind::Atomic,
            Event::Note(Note::Syscall(name)) => name == "flock" || name == "fcntl",
            _ => false,
        })
    };
    match (holding(evidence, histories, side), gave, waited, slept) {
        (Some(taking), ..) => Guard::Holds(taking),
        (_, Some(guard), ..) => guard,
        (.., Some(wait), _) => Guard::JustWaited(wait),
        _ if !evidence.record.sees_private_locks || may_hold_another() => Guard::Unknown,
        (.., Some(sleep)) => Guard::JustSlept(sleep),
        _ => Guard::Nothing,
    }
}

/// In the loop that has both, the post comes after the access, as the first time round shows.
fn follows_access(evidence: Evidence<'_>, post: usize, access: usize) -> bool {
    let first_time =
        |entry: usize| (0..entry).find(|&it| evidence.actor(it) == evidence.actor(entry));
    first_time(access).is_some_and(|access| access < first_time(post).unwrap_or(post))
}
