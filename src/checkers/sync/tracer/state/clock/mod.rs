//! The program's time, which passes only as we say.

pub mod timers;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use nix::libc;

use self::timers::{Setting, TimerId, Timers};
use crate::checkers::sync::model::ids::{ProcessId, TaskId};

/// The monotonic clock at the start, and the earliest date.
const UPTIME: Duration = Duration::from_secs(1000);
const DATE: Duration = Duration::from_secs(1_800_000_000);
pub const STEP_TIME: Duration = Duration::from_micros(1);
/// A timeout of no more than an ordinary time slice can expire at any point.
pub const SHORT_TIMEOUT: Duration = Duration::from_millis(10);
const READINGS_KEPT: usize = 256;

/// A time on the monotonic clock.
pub type Instant = Duration;

#[derive(Default)]
pub struct Clock {
    now: Instant,
    /// What the calendar is ahead of the monotonic clock.
    date: Duration,
    /// All the time that has passed only because sleepers woke early.
    skipped: Duration,
    /// All that steps have taken.
    worked: Duration,
    /// The latest first.
    readings: VecDeque<Reading>,
    /// How far the readings run ahead of the time, and the most that one reading adds to that.
    skew: Duration,
    skew_step: Duration,
    skewed_readings: u64,
    /// For each task that has read it, how far the early wakes of others have moved it since.
    jumps: BTreeMap<TaskId, Duration>,
    hides_jumps: bool,
    has_shown_a_jump: bool,
    counts_cpu_time: bool,
    traps_counter: bool,
    timers: Timers,
}

struct Reading {
    shown: Instant,
    /// The clock's `skipped` and `skew` at the time.
    skipped: Duration,
    skew: Duration,
}

pub fn is_cpu_clock(clock: i32) -> bool {
    matches!(clock, ..0 | libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID)
}

impl Clock {
    pub fn new(random: u64, hides_jumps: bool) -> Self {
        Self {
            hides_jumps,
            now: UPTIME,
            date: DATE + Duration::from_micros(random % (1 << 45)),
            ..Self::default()
        }
    }

    pub fn now(&self) -> Instant {
        self.now
    }

    pub fn read(&mut self, clock: i32, reader: TaskId) -> Duration {
        let jump = *self.jumps.entry(reader).or_default();
        let hidden = if self.hides_jumps { jump } else { Duration::ZERO };
        self.has_shown_a_jump |= jump > hidden;
        self.readings.truncate(READINGS_KEPT);
        let shown = (self.now - hidden).saturating_add(self.skew);
        self.readings.push_front(Reading {
            shown,
            skipped: self.skipped - hidden,
            skew: self.skew,
        });
        shown.saturating_add(self.lead_of(clock))
    }

    pub fn set_skew_step(&mut self, step: Duration) {
        self.skew_step = step;
    }

    /// Puts later readings further ahead, as if the reader had been slow. No timeout fires for that.
    /// Gives how far ahead they then are.
    pub fn skew(&mut self) -> Duration {
        // Equal steps would leave the fractions of a second, or the differences, as they were.
        self.skewed_readings += 1;
        let share = 0.5 + (self.skewed_readings as f64 * std::f64::consts::SQRT_2).fract() / 2.0;
        self.skew = self.skew.saturating_add(self.skew_step.mul_f64(share));
        self.skew
    }

    pub fn has_shown_a_jump(&self) -> bool {
        self.has_shown_a_jump
    }

    /// When `clock` will show `time`; or with `is_absolute` false, when `time` will have passed.
    pub fn deadline(&self, clock: i32, time: Duration, is_absolute: bool) -> Instant {
        if is_absolute {
            time.saturating_sub(self.lead_of(clock))
        } else {
            self.now.saturating_add(time)
        }
    }

    /// The deadline of a timeout, which gets back what has been skipped since it was worked out.
    pub fn timeout(&self, clock: i32, time: Duration, is_absolute: bool) -> Instant {
        let deadline = self.deadline(clock, time, is_absolute);
        let mut earlier = self.readings.iter().filter(|it| is_absolute && it.shown < deadline);
        let is_round =
            |it: &&Reading| (deadline - it.shown).subsec_nanos().is_multiple_of(1_000_000);
        let source = earlier.clone().find(is_round).or(earlier.next());
        source.map_or(deadline, |it| {
            deadline.saturating_add(self.skipped - it.skipped).saturating_sub(it.skew)
        })
    }

    /// A sleeper wakes early, while others are busy.
    pub fn skip_to(&mut self, instant: Instant, sleeper: TaskId) {
        let jump = self.until(instant);
        self.skipped += jump;
        self.jumps.iter_mut().filter(|it| *it.0 != sleeper).for_each(|it| *it.1 += jump);
        self.reach(instant);
    }

