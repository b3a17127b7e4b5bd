//! Why nothing keeps the two sides of a data race apart.

use super::sentence::Sentence;
use crate::checkers::sync::model::ids::Actor;
use crate::checkers::sync::model::trace::Race;
use crate::checkers::sync::report::narrator::Narrator;
use crate::support::text::escaped;

pub fn locks(run: &Narrator<'_>, race: Race, holds: [Option<usize>; 2], is_sure: bool) -> Sentence {
    let [first, second] = [race.earlier, race.later].map(|it| run.actor_name(it));
    let is_for_reading = |taking: usize| {
        run.site(run.actor(taking)).callee.as_deref().is_some_and(|it| it.ends_with("rdlock"))
    };
    let lock = |taking: usize| run.record.lock_at(taking);
    Sentence::new(match holds {
        [Some(ours), Some(theirs)] if lock(ours) != lock(theirs) => {
            format!(
                "{first} holds {} there, but {second} holds {}",
                run.lock_in(ours),
                run.lock_in(theirs)
            )
        }
        [Some(ours), Some(theirs)] if is_for_reading(ours) && is_for_reading(theirs) => {
            return Sentence::helped(
                format!(
                    "both hold {} only for reading, which lets any number in",
                    run.lock_in(ours)
                ),
                "take it with pthread_rwlock_wrlock to write",
            );
        }
        [Some(ours), Some(_)] => {
            format!("both have taken {}, which has let both in", run.lock_in(ours))
        }
        [Some(taking), None] => {
            format!("{first} holds {} there, but {second} does not", run.lock_in(taking))
        }
        [None, Some(taking)] => {
            format!("{second} holds {} there, but {first} does not", run.lock_in(taking))
        }
        [None, None] if is_sure => {
            "neither holds a lock there, and neither waits for the other".to_owned()
        }
        [None, None] => {
            "no post, unlock, message or end of a process leads from the one access to the other"
                .to_owned()
        }
    })
}

pub fn plain_flag(run: &Narrator<'_>, read: usize) -> Sentence {
    Sentence::helped(
        format!(
            "{} in the test of a loop, with no lock, and a plain variable synchronises nothing",
            run.clause(read)
        ),
        "the compiler and the processor may reorder plain accesses, volatile ones too. Declare the variable _Atomic, or wait on a semaphore in place of the loop",
    )
}

pub fn in_library(run: &Narrator<'_>, actor: Actor) -> Sentence {
    let library = escaped(run.site(actor).library.as_deref().unwrap_or_default());
    Sentence::helped(
        format!(
            "both accesses are inside {library}, which mapped this memory itself and may mean them to race"
        ),
        format!("--ignore {library} leaves them out"),
    )
}

pub fn late_setup(run: &Narrator<'_>, setup: usize) -> Sentence {
    Sentence::helped(
        format!("{} when another may already be using it", run.clause(setup)),
        "initialise it once, before the fork or the thread that makes its other users",
    )
}

pub fn early_post(run: &Narrator<'_>, post: usize, access: usize) -> Sentence {
    let (posts, touches) = (run.clause(post), run.action(access));
    Sentence::new(format!(
        "{posts}, which lets the other go on, and only then {touches}{}",
        run.at(access)
    ))
}

pub fn no_reply(run: &Narrator<'_>, post: usize, access: usize, other: usize) -> Sentence {
    let (posts, writes, reader) = (run.clause(post), run.action(access), run.actor_name(other));
    Sentence::new(format!(
        "{posts}, and then {writes} again without waiting for {reader} to be done with it"
    ))
}

pub fn spare_value(run: &Narrator<'_>, setting: usize, taking: usize) -> Sentence {
    let (name, value, at) = (run.lock_in(taking), run.value_in(setting), run.at(setting));
    Sentence::new(format!(
        "{name} begins at {value}{at}, which lets {} through too soon{}",
        run.actor_name(taking),
        run.at(taking)
    ))
}

pub fn other_child(run: &Narrator<'_>, wait: usize, access: usize, other: usize) -> Sentence {
    let (who, at, action, missed) =
        (run.actor_name(access), run.at(wait), run.action(access), run.actor_name(other));
    let parent =
        run.lineage(run.actor(other).process).nth(1).filter(|&it| it != run.actor(access).process);
    let whose = parent.map_or(String::new(), |it| format!(", which is a child of {it}"));
    Sentence::new(format!(
        "{who} waits for a child{at} before it {action}, but not for {missed}{whose}"
    ))
}

pub fn only_sleeps(run: &Narrator<'_>, sleep: usize, access: usize) -> Sentence {
    let (who, at, action) = (run.actor_name(sleep), run.at(sleep), run.action(access));
    Sentence::new(format!("{who} only sleeps{at} before it {action}, and a sleep waits for nobody"))
}
