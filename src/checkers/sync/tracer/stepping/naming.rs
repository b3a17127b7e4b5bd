//! Finds out by which of its variables the program knows a piece of memory.

use std::rc::Rc;

use super::threads;
use crate::checkers::sync::model::ids::{Location, Lock, MemoryId};
use crate::checkers::sync::model::layouts::{Field, Pointer, Shape, ShapeKind, Variable};
use crate::checkers::sync::model::record::{Argument, Segment};
use crate::checkers::sync::symbols::stacks::Visible;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::symbols::UsesSymbols;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

/// From the variables of one stack.
const MOST_POINTERS: usize = 128;
/// A pointer as it is now.
struct Held {
    path: String,
    address: u64,
    pointee: Option<Rc<Shape>>,
    is_lasting: bool,
}

/// The task stands before a step, which may be one of its first.
pub fn note_arguments(current: &mut Current<'_>) {
    let task = current.task().actor().task;
    if !current.journal().sees_private_locks()
        || !current.watched_mut().names_mut().begin_arguments_try(task)
    {
        return;
    }
    for (function, name, address) in current.stack().int_parameters() {
        let Ok(value) = current.memory().read_bytes(address).map(i32::from_le_bytes) else {
            continue;
        };
        current.watched_mut().names_mut().add_argument(Argument { task, function, name, value });
    }
}

/// The task is about to touch `memory`.
pub fn name_memory(current: &mut Current<'_>, memory: MemoryId) {
    let site = current.task().actor().site;
    if !current.watched_mut().names_mut().begin_try(site, memory) {
        return;
    }
    let variables = current.stack().variables();
    for Held { path, address, pointee, is_lasting } in pointers(current, &variables) {
        let Some(target) = current.space().location(address) else { continue };
        current.watched_mut().names_mut().add_pointer(Pointer {
            path,
            target,
            pointee,
            is_lasting,
        });
    }
}

/// The task is about to touch `address`, which is private and watched.
pub fn name_private(current: &mut Current<'_>, address: u64) {
    let (segment, site) = (current.space().private().segment(address), current.task().actor().site);
    // A variable on a stack needs a name only if another thread uses it.
    let Some(at) =
        current.location(address).filter(|_| segment != Some(Segment::Stack(current.id)))
    else {
        return;
    };
    if !current.watched_mut().names_mut().begin_private_try(site, at) {
        return;
    }
    let declared = |it: Visible| Variable {
        name: it.name,
        start: Location { offset: it.address, ..at },
        size: it.shape.size,
        shape: Some(it.shape),
        is_behind_pointer: false,
    };
    let variable = match segment {
        Some(Segment::Globals) => {
            current.symbols().global_at(current.space().code(), address).map(declared)
        }
        Some(Segment::Stack(owner)) if current.tasks().get(owner).is_some() => {
            current.other(owner).stack().local_at(address).map(declared)
        }
        _ => None,
    };
    if let Some(variable) = variable.or_else(|| behind_pointer(current, at)) {
        current.watched_mut().names_mut().add_variable(variable);
    }
}

/// Whether the task's site reads a local variable at `address` that is declared `_Atomic`.
pub fn is_atomic_local(current: &mut Current<'_>, address: u64) -> bool {
    let site = current.task().actor().site;
    current.watched().names().reads_atomic_local(site).unwrap_or_else(|| {
        let local = current.stack().local_at(address);
        let field = local.and_then(|it| Field::within(&it.shape, address - it.address));
        let is_atomic = field.is_some_and(|it| it.shape.kind == ShapeKind::Atomic);
        current.watched_mut().names_mut().note_local(site, is_atomic);
        is_atomic
    })
}

/// The object or the block of the heap that has `at` in it, by a pointer that the task has to it.
fn behind_pointer(current: &mut Current<'_>, at: Location) -> Option<Variable> {
    let variables = current.stack().variables();
    // A `std::vector` has three pointers, of which the first is to its elements.
    let vectors =
        variables.iter().filter(|it| it.shape.size == 24 && it.shape.kind == ShapeKind::Opaque);
    let vectors = vectors.filter_map(|it| {
        let [address] = current.memory().read(it.address).ok()?;
        Some(Held { path: it.name.clone(), address, pointee: None, is_lasting: it.is_lasting })
    });
    let all = pointers(current, &variables)
        .into_iter()
        .chain(vectors)
        .filter(|it| it.address <= at.offset);
    let fitting = all.filter_map(|it| {
        let block = threads::block_at(current, it.address).map(|block| block.end - block.start);
        let size = block.or(it.pointee.as_ref().map(|pointee| pointee.size))?;
        (at.offset - it.address < size).then_some((it, size))
    });
    let (best, size) = fitting.min_by_key(|(it, _)| (it.pointee.is_none(), !it.is_lasting))?;
    let start = Location { offset: best.address, ..at };
    Some(Variable { name: best.path, start, size, shape: best.pointee, is_behind_pointer: true })
}

