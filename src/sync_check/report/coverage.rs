//! What the runs covered, and what they did not.

use std::collections::BTreeMap;

use super::ends::{ending, shortened};
use crate::sync_check::code::stacks::Stacks;
use crate::sync_check::control::record::{Ending, Record};
use crate::sync_check::order::trace::{Entry, Event};
use crate::text::counted;

#[derive(Default)]
pub struct Coverage {
    pub runs: u64,
    pub cut: u64,
    pub faults: u64,
    /// The most in one run.
    pub processes: usize,
    pub accesses: u64,
    /// How the first process ended, and in how many runs.
    pub endings: BTreeMap<String, u64>,
    /// The last line on stderr of a run in which it failed.
    complaint: Option<String>,
    has_blind_spot: bool,
    has_lines: bool,
}

impl Coverage {
    pub fn add(&mut self, record: &Record, stacks: &Stacks) {
        self.runs += 1;
        self.cut += u64::from(matches!(record.ending, Ending::Cut));
        self.processes = self.processes.max(record.processes);
        let is_access = |entry: &&Entry| matches!(entry.event, Event::Access(_));
        self.accesses += record.trace.iter().filter(is_access).count() as u64;
        if record.status.is_some() {
            *self.endings.entry(ending(record.status)).or_default() += 1;
        }
        if record.status.and_then(|status| status.code()).is_some_and(|code| code != 0) {
            self.complaint = record.stderr.last_line().or(self.complaint.take());
        }
        self.has_blind_spot |= record.has_blind_spot;
        self.has_lines = stacks.debug_files().next().is_some();
    }

    pub fn summary(&self) -> [String; 2] {
        let Self { runs, cut, processes, accesses, .. } = *self;
        let (runs, plural) = (counted(runs, "run"), if accesses == 1 { "" } else { "es" });
        let ending =
            |(ending, &runs): (&String, &u64)| format!("{ending} in {}", counted(runs, "run"));
        let endings = Vec::from_iter(self.endings.iter().map(ending)).join(", ");
        let endings = if endings.is_empty() { "no exit status in any run" } else { &endings };
        [
            format!(
                "Covered: {runs}, {cut} cut, up to {processes} processes, {accesses} shared access{plural}."
            ),
            format!("The first process: {endings}."),
        ]
    }

    /// What the user should know of what could not be seen.
    pub fn caveats(&self) -> Vec<String> {
        let caveats = [
            (
                !self.has_lines,
                "the program has no debug information; build it with -g for files and lines",
            ),
            (
                self.accesses + self.faults == 0,
                "no shared memory was touched, so there could be no race",
            ),
            (self.has_blind_spot, "some shared memory could not be watched, such as huge pages"),
            (
                self.cut == self.runs,
                "no run reached its end, so leaks and late faults were not covered; if the program does end, give it less work or raise --time",
            ),
        ];
        let mut caveats =
            Vec::from_iter(caveats.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        caveats.extend(self.complaint.as_ref().map(|line| {
            format!("when it failed, its last line on stderr was: {}", shortened(line))
        }));
        caveats
    }
}

/// Why a program with one process cannot be checked.
pub fn lone_process(record: &Record, program: &str) -> String {
    let how = match record.ending {
        Ending::Finished | Ending::Crashed(..) => {
            format!("it ended with {}", ending(record.status))
        }
        Ending::Cut => "it was still running".to_owned(),
        Ending::Blocked(_) | Ending::Looping(..) => "it waited for ever".to_owned(),
    };
    let said = record.stderr.last_line().or_else(|| record.stdout.last_line());
    let said = said.map_or(String::new(), |line| format!(", and last said: {}", shortened(&line)));
    format!(
        "{program} never started a second process; {how}{said}\n\
         give it the arguments or the --input that it needs, or start its parts from one script"
    )
}
