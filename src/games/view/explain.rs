//! `--explain`: the protocol as it happens, for a learner.

use std::time::Duration;

use crate::games::table::journal::{Entry, EntryKind, Extents, Observer};
use crate::games::table::{RouteKind, Seat, Wake};
use crate::support::error::Error;
use crate::support::os::clock::Moment;
use crate::support::os::output::Output;
use crate::support::text::counted;
use crate::support::text::wrapped;

const INTRODUCTION: &str = "\
There is one turn, and only its holder writes to the board. Each process
has a semaphore of its own, and waits on it. To hand the turn on, the holder
posts the next one's semaphore, then waits on its own again. The referee writes
a route of players, and checks what they wrote when the turn comes back to it.

time, ms process       pid
";
const WIDTH: usize = 80;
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
    fn observe(&mut self, Entry { at, seat, pid, kind }: &Entry<'_>) -> Result<(), Error> {
        let text = match *kind {
            EntryKind::Opened { name, .. } => format!("shm_open and mmap: {name}"),
            EntryKind::Forked { seat, pid } => format!("fork: {seat} is pid {pid}"),
            EntryKind::Routed { kind: RouteKind::Leave, .. } => {
                "writes that the game is over".to_owned()
            }
            EntryKind::Routed { kind: RouteKind::RollCall, seats } => {
                describe_route("roll call", seats)
            }
            EntryKind::Routed { seats, .. } => describe_route("route", seats),
            EntryKind::Posted { to } => format!("sem_post on the semaphore of {to}"),
            EntryKind::Woke { since, wake } => {
                let call = if wake == Wake::Slept { "sem_wait" } else { "sem_trywait" };
                format!("{call} returns after {:.3} ms: has the turn", millis(at.since(since)))
            }
            EntryKind::Wrote { action: Some(action), .. } => action.to_string(),
            EntryKind::Wrote { action: None, .. } => "writes, but it will not count".to_owned(),
            EntryKind::Checked { steps, .. } => {
                format!("has checked {} against its own record", counted(steps as u64, "step"))
            }
            EntryKind::Faulted(fault) => format!("sees that {fault}"),
            EntryKind::Restarted => {
                "has killed and reaped all players and renewed the semaphores".to_owned()
            }
            EntryKind::SawOff { seat } => format!("waitpid: {seat} has exited with status 0"),
        };
        let gap = if matches!(kind, EntryKind::Routed { .. }) { "\n" } else { "" };
        let (time, pid) = (millis(at.since(self.start)), pid.as_raw());
        let head = format!("{time:8.3} {seat:<9} {pid:>7}  ");
        let mut lines = wrapped(&text, WIDTH - head.len());
        if let EntryKind::Opened { extents, .. } = kind {
            lines.extend(describe_segment(extents));
        }
        let text = lines.join(&format!("\n{:1$}", "", head.len()));
        self.output.print(&format!("{gap}{head}{text}\n"))
    }

    fn close(&mut self) -> Result<(), Error> {
        self.output.print(
            "\nNo player is left. The semaphores are destroyed and the segment is unmapped.\n",
        )
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

fn describe_segment(extents: &Extents) -> Vec<String> {
    let mut lines =
        vec![format!("offset   bytes  layout of the segment's {} bytes", extents.semaphores.end)];
    for (extent, purpose) in [
        (&extents.route, "route: who acts, in order"),
        (&extents.board, "board: the game's cards"),
        (&extents.heartbeat, "heartbeat: progress of long jobs"),
        (&extents.hints, "hints: spin, yield or sleep?"),
        (&extents.notes, "notes: the times shown here"),
        (&extents.semaphores, "semaphores: one for each process"),
    ] {
        lines.push(format!("{:6} {:7}  {purpose}", extent.start, extent.len()));
    }
    lines.push("shm_unlink: the name goes, the mapping stays".to_owned());
    lines.push("sem_init: each semaphore is 0".to_owned());
    lines
}

fn describe_route(what: &str, route: &[Seat]) -> String {
    let mut stops: Vec<String> =
        route.iter().take(ROUTE_SHOWN).map(|seat| seat.0.to_string()).collect();
    if route.len() > ROUTE_SHOWN {
        stops.push(format!("{} more", route.len() - ROUTE_SHOWN));
    }
    format!("writes the {what} {} > referee", stops.join(" > "))
}
