//! Finds out by which of its variables the program knows a piece of memory.

use std::rc::Rc;

use crate::checkers::sync::model::ids::{Lock, MemoryId};
use crate::checkers::sync::model::layouts::{Field, Pointer, Shape, ShapeKind};
use crate::checkers::sync::symbols::stacks::Visible;
use crate::checkers::sync::tracer::state::current::Current;

/// From the variables of one stack.
const MOST_POINTERS: usize = 128;
/// A pointer as it is now.
struct Held {
    path: String,
    address: u64,
    pointee: Option<Rc<Shape>>,
    is_lasting: bool,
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

/// Those among the variables, and in the private structs and arrays that these point to.
fn pointers(current: &Current<'_>, variables: &[Visible]) -> Vec<Held> {
    let mut found = Vec::new();
    for it in variables {
        collect(current, (it.name.clone(), it.address, &it.shape), it.is_lasting, &mut found);
    }
    for index in 0..found.len() {
        let Held { path, address, pointee: Some(pointee), is_lasting } = &found[index] else {
            continue;
        };
        if current.space().mapping(*address).is_some() {
            continue;
        }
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
        parts.into_iter().for_each(|part| collect(current, part, is_lasting, &mut found));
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
