//! The `sync-check` program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::thread::available_parallelism;
use std::time::Duration;

use clap::{Parser, ValueHint};

use super::run::begin_work;
use super::values::{duration, one_of, whole};
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::settings::{
    DEFAULT_RUNS, DEFAULT_TIME, DEFAULT_TIMEOUT, Format, Ignore, Injection, Settings,
};
use crate::checkers::sync::{check, check_each, watch};
use crate::support::error::Error;

const MORE_HELP: &str = "\
Kinds of bug:
  race            a data race: a write and another access, unsynchronised
  deadlock        every process is blocked forever
  hang            those that can run only loop, and nothing changes
  crash           a process dies of SEGV, BUS, ABRT, FPE or ILL
  orphan          the first process has ended, and another is blocked forever
  leak            a name in /dev/shm or a System V object is left behind
  doubled-output  the buffer of stdout is copied by fork, and printed twice
  output          with --same-output, two runs print or exit differently
  wrong-result    the command of --judge fails on a run's stdout
  failure         the first process does not end with the status of --status

Kinds of warning:
  failure, runs-on, past-the-end, private-pointer, open-lock, starved, stale,
  unwaited

Examples:
  cc -g -pthread game.c && sync-check ./a.out
  sync-check --input moves.txt --same-output ./a.out 4
  sync-check --inject interrupt ./a.out       does Ctrl-C leave anything?
  sync-check --all ./a.out                    every schedule, if they are few
  sync-check --first ./server ./client
  sync-check --judge ~/judge.sh --each submissions/*/hw
  sync-check --seed 17 --runs 1 --log ./a.out     follow one run
  sync-check --watch ./a.out                  step into its bug, and back

The program runs as you: this is no sandbox.

Exit status:
  0 nothing found, 1 could not check, 2 bad arguments, 3 bugs found";

/// Find the data races, deadlocks and leftovers of a program that forks
///
/// It runs the program many times, unmodified, each time with another schedule of
/// its processes and threads. Sleeps take no time. Build with -g for files and lines.
#[derive(Parser)]
#[command(name = "sync-check", version, verbatim_doc_comment, after_long_help = MORE_HELP)]
#[command(override_usage = "sync-check [OPTIONS] PROGRAM [ARGS...]")]
// The usage says all of PROGRAM, so `-h` has room for more options without a section on it.
#[command(help_template = "{about}\n\n{usage-heading} {usage}\n\nOptions:\n{options}{after-help}")]
pub struct Args {
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present = "each", trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    /// Try every schedule that can make a difference
    #[arg(long, conflicts_with = "order")]
    all: bool,
    /// Stop after N runs [default: 200, and none with --all]
    #[arg(long, value_name = "N", value_parser = whole(1, u64::MAX))]
    runs: Option<u64>,
    /// Or after this time [default: 10s]
    #[arg(long, value_parser = some_time)]
    time: Option<Duration>,

    /// The first run's seed; the next has S + 1 [default: 1]
    #[arg(long, value_name = "S", value_parser = whole(0, u64::MAX))]
    seed: Option<u64>,

    /// One run, with the schedule that a report gives
    #[arg(long, hide_short_help = true)]
    order: Option<Schedule>,

    /// The program's stdin in every run [default: empty]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// The exit status that is expected, or any [default: 0]
    #[arg(long, value_name = "N")]
    status: Option<ExpectedStatus>,
    /// In each run: kill-child, kill-parent or interrupt
    ///
    /// At a step that the seed picks, SIGKILL goes to a child or to the
    /// first process, or SIGINT to all.
    #[arg(long, value_name = "WHAT", hide_possible_values = true, verbatim_doc_comment)]
    #[arg(value_parser = one_of(Injection::ALL.map(|injection| (injection.name(), injection))))]
    inject: Option<Injection>,

    /// Every run must print the same and exit the same
    #[arg(long)]
    same_output: bool,

    /// A command that gets each run's stdout and may fail it
    #[arg(long, value_name = "CMD")]
    judge: Option<OsString>,
    /// The program's stdout is a terminal
    #[arg(long)]
    tty: bool,
    /// Let the program change your files
    ///
    /// Otherwise each run changes copies of its own, which are then dropped.
    #[arg(long, verbatim_doc_comment, hide_short_help = true)]
    keep_files: bool,
    /// Start this first, as in another terminal
    ///
    /// The program starts when it waits or has ended. If it still waits at
    /// the end, it gets SIGINT. It may be given more than once.
    #[arg(long, value_name = "CMD", verbatim_doc_comment, hide_short_help = true)]
    first: Vec<OsString>,
    /// Check each in its own folder; ARGS come after --
    #[arg(long, value_name = "PROG", num_args = 0.., conflicts_with_all = ["log", "order"])]
    each: Option<Vec<PathBuf>>,
    /// Programs to check at once [default: one for each CPU]
    #[arg(long, short, value_name = "N", requires = "each", value_parser = whole(1, 256usize), hide_short_help = true)]
    jobs: Option<usize>,
    /// Warnings are bugs, and so is never ending
    #[arg(long)]
    strict: bool,
    /// Leave out a kind, FILE:LINE, function or library
    ///
    /// It may be given more than once.
    #[arg(long, value_name = "WHAT", value_parser = Ignore::parse)]
    ignore: Vec<Ignore>,

    /// How long a hang must last; 0 never [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = duration, hide_short_help = true)]
    timeout: Option<Duration>,

    /// Print every step, and the program's output
    #[arg(long)]
    log: bool,

    /// Step through it on the full screen, to its bug
    #[arg(long, conflicts_with_all = ["log", "format", "each"])]
    watch: bool,

    /// text (default), json or junit
    #[arg(long, value_name = "NAME", hide_possible_values = true)]
    #[arg(value_parser = one_of([("text", Format::Text), ("json", Format::Json), ("junit", Format::Junit)]))]
    format: Option<Format>,
}

fn some_time(text: &str) -> Result<Duration, &'static str> {
    duration(text).ok().filter(|time| !time.is_zero()).ok_or("give a time above 0, such as 30s")
}

pub fn run(args: Args) -> Result<(), Error> {
    let mut settings = Settings {
        command: args.command,
        runs: if args.order.is_some() || (args.watch && args.seed.is_some() && !args.all) {
            1
        } else {
            args.runs.unwrap_or(if args.all { u64::MAX } else { DEFAULT_RUNS })
        },
        all: args.all,
        order: args.order,
        time: args.time.unwrap_or(DEFAULT_TIME),
        seed: args.seed.unwrap_or(1),
        input: args.input,
        injection: args.inject,
        status: args.status.unwrap_or_default(),
        same_output: args.same_output,
        strict: args.strict,
        ignored: args.ignore,
        timeout: args.timeout.unwrap_or(DEFAULT_TIMEOUT),
        log: args.log,
        watch: args.watch,
        format: args.format.unwrap_or(Format::Text),
        judge: args.judge,
        firsts: args.first,
        tty: args.tty,
        keep_files: args.keep_files,
        folder: None,
    };
    if settings.log && settings.format == Format::Junit {
        return Err(Error::Usage("JUnit has no place for --log; use --format json".to_owned()));
    }
    if settings.watch {
        return watch(&settings);
    }
    let Some(mut programs) = args.each else { return check(&settings) };
    // With an option between --each and the programs, these have been taken for a command.
    if programs.is_empty() {
        let mut words = std::mem::take(&mut settings.command).into_iter();
        programs.extend(words.by_ref().take_while(|word| word != "--").map(PathBuf::from));
        settings.command.extend(words);
    }
    if programs.is_empty() {
        return Err(Error::Usage("--each needs programs, as in --each */hw".to_owned()));
    }
    // Each is checked in another folder, and so is its `repeat`.
    settings.input = settings.input.map(|path| std::path::absolute(&path).unwrap_or(path));
    begin_work()?;
    check_each(
        &settings,
        &programs,
        args.jobs.unwrap_or_else(|| available_parallelism().map_or(1, usize::from)),
    )
}
