//! The last lines of a check: what the runs covered, and what they did not.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::content::Report;
use super::ends::ending;
use super::result::{CheckResult, Summary};
use super::search;
use crate::checkers::sync::model::coverage::{Coverage, SearchProgress};
use crate::checkers::sync::model::program::Program;
use crate::checkers::sync::model::record::Caveat;
use crate::checkers::sync::settings::{Ignore, Settings};
use crate::support::text::{counted, escaped, printable};

/// `--all` is suggested for a program with no more steps than this.
const SMALL_PROGRAM: usize = 300;

/// `ignores` has each `--ignore`, and whether it has left a report out.
pub fn summarise<'a>(
    settings: &Settings,
    coverage: &Coverage,
    program: &Program,
    has_bugs: bool,
    ignores: impl Iterator<Item = (&'a Ignore, bool)>,
) -> Summary {
    let mut endings = BTreeMap::new();
    for &(status, runs) in &coverage.endings {
        *endings.entry(ending(Some(status))).or_default() += runs;
    }
    let mut notes = limits(coverage, program, has_bugs);
    notes.extend(coverage.caveats.iter().map(caveat));
    notes.extend(coverage.search.iter().flat_map(search::notes));
    notes.extend(ignores.map(|(ignore, is_used)| {
        let effect = if is_used { "left reports out" } else { "matched nothing" };
        format!("--ignore {} {effect}", escaped(&ignore.to_string()))
    }));
    notes.extend(more_programs(settings));
    Summary {
        runs: coverage.runs,
        stopped_early: coverage.stopped_early,
        ended_as_expected: coverage.ended_as_expected,
        has_no_ending: coverage.has_no_ending(),
        processes: coverage.processes,
        threads: coverage.threads,
        accesses: coverage.accesses,
        endings,
        schedules: coverage.search.as_ref().map(|_| coverage.runs - coverage.abandoned),
        is_complete: coverage.search.as_ref().is_some_and(SearchProgress::is_complete),
        notes,
        extent: extent(coverage, has_bugs),
    }
}

/// Each is a paragraph. After an error there is only the one that says what was found before it.
pub fn last_lines(result: &CheckResult) -> Vec<String> {
    if result.error.is_some() {
        return vec![verdict(result)];
    }
    let Summary {
        runs, stopped_early, processes, accesses, ref endings, ref notes, threads, ..
    } = result.summary;
    let threads = if threads == 0 {
        String::new()
    } else {
        format!(" and {}", counted(threads as u64, "more thread"))
    };
    let plural = |count: u64| if count == 1 { "" } else { "es" };
    let ending = |(ending, &runs): (&String, &u64)| format!("{ending} in {}", counted(runs, "run"));
    let endings = Vec::from_iter(endings.iter().map(ending)).join(", ");
    let endings = if endings.is_empty() { "no exit status in any run" } else { &endings };

    let mut lines = Vec::from_iter(notes.iter().map(|note| format!("Note: {note}.")));
    lines.push(format!(
        "Covered: {}, {stopped_early} stopped early, up to {processes} process{}{threads}, \
         {accesses} shared access{}.",
        counted(runs, "run"),
        plural(processes as u64),
        plural(accesses)
    ));
    lines.push(format!("The first process: {endings}."));
    lines.extend(result.bugs.iter().map(|it| frequency(it, runs)));
    lines.push(format!("{} {}", verdict(result), result.summary.extent));
    lines
}

/// What was found, in one sentence.
pub fn verdict(result: &CheckResult) -> String {
    let bugs = counted(result.bugs.len() as u64, "bug");
    let warnings = counted(result.warnings.len() as u64, "warning");
    let found = match (result.bugs.len(), result.warnings.len()) {
        (0, 0) => "nothing".to_owned(),
        (0, _) => format!("no bug, but {warnings}"),
        (_, 0) => bugs,
        _ => format!("{bugs} and {warnings}"),
    };
    match (&result.error, result.summary.has_no_ending && result.bugs.is_empty()) {
        (Some(_), _) => format!("Found {found} before the check had to stop."),
        (None, true) if result.warnings.is_empty() => "No run ended, so this says little.".into(),
        (None, true) => format!("No run ended, so this says little. Found {found}."),
        (None, false) => format!("Found {found}."),
    }
}

