//! Locks that do not keep out whom they should.

use super::reason::Reason;
use crate::checkers::sync::model::ids::{Actor, Lock};
use crate::checkers::sync::model::library::Primitive;
use crate::checkers::sync::report::names::{noun, way_to_share};
use crate::checkers::sync::report::narrator::Narrator;

pub fn held_at_fork(it: &Narrator<'_>, taking: usize, fork: usize) -> Reason {
    Reason::helped(
        format!(
            "{} holds {}{} when {}. The child gets a copy that is locked, and no thread to unlock it",
            it.doer(taking),
            it.lock_in(taking),
            it.at(taking),
            it.clause(fork)
        ),
        "fork before the threads start, or hold the lock during the fork with pthread_atfork",
    )
}

pub fn own_copy(it: &Narrator<'_>, uses: &[usize]) -> Reason {
    let name = uses.first().map_or("the lock".to_owned(), |&entry| it.lock_in(entry));
    let kind =
        uses.first().map_or(Primitive::Semaphore, |&entry| it.site(it.actor(entry)).primitive());
    let deed = |&entry: &usize| {
        let verb = it.deed(entry).replace(&it.lock_in(entry), "its own");
        format!("{} {verb}{}", it.doer(entry), it.at(entry))
    };
    let deeds = Vec::from_iter(uses.iter().map(deed)).join(", and ");
    Reason::helped(
        format!(
            "{name} is in private memory, and so is not shared: after the fork each process has a copy. {deeds}"
        ),
        format!(
            "put the {} in shared memory (mmap with MAP_SHARED, or shmat), and {}",
            noun(kind),
            way_to_share(kind)
        ),
    )
}

pub fn for_threads(it: &Narrator<'_>, waiter: Actor, lock: Lock, setting: Option<usize>) -> Reason {
    let (kind, at) =
        (it.site(waiter).primitive(), setting.map_or(String::new(), |entry| it.at(entry)));
    if (kind, setting) == (Primitive::Semaphore, None) {
        return Reason::helped(
            format!(
                "no sem_init has made {} shared, so no other process can wake {}",
                it.lock(lock),
                it.title(waiter)
            ),
            "call sem_init on it before the fork, with 1 as its second argument",
        );
    }
    let how = if kind == Primitive::Semaphore {
        "with pshared 0"
    } else {
        "for the threads of one process"
    };
    Reason::helped(
        format!(
            "{} was made {how}{at}, so no other process can wake {}",
            it.lock(lock),
            it.title(waiter)
        ),
        way_to_share(kind),
    )
}

pub fn set_again(it: &Narrator<'_>, taking: usize, setting: usize) -> Reason {
    Reason::helped(
        format!(
            "{} sets {} to {}{} while it is in use: before that, {}",
            it.doer(setting),
            it.lock_in(setting),
            it.value_in(setting),
            it.at(setting),
            it.clause(taking)
        ),
        "give it its value once, before any other process or thread can use it",
    )
}

pub fn overwritten(it: &Narrator<'_>, lock: Lock, setting: usize, write: usize) -> Reason {
    Reason::helped(
        format!(
            "{} is initialised{}, and then {} writes over it{}",
            it.lock(lock),
            it.at(setting),
            it.doer(write),
            it.at(write)
        ),
        "if that write clears the memory, do it first; if not, look at its index and its length",
    )
}

pub fn unheard_post(it: &Narrator<'_>, post: usize, making: Option<usize>) -> Reason {
    let (who, at) = (it.doer(post), it.at(post));
    if let Some(making) = making {
        return Reason::helped(
            format!(
                "each process has made one of its own{}, and {who} posts that{at}",
                it.at(making)
            ),
            "make the semaphore, and the memory that it lies in, once and before the fork",
        );
    }
    let name = match it.record.trace[post].lock_event().map(|it| it.lock) {
        Some(Lock::SystemV(member)) => it.set_member(member),
        Some(Lock::Private { .. }) => format!("{} in its private memory", it.lock_in(post)),
        _ => it.lock_in(post),
    };
    Reason::new(format!("{who} posts another, {name}{at}, for which nobody waits"))
}

pub fn taken_back(it: &Narrator<'_>, post: usize, undoing: usize) -> Reason {
    Reason::helped(
        format!(
            "{} with SEM_UNDO, so the kernel takes that post back when it ends, and leaves the value {}",
            it.clause(post),
            it.value_in(undoing)
        ),
        "leave SEM_UNDO out where one process posts and another waits. It is for a lock that one process takes and gives back",
    )
}

pub fn open(
    it: &Narrator<'_>,
    setting: usize,
    surplus: Option<usize>,
    passing: Option<usize>,
) -> Reason {
    let Some(passing) = passing else {
        let value = it.value_in(setting);
        return Reason::helped(
            format!(
                "both have taken {}, which began at {value}{} and so lets {value} in at once",
                it.lock_in(setting),
                it.at(setting)
            ),
            "a lock begins at 1",
        );
    };
    let (name, value) = (it.lock_in(passing), it.value_in(passing));
    let stray = surplus
        .map_or(String::new(), |entry| format!("{} without having taken it. ", it.clause(entry)));
    let post = format!("at the post of {}{}", it.doer(passing), it.at(passing));
    Reason::helped(
        format!(
            "{stray}{name} began at 1{}, reaches {value} {post}, and then {value} can hold it at once",
            it.at(setting)
        ),
        "post a lock exactly once for each wait that has succeeded",
    )
}
