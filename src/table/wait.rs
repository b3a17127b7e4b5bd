//! How a process waits for its bell.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64};
use std::time::Duration;

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity, sched_yield};
use nix::unistd::Pid;
use zerocopy::FromBytes;

use super::bell::Bell;
use super::clock::Moment;
use super::route::Route;
use super::seat::{MAX_PLAYERS, Seat, Seats};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum WaitMode {
    /// Spin or yield briefly where that pays
    Auto,
    /// Always block in the kernel, in sem_wait
    Sleep,
}

/// How a wait ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wake {
    /// In `sem_trywait`.
    Awake = 1,
    /// In `sem_wait`.
    Slept = 2,
}

#[derive(FromBytes)]
#[repr(C, align(128))]
pub struct Hints {
    resting: AtomicU8,
}

impl Hints {
    pub fn set_resting(&self, resting: bool) {
        self.resting.store(resting.into(), Relaxed);
    }
    pub fn reset(&self) {}
}

pub struct Waiter {}

impl Waiter {
    pub fn new(mode: WaitMode, seats: Seats, me: Seat) -> Self {
        Self {}
    }

    pub fn wait(&mut self, bell: &Bell, route: &Route, hints: &Hints) -> Option<Wake> {
        bell.wait().then_some(Wake::Slept)
    }
}
