//! How a handler declares the effects of its task's step.

use crate::checkers::sync::model::effect::{Effect, Object};
use crate::checkers::sync::model::trace::Event;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;

pub trait DeclaresEffects {
    /// The task's step has these effects. They mean nothing while the task is the only one.
    fn declare(&mut self, effects: impl IntoIterator<Item = Effect>);

    /// All that the task has done so far happens before whatever follows a later `acquire`. This
    /// is for an operation whose conflicts are declared at another moment, or that ends a proof.
    fn release(&mut self, objects: impl IntoIterator<Item = Object>);

    fn acquire(&mut self, objects: impl IntoIterator<Item = Object>);

    /// Records only the happens-before edges of `effect`.
    fn synchronise(&mut self, effect: Effect);
}

impl DeclaresEffects for Current<'_> {
    fn declare(&mut self, effects: impl IntoIterator<Item = Effect>) {
        for effect in effects {
            self.synchronise(effect);
            self.footprints().into_iter().for_each(|it| it.add(effect));
        }
    }

    fn release(&mut self, objects: impl IntoIterator<Item = Object>) {
        objects.into_iter().for_each(|it| self.record(Event::Release(it)));
    }

    fn acquire(&mut self, objects: impl IntoIterator<Item = Object>) {
        objects.into_iter().for_each(|it| self.record(Event::Acquire(it)));
    }

    fn synchronise(&mut self, effect: Effect) {
        if effect.acquires && self.is_concurrent() {
            self.record(Event::Acquire(effect.object.medium()));
        }
        if effect.releases && self.is_concurrent() {
            self.record(Event::Release(effect.object.medium()));
        }
    }
}
