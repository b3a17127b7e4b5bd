//! Locks that do not work as their users expect.

use super::sentence::Sentence;
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::report::names::{noun, way_to_share};
use crate::checkers::sync::report::narrator::Narrator;
use crate::support::text::listed;

pub fn own_copy(run: &Narrator<'_>, uses: &[usize]) -> Sentence {
    let name = uses.first().map_or("the lock".to_owned(), |&entry| run.lock_in(entry));
    let kind =
        uses.first().map_or(Primitive::Semaphore, |&entry| run.site(run.actor(entry)).primitive());
    let users =
        Vec::from_iter(uses.iter().map(|&it| format!("{}{}", run.actor_name(it), run.at(it))));
    let use_it = if users.len() == 1 { "uses its own" } else { "each use their own" };
    Sentence::helped(
        format!(
            "{name} is in private memory, and so is not shared: after the fork each process has a copy, and {} {use_it}",
            listed(&users)
        ),
        format!(
            "put the {} in shared memory (mmap with MAP_SHARED, or shmat), and {}",
            noun(kind),
            way_to_share(kind)
        ),
    )
}

pub fn for_threads(
    run: &Narrator<'_>,
    waiter: Actor,
    lock: Lock,
    setting: Option<usize>,
) -> Sentence {
    let (kind, name) = (run.site(waiter).primitive(), run.lock(lock));
    let result = format!("so no other process can wake {}", run.who(waiter));
    if (kind, setting) == (Primitive::Semaphore, None) {
        return Sentence::helped(
            format!("no sem_init has made {name} shared, {result}"),
            "call sem_init on it before the fork, with 1 as its second argument",
        );
    }
    let how = if kind == Primitive::Semaphore {
        "with pshared 0"
    } else {
        "for the threads of one process"
    };
    let at = setting.map_or(String::new(), |entry| run.at(entry));
    Sentence::helped(format!("{name} was made {how}{at}, {result}"), way_to_share(kind))
}

pub fn held_at_fork(run: &Narrator<'_>, taking: usize, fork: usize) -> Sentence {
    Sentence::helped(
        format!(
            "{} holds {}{} when {}, so the child gets a copy that is locked, and no thread to unlock it",
            run.actor_name(taking),
            run.lock_in(taking),
            run.at(taking),
            run.clause(fork)
        ),
        "fork before the threads start, or hold the lock during the fork with pthread_atfork",
    )
}

pub fn set_again(run: &Narrator<'_>, using: usize, setting: usize) -> Sentence {
    Sentence::helped(
        format!(
            "{} sets {} to {}{} while it is in use: before that, {}",
            run.actor_name(setting),
            run.lock_in(setting),
            run.value_in(setting),
            run.at(setting),
            run.clause(using)
        ),
        "give it its value once, before any other process or thread can use it",
    )
}

pub fn overwritten(run: &Narrator<'_>, lock: Lock, setting: usize, write: usize) -> Sentence {
    let (name, who) = (run.lock(lock), run.actor_name(write));
    Sentence::new(format!(
        "{name} is initialised{}, and then {who} writes over it{}",
        run.at(setting),
        run.at(write)
    ))
}

pub fn taken_back(run: &Narrator<'_>, post: usize, undoing: usize) -> Sentence {
    Sentence::helped(
        format!(
            "{} with SEM_UNDO, so the kernel takes that post back when it ends, and leaves the value {}",
            run.clause(post),
            run.value_in(undoing)
        ),
        "leave SEM_UNDO out where one process posts and another waits. It is for a lock that one process takes and gives back",
    )
}

pub fn open(run: &Narrator<'_>, setting: usize, surplus: usize, passing: usize) -> Sentence {
    let (value, began) = (run.value_in(passing), run.at(setting));
    Sentence::new(format!(
        "{} without having taken it, so this lock, which began at 1{began}, reaches {value} and lets {value} in at once",
        run.clause(surplus)
    ))
}

pub fn made_twice(run: &Narrator<'_>, post: usize, making: usize) -> Sentence {
    Sentence::helped(
        format!(
            "each process has made one of its own{}, and {} posts that{}",
            run.at(making),
            run.actor_name(post),
            run.at(post)
        ),
        "make the semaphore, and the memory that it lies in, once and before the fork",
    )
}

pub fn other_post(run: &Narrator<'_>, post: usize) -> Sentence {
    let name = match run.record.lock_at(post) {
        Some(Lock::SystemV(member)) => run.set_member(member),
        Some(Lock::Private { .. }) => format!("{} in its private memory", run.lock_in(post)),
        _ => run.lock_in(post),
    };
    Sentence::new(format!(
        "{} posts another, {name}{}, for which nobody waits",
        run.actor_name(post),
        run.at(post)
    ))
}
