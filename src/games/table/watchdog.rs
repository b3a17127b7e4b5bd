//! `--timeout`: how long the table has waited with nobody getting anywhere.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::support::os::atomics::atomics_only;
use crate::support::os::clock::TICK;

atomics_only! {
    /// A counter that players raise during a long job, such as building a list of millions.
    pub struct Heartbeat {
        beats: AtomicU64,
    }
}

impl Heartbeat {
    /// Beats now and then while `items` is being walked.
    pub fn along<T>(&self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        const ITEMS_PER_BEAT: usize = 1024;
        items.enumerate().map(|(count, item)| {
            // Not at the start: short jobs would all meet here, and multiply the schedules of a game.
            if count % ITEMS_PER_BEAT == ITEMS_PER_BEAT - 1 {
                self.beats.fetch_add(1, Relaxed);
            }
            item
        })
    }

    pub(super) fn reset(&self) {
        self.beats.store(0, Relaxed);
    }

    pub(super) fn beats(&self) -> u64 {
        self.beats.load(Relaxed)
    }
}

/// Watches one route.
#[derive(Default)]
pub struct Watchdog {
    /// The most progress seen. Only a new record counts, so random bytes cannot feign it for long.
    furthest: Option<u64>,
    stalled: Duration,
}

impl Watchdog {
    /// Counts one tick, and returns for how long `progress` has not grown.
    pub fn tick(&mut self, progress: u64) -> Duration {
        if Some(progress) > self.furthest {
            *self = Self { furthest: Some(progress), stalled: Duration::ZERO };
        } else {
            self.stalled += TICK;
        }
        self.stalled
    }

    pub fn is_stalled(&self) -> bool {
        !self.stalled.is_zero()
    }
}
