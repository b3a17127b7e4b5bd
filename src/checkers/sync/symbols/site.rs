//! What a stack means: where in the program's own code it is, and what that code has called.

use super::frame::{Frame, is_primitive};
use super::names::public_name;
use super::roles::{Roles, roles_of};
use super::source;
use crate::checkers::sync::model::place::Place;
use crate::checkers::sync::model::program::{LoadExtent, Site};
use crate::checkers::sync::model::trace::AccessKind;

/// `frames` begins with the innermost. It is empty for code that is in no file.
pub(super) fn site_of(frames: &[Frame<'_>]) -> Site {
    let own = frames.iter().position(|frame| frame.is_own());
    let first = own.or_else(|| frames.iter().position(|frame| !frame.image.is_library));
    let inner = &frames[..frames.len().min(first.map_or(1, |first| first + 1))];
    let mut places: Vec<Place> = frames.iter().flat_map(|frame| frame.own_places()).collect();
    if places.is_empty() {
        places.push(inner.last().map_or(Place::default(), |it| it.image.bare_place(it.address)));
    }
    let caller = inner.last().filter(|_| inner.len() > 1);
    let mut functions: Vec<String> = inner.iter().flat_map(|it| it.foreign_functions()).collect();
    functions.extend(caller.and_then(|frame| frame.image.callee(frame.address + 1)));
    // Rust has `<std::sync::atomic::AtomicU8>::load`, and `shared_ptr` loads its counts by a built-in.
    let is_atomic =
        functions.iter().any(|it| it.contains("atomic") || it.contains("_Sp_counted_base"));
    functions.iter_mut().for_each(|name| *name = public_name(name));
    // The call that the program made may have been a jump from a wrapper of its own.
    let callee = functions.iter().rfind(|name| is_primitive(name)).or(functions.last()).cloned();
    let top = frames.first().filter(|top| !(top.image.has_lines() && top.is_own()));
    let text_of = |place: &Place| place.line.as_ref().and_then(source::text_of).unwrap_or_default();
    let texts = Vec::from_iter(places.iter().map(text_of));
    let between = inner.get(1..inner.len().saturating_sub(1)).unwrap_or_default();
    let passes_it_on = |frame: &Frame<'_>| {
        !frame.is_in_c_library()
            || frame.foreign_functions().iter().any(|it| is_primitive(&public_name(it)))
    };
    let Roles { role, resumes_in, starts_thread, calls_allocator } = roles_of(frames);
    let is_from_program = own.is_some() || caller.is_some_and(|it| it.is_program());
    // A thread's function or a handler may end with a jump to the library, and so leave no frame.
    let is_tail_call = frames.len() > 1
        && own.is_none()
        && frames.iter().all(|it| !it.is_program() && !it.image.is_loader());
    Site {
        role,
        resumes_in,
        starts_thread,
        calls_allocator,
        is_in_static_library: frames
            .first()
            .is_some_and(|it| it.image.is_static() && !it.is_program()),
        kind: match callee.as_deref() {
            Some(name) if is_primitive(name) && name.ends_with("_init") => AccessKind::Setup,
            Some(name) if is_primitive(name) => AccessKind::Primitive,
            _ if is_atomic => AccessKind::Atomic,
            Some(_) => AccessKind::Plain,
            None => texts[0].kind,
        },
        texts: texts.into_iter().map(|it| it.source).collect(),
        wrappers: callee
            .as_deref()
            .filter(|it| is_wrapped(it))
            .map_or(0, |it| wrappers(&places, it)),
        is_own_call: is_tail_call || (is_from_program && between.iter().all(passes_it_on)),
        library: inner.iter().find(|it| it.image.is_other_library()).map(|it| it.image.name()),
        is_doubtful: top.is_some_and(|top| top.image.may_hide_a_lock(top.address)),
        load_extent: top.map_or(LoadExtent::All, |top| top.image.reach_of_load(top.address)),
        is_in_library: caller.is_some() || first.is_none(),
        is_own: own.is_some(),
        callee,
        places,
    }
}

/// How many of the places are in functions that only pass a call of `callee` on.
fn wrappers<'a>(places: &'a [Place], mut callee: &'a str) -> usize {
    let wraps = |place: &&'a Place| {
        let name = place.bare_function().unwrap_or_default();
        source::only_wraps(place, std::mem::replace(&mut callee, name))
    };
    places[..places.len() - 1].iter().take_while(wraps).count()
}

fn is_wrapped(name: &str) -> bool {
    is_primitive(name)
        || ["sem", "shm", "msg", "mq_", "mmap", "fork"].iter().any(|it| name.starts_with(it))
}
