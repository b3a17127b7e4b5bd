//! `--explain`: the protocol as it happens, for a learner.

use std::time::Duration;

use crate::error::Error;
use crate::report::{Output, counted};
use crate::table::clock::Moment;
use crate::table::journal::{Entry, Happening, Observer, Part};
use crate::table::{Seat, Wake};

const INTRODUCTION: &str = "\
There is one turn, and only its holder touches the shared memory. Each process
has a semaphore of its own, its bell, and waits on it. To hand the turn on, the
holder posts the next one's bell, then waits on its own again. The referee lays
a route of players, and checks what they wrote when the turn comes back to it.

 time, ms  process         pid
";
/// The start of a line that goes on with the one above.
const INDENT: &str = "\n                                ";
const ROUTE_SHOWN: usize = 8;

pub struct Explain {
    output: Output,
    start: Moment,
}

impl Explain {
    pub fn new() -> Self {
        let mut output = Output::stderr();
        output.buffer.extend_from_slice(INTRODUCTION.as_bytes());
        Self { output, start: Moment::now() }
    }
}

impl Observer for Explain {
    fn observe(&mut self, Entry { at, seat, pid, what }: &Entry<'_>) -> Result<(), Error> {
        let text = match *what {
            Happening::Opened { name, size, parts } => describe_segment(name, size, parts),
            Happening::Forked { seat, pid } => format!("fork: {seat} is pid {pid}"),
            Happening::Routed { route } => describe_route(route),
            Happening::Posted { to } => format!("sem_post on the bell of {to}, then waits"),
            Happening::Woke { since, wake } => {
                let call = if wake == Wake::Slept { "sem_wait" } else { "sem_trywait" };
                format!("{call} returns after {:.3} ms: has the turn", millis(at.since(since)))
            }
            Happening::Did { deed, .. } => deed.to_string(),
            Happening::Checked { steps, .. } => {
                format!("has checked {} against its own record", counted(steps as u64, "step"))
            }
            Happening::Faulted(fault) => format!("sees that {fault}"),
            Happening::Reseated => {
                "has killed and reaped all players and reset the bells".to_owned()
            }
        };
        let gap = if matches!(what, Happening::Routed { .. }) { "\n" } else { "" };
        let (time, pid) = (millis(at.since(self.start)), pid.as_raw());
        self.output.print(&format!("{gap}{time:9.3}  {seat:<11} {pid:>7}  {text}\n"))
    }

    fn close(&mut self) -> Result<(), Error> {
        self.output.print("\nThe players are killed and reaped, and the segment is unmapped.\n")
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn describe_segment(name: &str, size: usize, parts: &[Part]) -> String {
    let mut text = format!("shm_open and mmap: the segment {name}, {size} bytes");
    text += &format!("{INDENT}offset   bytes  layout");
    for Part { offset, size, name, purpose } in parts {
        text += &format!("{INDENT}{offset:6} {size:7}  {name}: {purpose}");
    }
    text + INDENT
        + "shm_unlink: the name goes, the mapping stays"
        + INDENT
        + "sem_init: each bell is 0"
}

fn describe_route(route: &[Seat]) -> String {
    let mut stops: Vec<String> = route.iter().take(ROUTE_SHOWN).map(Seat::to_string).collect();
    if route.len() > ROUTE_SHOWN {
        stops.push(format!("{} more", route.len() - ROUTE_SHOWN));
    }
    format!("writes the route {} > referee", stops.join(" > "))
}
