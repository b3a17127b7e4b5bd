//! Whether a call on a lock would block, and what it has done to the lock's level. A search holds
//! such a call back, or "tried and slept" would look like another order than "came later".

use super::conditions::Woken;
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::footprint::{EnablingCondition, Object, Part, Use};
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::{Primitive, Purpose};
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::footprints::holders::FREE;
use crate::checkers::sync::tracer::state::machine::Machine;
use crate::checkers::sync::tracer::state::tasks::caught_call::Call;

pub fn object_of(current: &mut Current<'_>, lock: Lock) -> Object {
    match lock {
        Lock::Word(at) => Object::Byte(at),
        Lock::Private { process, address } => Object::Word(process, address),
        Lock::SystemV(it) => current.in_kernel(Part::Semaphore(it.number), it.set as u64),
    }
}

/// Of a task that is held at the start of a call.
pub fn gate(current: &mut Current<'_>) -> Option<EnablingCondition> {
    let call = current.task().call().filter(|it| !it.has_begun)?;
    if call.function.purpose == Purpose::Join {
        let thread = current.tasks().thread_at(current.process(), call.arguments[0])?;
        let is_open = current.tasks().get(thread).is_none() || thread == current.id;
        return Some(EnablingCondition { object: Object::EndOf(thread), is_open, need: None });
    }
    let (id, object) = (current.id, object_of(current, current.lock_at(call.arguments[0])));
    // A second taking by its holder may be counted, be refused or block.
    if call.function.purpose != Purpose::Take || current.footprints()?.holders.has(object, id) {
        return None;
    }
    let need = share(call.function.name);
    Some(EnablingCondition {
        object,
        is_open: level(current, call, object)? >= need,
        need: Some(need),
    })
}

/// The task is about to take a step, which may be in a call on a lock.
pub fn begin(current: &mut Current<'_>) {
    let Some(call) = current.task().call().filter(|_| current.footprints().is_some()) else {
        return;
    };
    if let Some(woken) = Woken::of(current) {
        return woken.mark(current);
    }
    let ([address, mutex, _], id) = (call.arguments, current.id);
    let object = object_of(current, current.lock_at(address));
    match call.function.purpose {
        Purpose::Open => return,
        Purpose::Join => {
            let thread = current.tasks().thread_at(current.process(), address);
            return thread.into_iter().for_each(|it| current.mark(Object::EndOf(it), Use::Await));
        }
        Purpose::Await => {
            let mutex = object_of(current, current.lock_at(mutex));
            let level = current.footprints().map(|it| it.holders.level(mutex));
            current.mark_level(mutex, level);
        }
        _ => {}
    }
    let before = level(current, call, object).filter(|_| call.function.purpose != Purpose::Set);
    current.mark_level(object, before);
    let Some(footprints) = current.footprints() else { return };
    let is_release = call.function.purpose == Purpose::Give
        && !call.has_begun
        && call.primitive() != Primitive::Semaphore;
    if is_release {
        footprints.holders.release(object, id);
    }
    footprints.note_level(
        object,
        if is_release { Some(footprints.holders.level(object)) } else { before },
    );
}

/// The step that began with this entry of the trace is over.
pub fn end(machine: &mut Machine, entry: usize) {
    let events =
        machine.journal.since(entry).iter().filter_map(|it| Some((it.actor, it.lock_event()?)));
    for (actor, event) in Vec::from_iter(events) {
        let callee = machine.program()[actor.site].callee.clone().unwrap_or_default();
        let current = &mut machine.as_task(actor.task);
        let object = object_of(current, event.lock);
        let Some(footprints) = current.footprints() else { return };
        match (Primitive::of_function(&callee), event.verb) {
            (_, LockVerb::Blocks | LockVerb::Signals) => continue,
            _ if event.value.is_some() => {
                footprints.note_level(object, event.value);
                continue;
            }
            (_, LockVerb::Takes) => footprints.holders.take(object, actor.task, share(&callee)),
            (Primitive::Condition, LockVerb::Gives) => {
                footprints.holders.release(object, actor.task)
            }
            _ => continue,
        }
        footprints.note_level(object, Some(footprints.holders.level(object)));
    }
}

/// How much of a lock's level the function takes.
fn share(function: &str) -> i32 {
    if function.starts_with("sem_") || function.ends_with("rdlock") { 1 } else { FREE }
}

fn level(current: &mut Current<'_>, call: Call, object: Object) -> Option<i32> {
    match call.primitive() {
        Primitive::Semaphore => current.memory().semaphore_value(call.arguments[0]),
        Primitive::Mutex | Primitive::SpinLock | Primitive::ReadWriteLock => {
            Some(current.footprints()?.holders.level(object))
        }
        _ => None,
    }
}
