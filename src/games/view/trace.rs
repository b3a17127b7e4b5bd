//! `--trace`: Chrome trace events, streamed to a file, with one lane for each process.

use std::fs::File;
use std::path::Path;

use nix::sys::signal::Signal;
use nix::unistd::Pid;
use serde::Serialize;
use serde_json::{Value, json};

use crate::games::table::journal::{Entry, EntryKind, Observer};
use crate::games::table::{Seat, Wake};
use crate::support::error::Error;
use crate::support::os::clock::{Moment, Ticker};
use crate::support::os::output::Output;
use crate::support::os::signals;
use crate::support::text::printable;

pub struct Trace {
    output: Output,
    name: String,
    start: Moment,
    is_empty: bool,
    ticker: Ticker,
    /// Who made the latest post and when, until its wake-up comes.
    post: Option<(Pid, Moment)>,
    arrows: u64,
}

/// The field names are the format's. Times are in microseconds.
#[derive(Default, Serialize)]
struct TraceEvent<'a> {
    name: &'a str,
    cat: &'a str,
    ph: char,
    pid: i32,
    tid: i32,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<Value>,
    /// Pairs the two ends of an arrow.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
}

impl Trace {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let name = printable(path);
        let file = File::create(path).map_err(|cause| {
            Error::system(format_args!("create {name}"), cause, "give --trace another path")
        })?;
        let mut output = Output::new(file, &name);
        // Viewers open an array that lacks its end, so even a killed referee leaves a trace.
        output.buffer.push(b'[');
        let (start, ticker) = (Moment::now(), Ticker::default());
        Ok(Self { output, name, start, is_empty: true, ticker, post: None, arrows: 0 })
    }

    fn add(&mut self, pid: Pid, event: TraceEvent<'_>) {
        let separator = if std::mem::take(&mut self.is_empty) { "\n" } else { ",\n" };
        self.output.buffer.extend_from_slice(separator.as_bytes());
        let event = TraceEvent { pid: pid.as_raw(), tid: pid.as_raw(), ..event };
        serde_json::to_writer(&mut self.output.buffer, &event).expect("the event is plain data");
    }

    fn name_lane(&mut self, seat: Seat, pid: Pid) {
        for name in ["process_name", "thread_name"] {
            let args = Some(json!({ "name": seat.to_string() }));
            self.add(pid, TraceEvent { name, cat: "lane", ph: 'M', args, ..TraceEvent::default() });
        }
    }

    fn span(&mut self, entry: &Entry<'_>, since: Moment, cat: &str, name: &str) {
        // A nanosecond short, so that rounding cannot make neighbours overlap.
        let dur = Some(entry.at.since(since).as_nanos().saturating_sub(1) as f64 / 1e3);
        let ts = self.micros(since);
        self.add(entry.pid, TraceEvent { name, cat, ph: 'X', ts, dur, ..TraceEvent::default() });
    }

    fn instant(&mut self, pid: Pid, at: Moment, cat: &str, name: &str) {
        let ts = self.micros(at);
        self.add(pid, TraceEvent { name, cat, ph: 'i', ts, ..TraceEvent::default() });
    }

    /// An arrow starts in the span around its first end, and ends in the next span of the other lane.
    fn arrow(&mut self, from: (Pid, Moment), to: (Pid, Moment)) {
        self.arrows += 1;
        // Perfetto reads a span before an arrow of the same time, which then misses it. One
        // nanosecond earlier could be lost to rounding.
        let just_before = (to.0, Moment(to.1.0 - 2));
        for (ph, (pid, at)) in [('s', from), ('f', just_before)] {
            let (name, ts, id) = ("hand-off", self.micros(at), Some(self.arrows));
            self.add(pid, TraceEvent { name, cat: name, ph, ts, id, ..TraceEvent::default() });
        }
    }

    /// Only a reader of stdout may leave without a word.
    fn write_out(&mut self) -> Result<(), Error> {
        match self.output.drain() {
            Err(Error::Quit(Signal::SIGPIPE)) => signals::check_quit().and(Err(Error::Failed(format!(
                "cannot write to {}: its reader has left; let it read to the end, or give --trace a file",
                self.name
            )))),
            other => other,
        }
    }

    fn micros(&self, moment: Moment) -> f64 {
        moment.since(self.start).as_nanos() as f64 / 1e3
    }
}

impl Observer for Trace {
    fn observe(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.kind {
            EntryKind::Opened { .. } => self.name_lane(entry.seat, entry.pid),
            EntryKind::Forked { seat, pid } => self.name_lane(seat, pid),
            EntryKind::Routed { .. } | EntryKind::SawOff { .. } => {}
            EntryKind::Posted { to } => {
                self.span(entry, entry.at, "post", &format!("post {to}"));
                self.post = Some((entry.pid, entry.at));
            }
            EntryKind::Woke { since, wake } => {
                let name = if wake == Wake::Slept { "wait (asleep)" } else { "wait (awake)" };
                self.span(entry, since, "wait", name);
                self.post.take().inspect(|&post| self.arrow(post, (entry.pid, entry.at)));
            }
            EntryKind::Wrote { since, action: Some(action) } => {
                let category = if action.is_play() { "play" } else { "work" };
                self.span(entry, since, category, &action.title());
            }
            EntryKind::Wrote { since, action: None } => {
                self.span(entry, since, "work", "discarded")
            }
            EntryKind::Checked { since, .. } => self.span(entry, since, "work", "check"),
            EntryKind::Faulted(fault) => {
                let lane = fault.player.map_or(entry.pid, |(_, pid)| pid);
                self.instant(lane, entry.at, "fault", &format!("fault: {fault}"));
            }
            EntryKind::Restarted => self.instant(entry.pid, entry.at, "work", "reseat"),
        }
        if self.output.is_full() { self.write_out() } else { Ok(()) }
    }

    fn keep_up(&mut self) -> Result<(), Error> {
        if self.ticker.has_ticked() { self.write_out() } else { Ok(()) }
    }

    fn close(&mut self) -> Result<(), Error> {
        self.output.buffer.extend_from_slice(b"\n]\n");
        self.write_out()
    }
}
