//! The program's alarms and timers.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::time::Duration;

use nix::fcntl::OFlag;
use nix::libc::SI_TIMER;
use nix::sys::stat::fstat;
use nix::unistd::{Pid, pipe2};

use crate::checkers::os::process::signal_status;
use crate::checkers::os::tracing::tracee::{SignalSet, Tracee};
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::tracer::state::clock::Instant;

#[derive(Default)]
pub struct Timers(Vec<Timer>);

pub struct Timer {
    /// It ends with this process. A file does not.
    owner: ProcessId,
    id: TimerId,
    clock: i32,
    alarm: Alarm,
    /// `None` while it is disarmed.
    due: Option<Instant>,
    period: Duration,
    overruns: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// Zero if it fires once.
    pub period: Duration,
    /// Zero disarms it.
    pub value: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimerId {
    /// That of `alarm` and `setitimer`.
    Alarm,
    Posix(i32),
    /// By the inode of its pipe.
    File(u64),
}

/// What a timer does when it fires.
pub enum Alarm {
    None,
    Signal {
        process: Tracee,
        signal: i32,
        thread: Option<Pid>,
        value: u64,
    },
    /// The two ends of a pipe that stands in for a `timerfd`, and holds its count.
    Count([File; 2]),
}

impl Timers {
    pub fn add(&mut self, owner: ProcessId, id: TimerId, clock: i32, alarm: Alarm) {
        self.0.retain(|timer| (timer.owner, timer.id) != (owner, id));
        self.0.push(Timer {
            owner,
            id,
            clock,
            alarm,
            due: None,
            period: Duration::ZERO,
            overruns: 0,
        });
    }

    /// Gives the path by which the program can open it.
    pub fn add_file(&mut self, owner: ProcessId, clock: i32) -> nix::Result<String> {
        let (reader, writer) = pipe2(OFlag::O_NONBLOCK | OFlag::O_CLOEXEC)?;
        let (id, path) =
            (fstat(&reader)?.st_ino, format!("/proc/{}/fd/{}", Pid::this(), reader.as_raw_fd()));
        self.add(owner, TimerId::File(id), clock, Alarm::Count([reader.into(), writer.into()]));
        Ok(path)
    }

    pub fn get(&mut self, asker: ProcessId, id: TimerId) -> Option<&mut Timer> {
        self.0
            .iter_mut()
            .find(|it| it.id == id && (it.owner == asker || matches!(id, TimerId::File(_))))
    }

    /// A file stays, since another process may still have it.
    pub fn remove(&mut self, owner: ProcessId, is_gone: impl Fn(TimerId) -> bool) {
        self.0
            .retain(|it| it.owner != owner || matches!(it.id, TimerId::File(_)) || !is_gone(it.id));
    }

    /// `is_open` is asked by the inode of the pipe.
    pub fn disarm_closed_files(&mut self, is_open: impl Fn(u64) -> bool) {
        for timer in &mut self.0 {
            timer.due.take_if(|_| matches!(timer.id, TimerId::File(inode) if !is_open(inode)));
        }
    }

    /// The first words of a `siginfo_t`, with the overruns up to now. `None` unless a timer has sent it.
    pub fn with_overruns(
        &mut self,
        taker: ProcessId,
        [signal, code, id]: [u64; 3],
    ) -> Option<[u64; 3]> {
        let timer =
            self.get(taker, TimerId::Posix(id as i32)).filter(|_| code as i32 == SI_TIMER)?;
        Some([signal, code, u64::from(id as u32) | (timer.overruns() as u64) << 32])
    }

    pub fn has_file(&self, inode: u64) -> bool {
        self.0.iter().any(|it| it.id == TimerId::File(inode))
    }

    pub fn next(&self, is_chosen: impl Fn(ProcessId) -> bool) -> Option<Instant> {
        self.0.iter().filter(|timer| is_chosen(timer.owner)).filter_map(|timer| timer.due).min()
    }

    /// True if there was one.
    pub fn fire_due(&mut self, now: Instant, is_chosen: impl Fn(ProcessId) -> bool) -> bool {
        let mut has_fired = false;
        for timer in self.0.iter_mut().filter(|timer| is_chosen(timer.owner)) {
            if let Some(due) = timer.due.filter(|&due| due <= now) {
                timer.fire(due, now);
                has_fired = true;
            }
        }
        has_fired
    }
}

impl Timer {
    pub(super) fn clock(&self) -> i32 {
        self.clock
    }

    pub(super) fn setting(&self, now: Instant) -> Setting {
        let armed = |due: Instant| Setting { period: self.period, value: due.saturating_sub(now) };
        self.due.map(armed).unwrap_or_default()
    }

    pub fn overruns(&self) -> i32 {
        self.overruns.try_into().unwrap_or(i32::MAX)
    }

    pub(super) fn set(&mut self, owner: ProcessId, due: Option<Instant>, period: Duration) {
        (self.owner, self.due, self.period, self.overruns) = (owner, due, period, 0);
        self.take_count();
    }

    fn fire(&mut self, due: Instant, now: Instant) {
        let missed = (now - due).as_nanos().checked_div(self.period.as_nanos());
        self.due = missed.map(|_| {
            let into_period = (now - due).as_nanos() % self.period.as_nanos();
            (now - Duration::from_nanos(into_period as u64)).saturating_add(self.period)
        });
        let (missed, count) = (missed.unwrap_or(0) as u64, self.take_count());
        match (&self.alarm, self.id) {
            (&Alarm::Signal { process, signal, thread, value }, TimerId::Posix(id)) => {
                // A timer has at most one signal on its way.
                // A process that is gone takes no signal either way.
                let pending = signal_status(thread.unwrap_or(process.0)).map_or(0, |it| it.pending);
                if SignalSet(pending).contains(signal) {
                    self.overruns += missed + 1;
                } else {
                    self.overruns = missed;
                    process.signal_as_timer(thread, signal, [id, self.overruns()], value);
                }
            }
            (&Alarm::Signal { process, signal, .. }, _) => process.signal(signal),
            (Alarm::Count([_, writer]), _) => {
                _ = (&*writer).write(&(count + missed + 1).to_ne_bytes())
            }
            (Alarm::None, _) => {}
        }
    }

    fn take_count(&self) -> u64 {
        let mut count = [0; 8];
        if let Alarm::Count([reader, _]) = &self.alarm {
            _ = (&*reader).read(&mut count);
        }
        u64::from_ne_bytes(count)
    }
}
