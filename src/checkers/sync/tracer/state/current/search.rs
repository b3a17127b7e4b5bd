//! What a search of all schedules is told.

use super::Current;
use crate::checkers::sync::model::effect::{Object, Part};
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::tracer::state::footprints::Footprints;
use crate::checkers::sync::tracer::state::serials::KernelId;

pub trait UsesSearch {
    /// `None` unless the run is part of a search, and has had a second task.
    fn footprints(&mut self) -> Option<&mut Footprints>;

    /// `None` unless the run is part of a search.
    fn search(&self) -> Option<&Footprints>;

    fn kernel_object(&self, part: Part, id: KernelId) -> Object;

    /// A search that this run is part of can give no proof, for this reason.
    fn doubt(&mut self, reason: Incompleteness);
}

impl UsesSearch for Current<'_> {
    fn footprints(&mut self) -> Option<&mut Footprints> {
        self.machine.footprints.as_mut().filter(|_| self.machine.tasks.births() > 1)
    }

    fn search(&self) -> Option<&Footprints> {
        self.machine.footprints.as_ref()
    }

    fn kernel_object(&self, part: Part, id: KernelId) -> Object {
        Object::Kernel(part, self.machine.serials.of(id))
    }

    fn doubt(&mut self, reason: Incompleteness) {
        self.machine.footprints.iter_mut().for_each(|it| it.doubt(reason));
    }
}