/// The task is about to use `lock`.
pub fn name_lock(current: &mut Current<'_>, lock: Lock) {
    let Lock::Private { address, .. } = lock else { return };
    if current.watched().names().has_tried(lock) {
        return;
    }
    let variables = current.stack().variables();
    let itself = variables.iter().find_map(|it| {
        let field = Field::within(&it.shape, address.checked_sub(it.address)?)?;
        Some(it.name.clone() + &field.path)
    });
    let name = itself.or_else(|| {
        let below = pointers(current, &variables).into_iter().filter(|it| it.address <= address);
        let nearest = below.min_by_key(|it| (!it.is_lasting, address - it.address))?;
        let (pointee, offset) = (nearest.pointee?, address - nearest.address);
        let is_near = offset / pointee.size.max(1) < MOST_POINTERS as u64;
        Some(Field::behind(&nearest.path, &pointee, offset).filter(|_| is_near)?.path)
    });
    current.watched_mut().names_mut().add_lock(lock, name);
}

/// The pointers among the variables, and in the structs and arrays that these point to.
fn pointers(current: &Current<'_>, variables: &[Visible]) -> Vec<Held> {
    let mut found = Vec::new();
    for it in variables {
        collect(current, (it.name.clone(), it.address, &it.shape), it.is_lasting, &mut found);
    }
    for index in 0..found.len() {
        let Held { path, address, pointee: Some(pointee), is_lasting } = &found[index] else {
            continue;
        };
        let (path, address, pointee, is_lasting) =
            (path.clone(), *address, Rc::clone(pointee), *is_lasting);
        let parts = match &pointee.kind {
            ShapeKind::Struct(members) => Vec::from_iter(members.iter().map(|it| {
                (format!("{path}->{}", it.name), address.wrapping_add(it.offset), &it.shape)
            })),
            // An array of unknown length, which is taken to end where it stops pointing to shared memory.
            ShapeKind::Pointer(_) => {
                let is_shared = |at: u64| {
                    current
                        .memory()
                        .read(at)
                        .is_ok_and(|[it]| current.space().mapping(it).is_some())
                };
                let slots =
                    (0..MOST_POINTERS as u64).map(|it| address.wrapping_add(it * pointee.size));
                let slots = slots.take_while(|&at| is_shared(at)).enumerate();
                Vec::from_iter(slots.map(|(index, at)| (format!("{path}[{index}]"), at, &pointee)))
            }
            _ => continue,
        };
        let known = found.len();
        parts.into_iter().for_each(|part| collect(current, part, is_lasting, &mut found));
        // What a shared struct points to within itself has a better name as one of its fields.
        let memory_of = |address: u64| current.space().location(address).map(|it| it.memory);
        if let Some(own) = memory_of(address) {
            found
                .extract_if(known.., |it| memory_of(it.address).is_none_or(|it| it == own))
                .for_each(drop);
        }
    }
    found
}

fn collect(
    current: &Current<'_>,
    (path, address, shape): (String, u64, &Rc<Shape>),
    is_lasting: bool,
    found: &mut Vec<Held>,
) {
    match &shape.kind {
        _ if found.len() >= MOST_POINTERS => {}
        ShapeKind::Pointer(pointee) => {
            found.extend(current.memory().read(address).map(|[address]| Held {
                path,
                address,
                pointee: pointee.0.get().cloned(),
                is_lasting,
            }))
        }
        ShapeKind::Struct(members) => members.iter().for_each(|it| {
            let part = (format!("{path}.{}", it.name), address.wrapping_add(it.offset), &it.shape);
            collect(current, part, is_lasting, found);
        }),
        ShapeKind::Array(element)
            if matches!(element.kind, ShapeKind::Pointer(_) | ShapeKind::Struct(_)) =>
        {
            for index in 0..(shape.size / element.size.max(1)).min(MOST_POINTERS as u64) {
                let part = (format!("{path}[{index}]"), address + index * element.size, element);
                collect(current, part, is_lasting, found);
            }
        }
        _ => {}
    }
}
