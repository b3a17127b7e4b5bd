//! The `sync-check` program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use clap::{ArgGroup, Parser, ValueHint};

use super::check_options::CheckOptions;
use super::plan::{self, PlannedTest};
use super::run::begin_work;
use super::values::{one_of, whole};
use crate::checkers::sync::class::{Assignment, Submission, Test, grade_class, grade_one};
use crate::checkers::sync::settings::{Format, Settings};
use crate::checkers::sync::{check, watch};
use crate::support::error::Error;

const FORMATS: [(&str, Format); 4] = [
    ("text", Format::Text),
    ("json", Format::Json),
    ("junit", Format::Junit),
    ("gradescope", Format::Gradescope),
];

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
  sync-check --plan plan.toml --each submissions/*/hw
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
#[command(group = ArgGroup::new("grading").args(["each", "plan"]).multiple(true))]
pub struct Args {
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required_unless_present = "each", trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    #[command(flatten)]
    options: CheckOptions,

    /// Check each in its own folder; ARGS come after --
    #[arg(long, value_name = "PROG", num_args = 0.., conflicts_with = "order")]
    each: Option<Vec<PathBuf>>,

    /// Run the tests of this TOML file, and give points
    ///
    /// Each [[test]] has a name, args, points and any options of one check.
    /// Keys at the top are defaults. The command line overrides the plan.
    #[arg(long, value_name = "FILE", verbatim_doc_comment)]
    plan: Option<PathBuf>,

    /// Checks to make at once [default: one for each CPU]
    #[arg(long, short, value_name = "N", value_parser = whole(1, 256usize))]
    #[arg(requires = "grading", hide_short_help = true)]
    jobs: Option<usize>,

    /// Print every step, and the program's output
    #[arg(long, conflicts_with = "grading", hide_short_help = true)]
    log: bool,

    /// Step through it on the full screen, to its bug
    #[arg(long, conflicts_with_all = ["log", "format", "grading"])]
    watch: bool,

    /// text (default), json, junit or gradescope
    #[arg(long, value_name = "NAME", hide_possible_values = true, value_parser = one_of(FORMATS))]
    format: Option<Format>,
}

pub fn run(args: Args) -> Result<(), Error> {
    if args.each.is_some() || args.plan.is_some() {
        return grade(args);
    }
    let Args { command, mut options, log, format, .. } = args;
    if args.watch && options.seed.is_some() && !options.all {
        options.runs = Some(1);
    }
    let settings = options.settings(command, format.unwrap_or_default());
    let settings = Settings { log, watch: args.watch, ..settings };
    match settings.format.is_a_document() {
        true if log => {
            Err(Error::Usage("that format has no place for --log; use --format json".to_owned()))
        }
        true => grade_one(settings),
        false if settings.watch => watch(&settings),
        false => check(&settings),
    }
}

/// `--each`, `--plan`, or both.
fn grade(Args { command, mut options, each, plan, jobs, format, .. }: Args) -> Result<(), Error> {
    let (format, is_a_class) = (format.unwrap_or_default(), each.is_some());
    let (submissions, arguments) = match each {
        Some(programs) => class(programs, command)?,
        None => one_submission(command)?,
    };
    if format == Format::Gradescope && submissions.len() > 1 {
        return Err(Error::Usage(
            "Gradescope takes the results of one program; give one, or use --format junit"
                .to_owned(),
        ));
    }
    // Each is checked in another folder, and so is its `repeat`.
    options.input = options.input.map(|path| std::path::absolute(&path).unwrap_or(path));
    let test = |planned: PlannedTest| {
        let arguments = [arguments.clone(), planned.arguments].concat();
        let settings = options.clone().or(planned.options).settings(arguments, format);
        Test { name: Some(planned.name), points: planned.points, settings }
    };
    let tests = match plan {
        Some(path) => plan::load(&path)?.into_iter().map(test).collect(),
        None => vec![Test::unnamed(options.settings(arguments, format))],
    };
    let jobs = jobs.unwrap_or_else(|| available_parallelism().map_or(1, usize::from));
    begin_work()?;
    grade_class(&Assignment { tests, is_a_class }, &submissions, jobs)
}

/// The programs of `--each`, and their arguments.
fn class(
    mut programs: Vec<PathBuf>,
    mut words: Vec<OsString>,
) -> Result<(Vec<Submission>, Vec<OsString>), Error> {
    // With an option between --each and the programs, these have been taken for a command.
    if programs.is_empty() {
        let mut rest = words.into_iter();
        programs.extend(rest.by_ref().take_while(|word| word != "--").map(PathBuf::from));
        words = rest.collect();
    }
    if programs.is_empty() {
        return Err(Error::Usage("--each needs programs, as in --each */hw".to_owned()));
    }
    Ok((programs.into_iter().map(Submission::in_own_folder).collect(), words))
}

/// The program of a plan without `--each`, and the arguments that come before those of each test.
fn one_submission(mut words: Vec<OsString>) -> Result<(Vec<Submission>, Vec<OsString>), Error> {
    let program = PathBuf::from(words.remove(0));
    if words.iter().any(|word| Path::new(word).file_name() == program.file_name()) {
        return Err(Error::Usage(
            "these look like several programs; put --each before them".to_owned(),
        ));
    }
    // An interpreter, as in `python3 hw.py`, is found on the PATH.
    let is_on_path = program.iter().count() == 1 && !program.is_file();
    let submission =
        if is_on_path { Submission::here(program) } else { Submission::in_own_folder(program) };
    Ok((vec![submission], words))
}
