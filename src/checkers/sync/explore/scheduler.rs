//! What every way of choosing has in common.

use std::time::Duration;

use crate::checkers::sync::model::snapshot::AtRest;
use crate::checkers::sync::model::step::{Choice, Enabled};

pub trait Scheduler {
    /// One of the choices that `enabled` allows, or `None` to stop the run early.
    fn choose(&mut self, enabled: &Enabled) -> Option<Choice>;

    /// How slow each task may seem to have been whenever it reads a clock.
    fn clock_skew(&self) -> Duration {
        Duration::ZERO
    }

    /// Comes before each choice, and with `None` when the run is over. Only a person needs it.
    fn look(&mut self, _run: &mut dyn AtRest, _enabled: Option<&Enabled>) {}
}
