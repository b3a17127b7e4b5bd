//! What the runs covered, and what they did not.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::ends::{ending, shortened};
use super::search;
use crate::checkers::sync::model::coverage::Coverage;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::ProcessId;
use crate::checkers::sync::model::program::Program;
use crate::checkers::sync::model::record::{Caveat, Ending, Record};
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::settings::Settings;
use crate::support::text::{CANNOT_START, counted, printable};

/// In steps.
const SMALL_PROGRAM: usize = 300;

pub fn endings(coverage: &Coverage) -> BTreeMap<String, u64> {
    let mut endings = BTreeMap::new();
    coverage
        .endings
        .iter()
        .for_each(|&(status, runs)| *endings.entry(ending(Some(status))).or_default() += runs);
    endings
}

pub fn summary(coverage: &Coverage) -> [String; 2] {
    let Coverage { runs, cut, processes, accesses, .. } = *coverage;
    let (runs, plural) = (counted(runs, "run"), if accesses == 1 { "" } else { "es" });
    let ending = |(ending, &runs): (&String, &u64)| format!("{ending} in {}", counted(runs, "run"));
    let endings = Vec::from_iter(endings(coverage).iter().map(ending)).join(", ");
    let endings = if endings.is_empty() { "no exit status in any run" } else { &endings };
    [
        format!(
            "Covered: {runs}, {cut} cut, up to {processes} process{}, {accesses} shared access{plural}.",
            if processes == 1 { "" } else { "es" }
        ),
        format!("The first process: {endings}."),
    ]
}

/// The last line.
pub fn verdict(coverage: &Coverage, warnings: u64) -> String {
    let has_succeeded = coverage.endings.iter().any(|it| it.0.success());
    let (faults, warned) = (counted(coverage.faults, "fault"), counted(warnings, "warning"));
    let but = if warnings == 0 { String::new() } else { format!(", but {warned}") };
    let found = match (coverage.faults, warnings) {
        (0, _) if coverage.cut > 0 && coverage.cut + coverage.abandoned == coverage.runs => {
            return format!(
                "No run ended, so this says little. The parts that ran had no fault{but}."
            );
        }
        (0, _) if !has_succeeded && coverage.cut == 0 && !coverage.is_injected => {
            format!("Every run failed, so this says little. They had no other fault{but}.")
        }
        (0, 0) => "Found nothing.".to_owned(),
        (0, _) => format!("Found no fault{but}."),
        (_, 0) => format!("Found {faults}."),
        _ => format!("Found {faults} and {warned}."),
    };
    let is_small = coverage.cut == 0 && coverage.longest <= SMALL_PROGRAM && coverage.runs > 1;
    let rest = match &coverage.reach {
        Some(reach) => &search::extent(coverage, reach),
        None if coverage.faults > 0 => "Other orders and inputs were not tried, and may have more.",
        None if is_small => {
            "That is no proof: other orders and inputs were not tried. The program is small, so --all may try every order."
        }
        None => "That is no proof: other orders and inputs were not tried.",
    };
    format!("{found} {rest}")
}

/// What the user should know of what could not be seen.
pub fn caveats(coverage: &Coverage, program: &Program) -> Vec<String> {
    let caveats = [
        (
            coverage.has_threads,
            "races between the threads of one process were not looked for; -fsanitize=thread finds those",
        ),
        (
            coverage.has_doubtful_accesses,
            "the C library cannot be told from the program, so races that may be its own were held back; link with glibc, and do not strip a static program",
        ),
        (
            !program.has_lines,
            "the program has no debug information; build it with -g for files and lines",
        ),
        (
            coverage.accesses + coverage.faults == 0 && !coverage.has_threads,
            "no shared memory was touched, so there could be no race",
        ),
        (
            coverage.cut == coverage.runs && !coverage.caveats.contains(&Caveat::TooBig),
            "no run reached its end, so leaks and late faults were not covered; if the program does end, give it less work or raise --time",
        ),
    ];
    let mut caveats =
        Vec::from_iter(caveats.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    caveats.extend(coverage.caveats.iter().map(explain));
    caveats.extend(coverage.reach.iter().flat_map(search::notes));
    caveats.extend(
        coverage.complaint.as_ref().map(|line| {
            format!("when it failed, its last line on stderr was: {}", shortened(line))
        }),
    );
    caveats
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
        Caveat::TooBig => "a run was cut at 2,000 processes or some 500,000 steps, which no option raises; give the program less work".to_owned(),
        Caveat::FalseAlarm => "a run that went wrong only because a sleeper woke early and moved another's clock counts as cut".to_owned(),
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
        Ending::StoppedEarly | Ending::Abandoned => "it was still running".to_owned(),
        Ending::Blocked(_) | Ending::Looping(..) => "it waited for ever".to_owned(),
    };
    let said = record.stderr.last_line().or_else(|| record.stdout.last_line());
    let said = said.map_or(String::new(), |line| format!(", and last said: {}", shortened(&line)));
    format!(
        "{program} never started a second process or thread; {how}{said}\n\
         give it the arguments or the --input that it needs, or start its parts from one script"
    )
}

/// Why a command of `--first` has not run.
pub fn unstarted_command(evidence: Evidence<'_>, settings: &Settings) -> Option<String> {
    let status_of =
        |process: ProcessId| match evidence.record.trace[evidence.end_of(process)?].note()? {
            Note::Exits { status } => Some(status),
            _ => None,
        };
    let cannot_start = |&it: &ProcessId| status_of(it).is_some_and(|it| CANNOT_START.contains(&it));
    (1..=settings.firsts.len() as u16).map(ProcessId).find(cannot_start)?;
    // Some shells leave it to a child to say why.
    let mut unstarted = (1..evidence.record.processes as u16).map(ProcessId).filter(cannot_start);
    unstarted.find_map(|process| {
        let said = evidence.last_words(process)?;
        Some(format!("cannot start the command of --first: {}; check its path", shortened(&said)))
    })
}

/// A pattern such as `*/hw` gives all but the first program as arguments.
pub fn more_programs(settings: &Settings) -> Option<String> {
    let (program, arguments) = settings.command.split_first()?;
    let is_program = |word: &&OsString| {
        Path::new(word).metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
    };
    let programs = Vec::from_iter(arguments.iter().filter(is_program));
    let is_twin = |word: &&OsString| Path::new(word).file_name() == Path::new(program).file_name();
    let is_class =
        programs.iter().any(is_twin) || (programs.len() == arguments.len() && programs.len() > 1);
    is_class.then(|| "only the first program was checked, and the others were its arguments; --each checks each".to_owned())
}