/// In how many of the runs a bug has shown, and what else its mistake has led to.
fn frequency(report: &Report, runs: u64) -> String {
    let place =
        report.places.first().map_or(String::new(), |it| format!(" at {}", it.shown()[0].brief));
    let consequences = report.consequences.iter().map(|it| {
        format!(
            " The same mistake showed as {} in {}, first with seed {}.",
            it.kind.name(),
            counted(it.runs, "run"),
            it.first_seed
        )
    });
    format!(
        "Seen: {}{place}, in {} of {}.{}",
        report.kind.name(),
        report.runs,
        counted(runs, "run"),
        String::from_iter(consequences)
    )
}

fn extent(coverage: &Coverage, has_bugs: bool) -> String {
    const NO_PROOF: &str = "That is no proof: other schedules and inputs were not tried.";
    let is_small =
        coverage.stopped_early == 0 && coverage.longest <= SMALL_PROGRAM && coverage.runs > 1;
    match &coverage.search {
        _ if coverage.has_no_ending() && !has_bugs => "The parts that ran had no bug.".to_owned(),
        Some(progress) => search::extent(coverage, progress),
        None if has_bugs => "Other schedules and inputs were not tried, and may have more.".into(),
        None if is_small => {
            format!("{NO_PROOF} The program is small, so --all may try every schedule.")
        }
        None => NO_PROOF.to_owned(),
    }
}

/// What could not be seen in this program.
fn limits(coverage: &Coverage, program: &Program, has_bugs: bool) -> Vec<String> {
    let limits = [
        (
            coverage.has_doubtful_accesses,
            "the C library cannot be told from the program, so races that may be its own were held back; link with glibc, and do not strip a static program",
        ),
        (
            !program.has_lines,
            "the program has no debug information; build it with -g for files and lines",
        ),
        (
            coverage.accesses == 0 && !has_bugs && coverage.threads == 0,
            "no shared memory was touched, so there could be no data race",
        ),
        (
            coverage.stopped_early == coverage.runs && !coverage.caveats.contains(&Caveat::TooBig),
            "no run reached its end, so leaks and late bugs were not covered; if the program does end, give it less work or raise --time",
        ),
    ];
    limits.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()).collect()
}

fn caveat(caveat: &Caveat) -> String {
    let old = "was there before, so each run got what the last one left in it; if it is left from an earlier try, remove it with";
    match caveat {
        Caveat::UnwatchedMemory => {
            "some shared memory could not be watched, such as huge pages".to_owned()
        }
        Caveat::UnwatchedThreads => "races between threads were not looked for, since that needs C or C++ that starts and locks its threads through glibc (if it is static, C with -g); -fsanitize=thread may find them".to_owned(),
        Caveat::Sampled => "private memory was only sampled: a long loop was watched at its start, and then ran unwatched".to_owned(),
        Caveat::EmptyInput => {
            "the program read its stdin, which was empty; give it --input FILE".to_owned()
        }
        Caveat::DroppedSignal => "a signal to a process outside the run was dropped".to_owned(),
        Caveat::TooBig => "a run was stopped at 2,000 processes, some 500,000 steps or 1 GiB written to files, which no option raises; give the program less work".to_owned(),
        Caveat::TooManyAtOnce => "a run was stopped at 256 processes or 1,024 threads at once, which a plain run may never reach, since here sleeps take no time".to_owned(),
        Caveat::FalseAlarm => "a run that went wrong only because a sleeper woke early and moved another's clock counts as stopped early".to_owned(),
        Caveat::OldName(path) => format!("{} {old} rm", printable(path)),
        Caveat::OldKey(key) => format!("the System V object with key {key:#x} {old} ipcrm"),
    }
}

/// A pattern such as `*/hw` gives all but the first program as arguments.
fn more_programs(settings: &Settings) -> Option<String> {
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
