//! The effects of a call on one of the C library's locks, and whether it would block.
//!
//! A search holds back a call that would block, or "tried and slept" would look like another
//! schedule than "came later". That is right only for a lock whose waiters are sure to be woken.

use super::conditions::{Woken, mutex_ahead};
use crate::checkers::sync::model::effect::{Object, Part, Use};
use crate::checkers::sync::model::fact::LockVerb;
use crate::checkers::sync::model::footprint::EnablingCondition;
use crate::checkers::sync::model::ids::Lock;
use crate::checkers::sync::model::library::{Primitive, Purpose};
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::footprints::holders::FREE;
use crate::checkers::sync::tracer::state::machine::Machine;
use crate::checkers::sync::tracer::state::serials::KernelId;
use crate::checkers::sync::tracer::state::tasks::caught_call::Call;
use crate::checkers::sync::tracer::state::tasks::task::State;

/// Where glibc keeps the attributes of its locks, and the bit for one that processes share.
const SEMAPHORE_SHARING: u64 = 8;
const MUTEX_KIND: u64 = 16;
const READ_WRITE_SHARING: u64 = 28;
const READ_WRITE_PREFERENCE: u64 = 48;
const PROCESS_SHARED: u32 = 128;

pub fn object_of(current: &Current<'_>, lock: Lock) -> Object {
    match lock {
        Lock::Word(at) => Object::Byte(at),
        Lock::Private { process, address } => Object::Word(process, address),
        Lock::SystemV(it) => {
            current.kernel_object(Part::Semaphore(it.number), KernelId::SemaphoreSet(it.set))
        }
    }
}

/// What the call that a task is held in would wait for.
pub fn condition(current: &mut Current<'_>) -> Option<EnablingCondition> {
    if let Some(object) = mutex_to_retake(current) {
        let is_met = current.footprints()?.holders.level(object) >= FREE;
        return Some(EnablingCondition { object, is_met, need: Some(FREE) });
    }
    let call = current.task().call().filter(|it| !it.has_begun)?;
    if call.function.purpose == Purpose::Join && !call.function.name.ends_with("_np") {
        let thread = current.tasks().thread_at(current.process(), call.arguments[0])?;
        let has_ended = current.tasks().get(thread).is_none_or(|it| it.state() == State::Retired);
        let is_met = has_ended || thread == current.id;
        return Some(EnablingCondition { object: Object::EndOf(thread), is_met, need: None });
    }
    let (id, object) = (current.id, object_of(current, current.lock_at(call.arguments[0])));
    // A second taking by its holder may be counted, be refused or block.
    if call.function.purpose != Purpose::Take || current.footprints()?.holders.has(object, id) {
        return None;
    }
    let need = share(call.function.name);
    Some(EnablingCondition {
        object,
        is_met: level(current, call, object)? >= need,
        need: Some(need),
    })
}

/// The task is about to take a step, which may be in a call on a lock.
pub fn begin(current: &mut Current<'_>) {
    let Some(call) = current.task().call().filter(|_| current.footprints().is_some()) else {
        return;
    };
    if let Some(woken) = Woken::of(current) {
        return woken.declare(current);
    }
    if let Some(mutex) = mutex_to_retake(current) {
        let level = current.footprints().map(|it| it.holders.level(mutex));
        return current.declare([Use::Write.of(mutex).at_level(level)]);
    }
    let ([address, mutex, _], id) = (call.arguments, current.id);
    let object = object_of(current, current.lock_at(address));
    match call.function.purpose {
        Purpose::Open => return,
        Purpose::Once if is_once_done(current, address) => {
            return current.declare([Use::Read.of(object)]);
        }
        Purpose::Join => {
            let thread = current.tasks().thread_at(current.process(), address);
            let how = if call.function.name.ends_with("_np") { Use::Read } else { Use::Await };
            return current.declare(thread.map(|it| how.of(Object::EndOf(it)).unsynchronised()));
        }
        // It only leaves the condition variable, and the step ends before the mutex.
        Purpose::Await
            if call.has_begun
                && matches!(current.lock_at(mutex), Lock::Word(_))
                && mutex_ahead(current).is_none()
                && !has_slept_on(current, mutex) => {}
        Purpose::Await => {
            let mutex = object_of(current, current.lock_at(mutex));
            let level = current.footprints().map(|it| it.holders.level(mutex));
            current.declare([Use::Write.of(mutex).at_level(level)]);
        }
        _ => {}
    }
    let is_setup = matches!(call.function.purpose, Purpose::Set | Purpose::Initialise);
    let before = level(current, call, object).filter(|_| !is_setup);
    current.declare([Use::Write.of(object).at_level(before)]);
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

/// The shared mutex that the task is about to take again, after a wait on a condition variable.
fn mutex_to_retake(current: &Current<'_>) -> Option<Object> {
    let call = current.task().call().filter(|it| it.has_begun)?;
    let mutex = Object::Byte(mutex_ahead(current)?);
    let is_plain = !current.symbols().program()[call.actor.site].is_doubtful
        && is_shared_mutex(current, call.arguments[1]);
    (is_plain && !current.search()?.holders.has(mutex, current.id)).then_some(mutex)
}

/// Whether the task is coming back from a `futex` call on `address`.
fn has_slept_on(current: &Current<'_>, address: u64) -> bool {
    current.registers().syscall().is_some() && current.registers().arguments()[0] == address
}

fn is_shared_mutex(current: &Current<'_>, address: u64) -> bool {
    let kind = current.memory().read_bytes(address + MUTEX_KIND).map(u32::from_ne_bytes);
    kind.is_ok_and(|it| it & PROCESS_SHARED != 0)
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

/// Whether the routine of the `pthread_once_t` at `address` has been run.
pub fn is_once_done(current: &Current<'_>, address: u64) -> bool {
    const DONE: i32 = 2;
    current.memory().read_bytes(address) == Ok(DONE.to_ne_bytes())
}

/// How much of a lock's level the function takes.
fn share(function: &str) -> i32 {
    if function.starts_with("sem_") || function.ends_with("rdlock") { 1 } else { FREE }
}

/// Whether a task that sleeps on the lock is woken when the lock is free, and until then changes
/// nothing for the others.
fn has_plain_waiters(current: &Current<'_>, call: Call) -> bool {
    let address = call.arguments[0];
    let field = |offset: u64| current.memory().read_bytes(address + offset).map(u32::from_ne_bytes);
    let is_private = current.space().mapping(address).is_none();
    let is_shared = |offset: u64, bit: u32| field(offset).is_ok_and(|it| it & bit != 0);
    match call.primitive() {
        // The fields of another C library mean something else.
        _ if current.symbols().program()[call.actor.site].is_doubtful => false,
        Primitive::Semaphore => is_private || is_shared(SEMAPHORE_SHARING, PROCESS_SHARED),
        Primitive::Mutex => is_private || is_shared_mutex(current, address),
        // A waiting writer that is preferred keeps new readers out.
        Primitive::ReadWriteLock => {
            field(READ_WRITE_PREFERENCE) == Ok(0)
                && (is_private || is_shared(READ_WRITE_SHARING, 1))
        }
        _ => true,
    }
}

/// `None` for a lock whose calls must really be tried.
fn level(current: &mut Current<'_>, call: Call, object: Object) -> Option<i32> {
    match call.primitive() {
        _ if !has_plain_waiters(current, call) => None,
        Primitive::Semaphore => current.memory().semaphore_value(call.arguments[0]),
        Primitive::Mutex | Primitive::SpinLock | Primitive::ReadWriteLock => {
            Some(current.footprints()?.holders.level(object))
        }
        _ => None,
    }
}
