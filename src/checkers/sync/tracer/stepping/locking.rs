//! How the calls on private locks synchronise the threads of a process.
//!
//! The accesses inside such a call are not recorded, so the call stands for them: it releases on
//! its way in and acquires on its way out.

use nix::libc::EOWNERDEAD;

use super::threads;
use crate::checkers::sync::model::effect::Object;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::library::Purpose;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::effects::locks::object_of;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::tasks::caught_call::Call;

pub fn begin(current: &mut Current<'_>, call: Call) {
    let [lock, mutex] = [0, 1].map(|it| object_at(current, call.arguments[it]));
    let readers = Object::Readers(current.process(), call.arguments[0]);
    let read_locks = &mut current.task_mut().tracking_mut().read_locks;
    let released = match (call.function.purpose, read_locks.iter().position(|it| *it == lock)) {
        (Purpose::Give, Some(index)) => {
            read_locks.remove(index);
            readers
        }
        (Purpose::Give | Purpose::Signal | Purpose::Meet, _) => lock,
        (Purpose::Await, _) => mutex,
        _ => return,
    };
    current.release([released]);
}

/// `result` is 0 if the call has succeeded.
pub fn leave(current: &mut Current<'_>, call: Call, result: i32) {
    let [lock, mutex] = [0, 1].map(|it| object_at(current, call.arguments[it]));
    let name = call.function.name;
    match call.function.purpose {
        Purpose::Take | Purpose::TryToTake if result == EOWNERDEAD => {
            let all = Vec::from_iter((0..current.tasks().births()).map(TaskId).map(Object::EndOf));
            current.acquire(all.into_iter().chain([lock]));
        }
        Purpose::Take | Purpose::TryToTake | Purpose::Join if result != 0 => {}
        Purpose::Take | Purpose::TryToTake if name.ends_with("rdlock") => {
            current.task_mut().tracking_mut().read_locks.push(lock);
            current.acquire([lock]);
        }
        Purpose::Take | Purpose::TryToTake if name.ends_with("wrlock") => {
            current.acquire([lock, Object::Readers(current.process(), call.arguments[0])]);
        }
        Purpose::Take | Purpose::TryToTake | Purpose::Look | Purpose::Meet => {
            current.acquire([lock])
        }
        Purpose::Await => current.acquire([mutex].into_iter().chain((result == 0).then_some(lock))),
        Purpose::Once => leave_once(current, call),
        Purpose::Join => {
            if let Some(thread) = current.tasks().thread_at(current.process(), call.arguments[0]) {
                current.acquire([Object::EndOf(thread)]);
                threads::update(current, |private| private.note_joined(thread));
            }
        }
        _ => {}
    }
}

/// A call that finds the routine done may return before the one that has run it. So all the calls
/// that are under way release, if they began before it was done.
fn leave_once(current: &mut Current<'_>, call: Call) {
    let once = object_at(current, call.arguments[0]);
    let may_run_it = |it: &Call| it.may_run_once && it.arguments[0] == call.arguments[0];
    let is_inside = |id: &TaskId| current.tasks()[*id].unfinished_calls().iter().any(may_run_it);
    let inside = Vec::from_iter(current.tasks().of(current.process()).filter(is_inside));
    for id in inside.into_iter().chain(call.may_run_once.then_some(current.id)) {
        current.other(id).release([once]);
    }
    current.acquire([once]);
}

fn object_at(current: &Current<'_>, address: u64) -> Object {
    object_of(current, current.lock_at(address))
}
