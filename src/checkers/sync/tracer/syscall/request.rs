//! A system call as the kernel gets it, which is not quite as the program made it.

use std::time::Duration;

use nix::errno::Errno;
use nix::libc;

use crate::checkers::os::tracing::tracee::SignalSet;
pub use crate::checkers::sync::isolation::caller::Arguments;
use crate::checkers::sync::isolation::files::calls::GivenPath;
use crate::checkers::sync::tracer::state::clock::Fraction;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::clock::UsesClock;
use crate::checkers::sync::tracer::state::results::{
    ERESTART_RESTARTBLOCK, ERESTARTNOHAND, failure,
};

/// How a call takes its time limit.
#[derive(Clone, Copy)]
pub enum Limit {
    Millis,
    Span,
    /// A span, and the kernel writes back what is left.
    Countdown(Fraction),
    /// A time on this clock.
    Date(i32),
}

pub struct Request {
    /// The paths in its arguments. They are known once the call is entered.
    pub paths: Vec<GivenPath>,
    /// The program's arguments, but with real pids.
    given: Arguments,
    arguments: [u64; 6],
    /// Pointers in the program's memory that we have changed, and what they were.
    patches: Vec<(u64, u64)>,
    own_mask: Option<SignalSet>,
    countdown: Option<(u64, Fraction)>,
    never_restarts: bool,
    is_forgotten: bool,
}

impl Request {
    /// Shared memory is forbidden to the kernel as well, so it is given the aliases.
    pub fn new(current: &Current<'_>, given: Arguments) -> Self {
        let arguments = given.0.map(|argument| current.space().reachable(argument));
        let (paths, patches, own_mask, countdown, never_restarts, is_forgotten) =
            Default::default();
        Self { paths, given, arguments, patches, own_mask, countdown, never_restarts, is_forgotten }
    }

    pub fn given(&self) -> Arguments {
        self.given
    }

    pub fn arguments(&self) -> [u64; 6] {
        self.arguments
    }

    pub fn set(&mut self, index: usize, argument: u64) {
        self.arguments[index] = argument;
    }

    /// For a call that is about the addresses themselves.
    pub fn keep_addresses(&mut self) {
        self.arguments = self.given.0;
    }

    /// The kernel is going to follow the pointer that lies at `slot`.
    pub fn alias_pointer_at(&mut self, current: &Current<'_>, slot: u64) {
        if let Ok([pointer]) = current.memory().read(slot)
            && let Some(mapping) = current.space().mapping(pointer)
            && current.memory().write(slot, [mapping.alias_of(pointer)]).is_ok()
        {
            self.patches.push((slot, pointer));
        }
    }

    /// The kernel is told to wait for ever. When the program's clock says so, the call is
    /// interrupted, and made again with a limit of zero. No limit, or a bad one, is left as it is.
    pub fn limit_time(&mut self, current: &mut Current<'_>, index: usize, limit: Limit) {
        let argument = self.given.0[index];
        let time = match limit {
            Limit::Millis => u64::try_from(argument as i32).ok().map(Duration::from_millis),
            Limit::Countdown(unit) => read_time(current, argument, unit).ok(),
            Limit::Span | Limit::Date(_) => read_time(current, argument, Fraction::Nanos).ok(),
        };
        let Some(time) = time else { return };
        if let Limit::Countdown(unit) = limit {
            self.countdown = Some((argument, unit));
        }
        let deadline = match limit {
            Limit::Date(clock) => current.limit_wait(clock, time, true),
            _ => current.limit_wait(libc::CLOCK_MONOTONIC, time, false),
        };
        let zero = current.registers().lowest_used_stack() - size_of::<libc::timespec>() as u64;
        self.arguments[index] = match (limit, deadline <= current.clock().now()) {
            (Limit::Millis, false) => u64::MAX,
            (Limit::Millis, true) | (_, false) => 0,
            (_, true) => current.memory().write(zero, [0, 0]).map_or(argument, |()| zero),
        };
    }

    /// Under `ptrace` even an ignored signal would cut a long transfer short.
    pub fn block_ignored_signals(&mut self, current: &Current<'_>) -> nix::Result<()> {
        let tracee = current.tracee();
        let mask = self.own_mask.insert(tracee.blocked_signals()?);
        tracee.block_signals(SignalSet(mask.0 | tracee.dispositions()?.ignored.0))
    }

    /// For a call that would fail with `EINTR` at such a signal, where others are begun again.
    pub fn survive_ignored_signals(&mut self) {
        self.never_restarts = true;
    }

    pub fn never_restarts(&self) -> bool {
        self.never_restarts
    }

    /// For a call after which the registers and the memory are another context's.
    pub fn forget(&mut self) {
        self.keep_addresses();
        self.is_forgotten = true;
    }

    pub fn is_forgotten(&self) -> bool {
        self.is_forgotten
    }

    /// Takes our changes back, and gives the result that the call would have had without them.
    pub fn undo(&self, current: &Current<'_>, result: i64) -> nix::Result<Option<i64>> {
        if self.is_forgotten {
            return Ok(None);
        }
        self.own_mask.map_or(Ok(()), |mask| current.tracee().block_signals(mask))?;
        for &(slot, pointer) in &self.patches {
            _ = current.memory().write(slot, [pointer]);
        }
        if let Some((address, unit)) = self.countdown {
            _ = current.memory().write(address, unit.encode(current.time_left()));
        }
        let is_cut_short = self.never_restarts && result == failure(libc::EINTR);
        Ok(Some(if is_cut_short || result == ERESTART_RESTARTBLOCK {
            ERESTARTNOHAND
        } else {
            result
        }))
    }
}

pub fn read_time(current: &Current<'_>, address: u64, unit: Fraction) -> nix::Result<Duration> {
    unit.decode(current.memory().read(address)?).ok_or(Errno::EINVAL)
}
