//! What the step may have changed for the other tasks.

use super::Current;
use crate::checkers::sync::tracer::state::signals::Signals;

pub trait UsesSignals {
    fn signals_mut(&mut self) -> &mut Signals;
}

impl UsesSignals for Current<'_> {
    fn signals_mut(&mut self) -> &mut Signals {
        &mut self.machine.signals
    }
}
