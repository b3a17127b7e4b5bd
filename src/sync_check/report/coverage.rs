//! What the runs covered, and what they did not.

use std::collections::{BTreeMap, BTreeSet};

use super::ends::{ending, shortened};
use crate::sync_check::code::stacks::Stacks;
use crate::sync_check::control::record::{Caveat, Ending, Record};
use crate::sync_check::order::trace::{Entry, Event};
use crate::text::{counted, printable};

const MOST_CAVEATS: usize = 8;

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
    caveats: BTreeSet<Caveat>,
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
        let room = MOST_CAVEATS.saturating_sub(self.caveats.len());
        self.caveats.extend(record.caveats.iter().take(room).cloned());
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
            (
                self.cut == self.runs,
                "no run reached its end, so leaks and late faults were not covered; if the program does end, give it less work or raise --time",
            ),
        ];
        let mut caveats =
            Vec::from_iter(caveats.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        caveats.extend(self.caveats.iter().map(explain));
        caveats.extend(self.complaint.as_ref().map(|line| {
            format!("when it failed, its last line on stderr was: {}", shortened(line))
        }));
        caveats
    }
}

fn explain(caveat: &Caveat) -> String {
    let old = "was there before, so each run got what the last one left in it; if it is left from an earlier try, remove it with";
    match caveat {
        Caveat::UnwatchedMemory => {
            "some shared memory could not be watched, such as huge pages".to_owned()
        }
        Caveat::EmptyInput => {
            "the program read its stdin, which was empty; give it --input FILE".to_owned()
        }
        Caveat::DroppedSignal => "a signal to a process outside the run was dropped".to_owned(),
        Caveat::OldName(path) => format!("{} {old} rm", printable(path)),
        Caveat::OldKey(key) => format!("the System V object with key {key:#x} {old} ipcrm"),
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