    pub fn pass(&mut self, time: Duration) {
        self.now = self.now.saturating_add(time);
        self.worked = self.worked.saturating_add(time);
    }

    pub fn worked(&self) -> Duration {
        self.worked
    }

    pub fn reach(&mut self, instant: Instant) {
        self.now = self.now.max(instant);
    }

    pub fn until(&self, instant: Instant) -> Duration {
        instant.saturating_sub(self.now)
    }

    /// The program has a timer or a limit on real processor time, which may end any loop.
    pub fn counts_cpu_time(&self) -> bool {
        self.counts_cpu_time
    }

    pub fn note_cpu_timer(&mut self) {
        self.counts_cpu_time = true;
    }

    /// Some thread has been forbidden the processor's own counter.
    pub fn traps_counter(&self) -> bool {
        self.traps_counter
    }

    pub fn note_counter_trap(&mut self) {
        self.traps_counter = true;
    }

    pub fn timers(&self) -> &Timers {
        &self.timers
    }

    pub fn timers_mut(&mut self) -> &mut Timers {
        &mut self.timers
    }

    /// Gives the timer's setting, and replaces it with `new`. `None` if there is no such timer.
    pub fn exchange_timer(
        &mut self,
        (owner, id): (ProcessId, TimerId),
        new: Option<Setting>,
        is_absolute: bool,
    ) -> Option<Setting> {
        let (now, clock) = (self.now, self.timers.get(owner, id)?.clock());
        let armed = new.filter(|it| !it.value.is_zero());
        let due = armed.map(|it| self.timeout(clock, it.value, is_absolute));
        let timer = self.timers.get(owner, id)?;
        let former = timer.setting(now);
        if let Some(Setting { period, .. }) = new {
            timer.set(owner, due, period);
        }
        Some(former)
    }

    fn lead_of(&self, clock: i32) -> Duration {
        use libc::{CLOCK_REALTIME, CLOCK_REALTIME_ALARM, CLOCK_REALTIME_COARSE, CLOCK_TAI};
        let is_calendar = matches!(
            clock,
            CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_REALTIME_ALARM | CLOCK_TAI
        );
        if is_calendar { self.date } else { Duration::ZERO }
    }
}

/// How the kernel writes a time: whole seconds, then so many of these.
#[derive(Clone, Copy)]
pub enum Fraction {
    Micros = 1000,
    Nanos = 1,
}

impl Fraction {
    /// `None` for what the kernel would refuse.
    pub fn decode(self, [seconds, fraction]: [u64; 2]) -> Option<Duration> {
        let nanos = fraction.checked_mul(self as u64).filter(|&nanos| nanos < 1_000_000_000)?;
        (seconds.cast_signed() >= 0).then(|| Duration::new(seconds, nanos as u32))
    }

    pub fn encode(self, time: Duration) -> [u64; 2] {
        [time.as_secs(), u64::from(time.subsec_nanos()) / self as u64]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READER: TaskId = TaskId(0);
    const SLEEPER: TaskId = TaskId(1);

    #[test]
    fn a_deadline_gets_back_the_time_that_an_early_sleeper_took() {
        let (mut clock, second) = (Clock::new(7, false), Duration::from_secs(1));
        let limit = clock.read(libc::CLOCK_REALTIME, READER) + 30 * second;
        clock.skip_to(clock.now() + 20 * second + STEP_TIME, SLEEPER);
        clock.read(libc::CLOCK_REALTIME, READER);
        assert_eq!(clock.until(clock.timeout(libc::CLOCK_REALTIME, limit, true)), 30 * second);
        assert_eq!(clock.until(clock.timeout(libc::CLOCK_REALTIME, second, false)), second);
        assert!(clock.timeout(libc::CLOCK_REALTIME, second, true) < clock.now());
    }

    #[test]
    fn a_jump_can_be_hidden_from_all_but_the_sleeper() {
        let second = Duration::from_secs(1);
        for (hides_jumps, seen) in [(false, second), (true, Duration::ZERO)] {
            let mut clock = Clock::new(7, hides_jumps);
            let read = |clock: &mut Clock, task| clock.read(libc::CLOCK_MONOTONIC, task);
            let [start, _] = [READER, SLEEPER].map(|it| read(&mut clock, it));
            clock.skip_to(start + second, SLEEPER);
            assert_eq!(read(&mut clock, SLEEPER) - start, second);
            assert!(!clock.has_shown_a_jump());
            assert_eq!(read(&mut clock, READER) - start, seen);
            assert_eq!(clock.has_shown_a_jump(), !hides_jumps);
        }
    }
}
