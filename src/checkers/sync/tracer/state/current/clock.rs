//! The virtual time, and the timers.

use std::time::Duration;

use super::Current;
use super::search::UsesSearch;
use super::trace::UsesTrace;
use crate::checkers::sync::model::effect::{Object, Use};
use crate::checkers::sync::model::fact::Fact;
use crate::checkers::sync::tracer::state::clock::{Clock, Instant, SHORT_TIMEOUT};

/// A date within a year of the start of 1970 is meant as a length of time.
const LONGEST_MISTAKEN_DATE: Duration = Duration::from_secs(365 * 24 * 3600);

pub trait UsesClock {
    fn clock(&self) -> &Clock;

    fn clock_mut(&mut self) -> &mut Clock;

    /// Gives all the processor time that its process has then used.
    fn work_for(&mut self, time: Duration) -> Duration;

    /// Its system call may wait for `time` on `clock`, or until then. Gives the deadline.
    fn limit_wait(&mut self, clock: i32, time: Duration, is_absolute: bool) -> Instant;

    fn time_left(&self) -> Duration;
}

impl UsesClock for Current<'_> {
    fn clock(&self) -> &Clock {
        &self.machine.clock
    }

    fn clock_mut(&mut self) -> &mut Clock {
        &mut self.machine.clock
    }

    fn work_for(&mut self, time: Duration) -> Duration {
        self.machine.clock.pass(time);
        self.machine.tasks.charge(self.process(), time)
    }

    fn limit_wait(&mut self, clock: i32, time: Duration, is_absolute: bool) -> Instant {
        // A deadline of 0 is a common way to ask without waiting.
        if is_absolute
            && clock == nix::libc::CLOCK_REALTIME
            && !time.is_zero()
            && time < LONGEST_MISTAKEN_DATE
        {
            self.tell(Fact::HasPastDeadline(time));
        }
        let deadline = self.clock().timeout(clock, time, is_absolute);
        let is_short = self.clock().until(deadline) <= SHORT_TIMEOUT;
        // Whether any other timeout comes before the end of a sleep depends on when it has begun.
        if is_absolute || !is_short {
            self.footprints().into_iter().for_each(|it| it.add(Use::Read.of(Object::Clock)));
        }
        if is_short {
            self.task_mut().let_expire();
        }
        self.task_mut().limit_wait(deadline)
    }

    fn time_left(&self) -> Duration {
        self.machine.clock.until(self.task().limit().unwrap_or_default())
    }
}
