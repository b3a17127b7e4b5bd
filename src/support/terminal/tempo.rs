//! When the next step may be taken: the delay, the pause, and single steps and cards.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const DEFAULT_DELAY: Duration = Duration::from_millis(300);
/// The range in which the keys set the delay.
const FASTEST: Duration = Duration::from_millis(1);
const SLOWEST: Duration = Duration::from_secs(10);
/// A wait, a write and a post.
const STEPS_A_CARD: u32 = 3;
/// Nobody wants to watch a thousand piles being weighed, so a longer stretch with no card is hurried.
const MOST_STEPS_BETWEEN_CARDS: u32 = 48;

/// How far a key lets a paused game go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Step,
    Card,
}

pub struct Tempo {
    /// The time for a card.
    delay: Duration,
    /// While paused, what the keys have asked for.
    strides: Option<VecDeque<Stride>>,
    held_since: Instant,
    /// The hold, in steps' time.
    beats: u32,
    /// The hold that an event has asked for, which the step that caused it must not cut short.
    lingering: u32,
    /// `None` until there is something to see.
    steps_since_card: Option<u32>,
    /// How many steps with no card are shown at leisure.
    patience: u32,
}

impl Tempo {
    pub fn new(delay: Option<Duration>) -> Self {
        Self {
            delay: delay.unwrap_or(DEFAULT_DELAY),
            strides: None,
            held_since: Instant::now(),
            beats: 0,
            lingering: 0,
            steps_since_card: None,
            patience: MOST_STEPS_BETWEEN_CARDS,
        }
    }

    /// A lesson opens paused, and none of its steps is hurried.
    pub fn for_lesson(delay: Option<Duration>) -> Self {
        Self {
            strides: Some(VecDeque::new()),
            steps_since_card: Some(0),
            patience: u32::MAX,
            ..Self::new(delay)
        }
    }

    /// Keeps what is on the screen there for the time of so many cards.
    pub fn linger(&mut self, cards: u32) {
        if cards > 0 {
            self.lingering = cards * STEPS_A_CARD;
            (self.held_since, self.beats) = (Instant::now(), self.lingering);
            self.steps_since_card = Some(0);
        }
    }

    pub fn count_step(&mut self, played_card: bool) {
        self.steps_since_card =
            if played_card { Some(0) } else { self.steps_since_card.map(|steps| steps + 1) };
        let is_watched = self.steps_since_card.is_some_and(|it| it <= self.patience);
        self.beats = std::mem::take(&mut self.lingering).max(is_watched.into());
        self.held_since = Instant::now();
        if let Some(strides) = &mut self.strides
            && (played_card || strides.front() == Some(&Stride::Step))
        {
            strides.pop_front();
        }
    }

    /// `None` if the game may go on.
    pub fn time_to_wait(&self) -> Option<Duration> {
        match &self.strides {
            Some(strides) => strides.is_empty().then_some(Duration::MAX),
            None => {
                let hold = (self.delay / STEPS_A_CARD).saturating_mul(self.beats);
                hold.checked_sub(self.held_since.elapsed())
            }
        }
    }

    pub fn is_paused(&self) -> bool {
        self.strides.as_ref().is_some_and(VecDeque::is_empty)
    }

    pub fn delay(&self) -> Duration {
        self.delay
    }

    pub fn pause(&mut self) {
        self.strides = Some(VecDeque::new());
    }

    pub fn toggle_pause(&mut self) {
        if self.strides.take().is_none() {
            self.pause();
        }
    }

    pub fn allow(&mut self, stride: Stride) {
        self.strides.get_or_insert_default().push_back(stride);
    }

    pub fn faster(&mut self) {
        self.delay = (self.delay / 2).max(FASTEST).min(self.delay);
    }

    pub fn slower(&mut self) {
        self.delay = self.delay.saturating_mul(2).clamp(FASTEST, SLOWEST).max(self.delay);
    }
}
