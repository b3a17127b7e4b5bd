//! An exit is one step here, but Linux takes it in parts: it undoes semaphores, closes the files one
//! by one, and only then makes the process a zombie. A program that could tell gets no proof.

use std::collections::BTreeSet;

use nix::libc::SIGKILL;

use crate::checkers::sync::model::effect::{Effect, Object, Part, Serial, Use};
use crate::checkers::sync::model::ids::ProcessId;

/// The exits of the processes that nobody has waited for yet.
#[derive(Default)]
pub struct Exits(Vec<Unreaped>);

struct Unreaped {
    process: ProcessId,
    parent: Option<ProcessId>,
    /// The files that it has closed, and the sets in which it has undone something.
    released: BTreeSet<Serial>,
    /// The one of those through which somebody has learnt that the exit has begun.
    seen: Option<Serial>,
    /// Its SIGCHLD is delivered here at once, and on Linux last of all.
    sends_a_signal: bool,
    /// The end of a `vfork`, a robust mutex or the return of `kill` has shown that it has begun.
    is_announced: bool,
}

impl Exits {
    /// `effects` are those of the step in which the process has ended.
    pub fn add(
        &mut self,
        process: ProcessId,
        parent: Option<ProcessId>,
        sends_a_signal: bool,
        ends_a_vfork: bool,
        effects: &[Effect],
    ) {
        let announces = |it: &Effect| {
            it.object == Object::Signal(process, SIGKILL)
                || (it.how == Use::Write && matches!(it.object, Object::Byte(_)))
        };
        let is_announced = ends_a_vfork || effects.iter().any(announces);
        let released =
            effects.iter().filter(|it| !it.acquires).filter_map(|it| released(it.object));
        self.0.push(Unreaped {
            process,
            parent,
            released: released.collect(),
            seen: None,
            is_announced,
            sends_a_signal,
        });
    }

    /// Whether the step looks at one part of an exit that is only known to have begun, without
    /// waiting for that part. `awaited` is what the step would have waited for.
    pub fn is_half_seen(&mut self, effects: &[Effect], awaited: &[Object]) -> bool {
        let mut is_half_seen = false;
        for exit in &mut self.0 {
            for effect in effects {
                let waits = effect.how == Use::Await || awaited.contains(&effect.object);
                is_half_seen |= exit.take_in(effect, waits);
            }
        }
        let is_reaped = |process: ProcessId| {
            effects.iter().any(|it| (it.object, it.how) == (Object::Life(process), Use::Write))
        };
        self.0.retain(|it| !is_reaped(it.process));
        is_half_seen
    }
}

impl Unreaped {
    fn take_in(&mut self, effect: &Effect, waits: bool) -> bool {
        if let Some(part) =
            released(effect.object).filter(|it| effect.acquires && self.released.contains(it))
        {
            let first = *self.seen.get_or_insert(part);
            return self.sends_a_signal || (first != part && !waits);
        }
        let is_its_end = effect.object == Object::Life(self.process)
            || Some(effect.object) == self.parent.map(Object::ChildrenOf);
        is_its_end
            && effect.how == Use::Read
            && (self.is_announced || self.seen.is_some())
            && !waits
    }
}

fn released(object: Object) -> Option<Serial> {
    match object {
        Object::Kernel(Part::Closing { .. } | Part::Semaphore(_), serial) => Some(serial),
        _ => None,
    }
}
