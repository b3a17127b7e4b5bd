//! Why what stands round the two sides of a race does not keep them apart.

use super::reason::Reason;
use crate::checkers::sync::model::clue::Guard;
use crate::checkers::sync::model::trace::{AccessKind, Direction, Race};
use crate::checkers::sync::report::narrator::Narrator;

/// An access, and what stands round it.
type Side = (usize, Guard);

pub fn guards(it: &Narrator<'_>, race: Race, guards: [Guard; 2]) -> Reason {
    let [first, second] = [(race.earlier, guards[0]), (race.later, guards[1])];
    let explanations = [late_setup, early_post, comes_round, wait_for_another, lock_or_sleep];
    let explained = explanations
        .into_iter()
        .find_map(|explain| explain(it, first, second).or_else(|| explain(it, second, first)));
    explained.unwrap_or_else(|| unguarded(guards))
}

fn late_setup(it: &Narrator<'_>, (own, _): Side, _: Side) -> Option<Reason> {
    (it.access(own).kind == AccessKind::Setup).then(|| {
        Reason::helped(
            format!("{} when another process may already be using it", it.clause(own)),
            "initialise it once, before the fork that makes its other users",
        )
    })
}

fn early_post(it: &Narrator<'_>, (own, guard): Side, _: Side) -> Option<Reason> {
    let Guard::JustGave(post) = guard else { return None };
    Some(Reason::helped(
        format!("{}, which lets the other go on, and only then {}", it.clause(post), it.deed(own)),
        format!("if that post is to follow the access{}, make the access first", it.at(own)),
    ))
}

fn comes_round(it: &Narrator<'_>, (own, guard): Side, (other, _): Side) -> Option<Reason> {
    let Guard::ComesRound(post) = guard else { return None };
    let (who, rival) = (it.who(it.actor(own)), it.who(it.actor(other)));
    Some(Reason::helped(
        format!(
            "{}, and then comes round and {} again without waiting for {rival}",
            it.clause(post),
            it.deed(own)
        ),
        format!(
            "if {rival} must be done with it first, let it post another semaphore, \
             and let {who} wait for that before the access{}",
            it.at(own)
        ),
    ))
}

fn wait_for_another(it: &Narrator<'_>, (own, guard): Side, (other, _): Side) -> Option<Reason> {
    let Guard::JustWaited(wait) = guard else { return None };
    let (who, at, deed, missed) = (it.doer(own), it.at(wait), it.deed(own), it.doer(other));
    let why = format!("{who} waits for a child{at} before it {deed}, but not for {missed}");
    let parent = it.lineage(it.actor(other).process).nth(1)?;
    Some(if parent == it.actor(own).process {
        Reason::helped(why, "one wait is for one child. Wait for each of them first")
    } else {
        Reason::helped(
            format!("{why}, which is a child of {parent}"),
            format!(
                "a process can wait only for its own children, so let {parent} wait for its own"
            ),
        )
    })
}

fn lock_or_sleep(it: &Narrator<'_>, (own, guard): Side, (other, others): Side) -> Option<Reason> {
    let (who, rival) = (it.doer(own), it.doer(other));
    Some(match (guard, others) {
        (Guard::Holds(ours), Guard::Holds(theirs)) => {
            let are_readers = [ours, theirs].iter().all(|&taking| {
                it.site(it.actor(taking)).callee.as_deref().is_some_and(|it| it.ends_with("rdlock"))
            });
            let [ours, theirs] = [ours, theirs].map(|taking| it.lock_in(taking));
            if ours == theirs && are_readers {
                return Some(Reason::helped(
                    format!("both hold {ours} only for reading, which lets any number in"),
                    "take it with pthread_rwlock_wrlock to write",
                ));
            } else if ours == theirs {
                return Some(Reason::new(format!("both hold {ours}, which has let both in")));
            }
            Reason::helped(
                format!("{who} holds {ours} there, but {rival} holds {theirs}"),
                "guard one variable with the same lock everywhere",
            )
        }
        (Guard::Holds(taking), _) => {
            let (lock, name) = (it.lock_in(taking), it.who(it.actor(other)));
            Reason::helped(
                format!("{who} holds {lock} there, but {rival} does not"),
                format!("lock {lock} for the access of {name} too{}", it.at(other)),
            )
        }
        (Guard::JustSlept(sleep), Guard::Nothing)
            if it.access(own).direction == Direction::Read =>
        {
            let (at, deed) = (it.at(sleep), it.deed(own));
            Reason::helped(
                format!("neither holds a lock, and {who} only sleeps{at} before it {deed}"),
                "a sleep only makes one order likely. \
                 Post a semaphore after the write, and wait for it before the read",
            )
        }
        _ => return None,
    })
}

fn unguarded(guards: [Guard; 2]) -> Reason {
    if guards.contains(&Guard::Unknown) {
        return Reason::new(
            "no post, unlock, message or end of a process leads from the one access to the other"
                .to_owned(),
        );
    }
    Reason::helped(
        "neither holds a lock there, and neither waits for the other".to_owned(),
        "hold one semaphore or mutex during both accesses; \
         or, if one must come first, post after it and wait before the other",
    )
}
