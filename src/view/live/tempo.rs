//! When the next card may be played: the delay, the pause and single steps.

use std::time::{Duration, Instant};

const DEFAULT_DELAY: Duration = Duration::from_millis(300);
/// The range in which the keys set the delay.
const FASTEST: Duration = Duration::from_millis(1);
const SLOWEST: Duration = Duration::from_secs(10);

pub struct Tempo {
    delay: Duration,
    /// While paused, how many cards may still be played.
    steps: Option<u32>,
    held_since: Instant,
    /// The hold, in delays.
    beats: u32,
}

impl Tempo {
    pub fn new(delay: Option<Duration>) -> Self {
        let delay = delay.unwrap_or(DEFAULT_DELAY);
        Self { delay, steps: None, held_since: Instant::now(), beats: 0 }
    }

    pub fn hold(&mut self, beats: u32, after_card: bool) {
        (self.held_since, self.beats) = (Instant::now(), beats);
        if after_card {
            self.steps = self.steps.map(|steps| steps.saturating_sub(1));
        }
    }

    /// `None` if the game may go on.
    pub fn time_to_wait(&self) -> Option<Duration> {
        match self.steps {
            Some(0) => Some(Duration::MAX),
            Some(_) => None,
            None => self.delay.saturating_mul(self.beats).checked_sub(self.held_since.elapsed()),
        }
    }

    pub fn is_paused(&self) -> bool {
        self.steps == Some(0)
    }

    pub fn delay(&self) -> Duration {
        self.delay
    }

    pub fn toggle_pause(&mut self) {
        self.steps = if self.steps.is_some() { None } else { Some(0) };
    }

    pub fn step(&mut self) {
        self.steps = Some(self.steps.unwrap_or(0).saturating_add(1));
    }

    pub fn faster(&mut self) {
        self.delay = (self.delay / 2).max(FASTEST).min(self.delay);
    }

    pub fn slower(&mut self) {
        self.delay = self.delay.saturating_mul(2).clamp(FASTEST, SLOWEST).max(self.delay);
    }
}
