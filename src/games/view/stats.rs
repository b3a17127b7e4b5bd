//! `--stats`: how many hand-offs there were, and how fast.

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::games::table::Wake;
use crate::games::table::journal::{Entry, EntryKind, Observer};
use crate::support::error::Error;
use crate::support::os::clock::Moment;
use crate::support::os::output::Output;
use crate::support::text::{JSON_VERSION, json_line};

#[derive(Clone, Copy)]
pub enum StatsForm {
    Text,
    Json,
}

/// The names and the order of these fields are the JSON format.
#[derive(Serialize)]
struct Figures {
    version: u8,
    plays: u64,
    hand_offs: u64,
    hand_offs_per_second: f64,
    latency_p50_us: f64,
    latency_p99_us: f64,
    latency_max_us: f64,
    sleeps: u64,
    #[serde(rename = "reseats")]
    restarts: u64,
}

pub struct Stats {
    form: StatsForm,
    /// Nanoseconds from a post to the next holder's wake-up.
    latencies: Histogram<u64>,
    first_post: Option<Moment>,
    last_post: Moment,
    /// The last post was not a player's to itself.
    is_hand_off: bool,
    last_wake: Moment,
    plays: u64,
    sleeps: u64,
    restarts: u64,
}

impl Stats {
    pub fn new(form: StatsForm) -> Self {
        const AN_HOUR: u64 = 3_600_000_000_000;
        Self {
            form,
            latencies: Histogram::new_with_max(AN_HOUR, 3).expect("the bounds are valid"),
            first_post: None,
            last_post: Moment::default(),
            is_hand_off: false,
            last_wake: Moment::default(),
            plays: 0,
            sleeps: 0,
            restarts: 0,
        }
    }
}

impl Observer for Stats {
    fn observe(&mut self, &Entry { at, seat, ref kind, .. }: &Entry<'_>) -> Result<(), Error> {
        match *kind {
            EntryKind::Posted { to } => {
                self.first_post.get_or_insert(at);
                (self.last_post, self.is_hand_off) = (at, to != seat);
            }
            EntryKind::Woke { since, wake } if self.is_hand_off => {
                // The time that a new player takes to build its hand is no latency.
                let latency = at.since(self.last_post.max(since));
                self.latencies.saturating_record(latency.as_nanos() as u64);
                self.last_wake = at;
                self.sleeps += u64::from(wake == Wake::Slept);
            }
            EntryKind::Wrote { action: Some(action), .. } => {
                self.plays += u64::from(action.is_play())
            }
            EntryKind::Restarted => self.restarts += 1,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        let Self { plays, sleeps, restarts, .. } = *self;
        let hand_offs = self.latencies.len();
        let elapsed = self.last_wake.since(self.first_post.unwrap_or(self.last_wake));
        let rate = if elapsed.is_zero() { 0.0 } else { hand_offs as f64 / elapsed.as_secs_f64() };
        let [p50, p99, max] =
            [0.5, 0.99, 1.0].map(|q| self.latencies.value_at_quantile(q) as f64 / 1e3);
        let mut output = Output::stderr();
        if let StatsForm::Json = self.form {
            let figures = Figures {
                version: JSON_VERSION,
                plays,
                hand_offs,
                hand_offs_per_second: rate.round(),
                latency_p50_us: p50,
                latency_p99_us: p99,
                latency_max_us: max,
                sleeps,
                restarts,
            };
            json_line("stats", figures, &mut output.buffer).expect("writing to memory cannot fail");
            return output.drain();
        }
        output.print(&format!(
            "plays      {plays}\n\
             hand-offs  {hand_offs}, {rate:.0} a second\n\
             latency    p50 {p50:.2} us, p99 {p99:.2} us, max {max:.2} us\n\
             sleeps     {sleeps}\n\
             restarts   {restarts}\n"
        ))
    }
}
