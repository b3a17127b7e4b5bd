//! The options that describe one check. The command line has them, and so has each test of a plan.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::values::{duration, one_of, whole};
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::settings::{
    DEFAULT_RUNS, DEFAULT_TIME, DEFAULT_TIMEOUT, Format, Ignore, Injection, Settings,
};

#[derive(Clone, Default, clap::Args)]
pub struct CheckOptions {
    /// Try every schedule that can make a difference
    #[arg(long, conflicts_with = "order")]
    pub all: bool,

    /// Stop after N runs [default: 200, and none with --all]
    #[arg(long, value_name = "N", value_parser = whole(1, u64::MAX))]
    pub runs: Option<u64>,

    /// Or after this time [default: 10s]
    #[arg(long, value_parser = some_time)]
    pub time: Option<Duration>,

    /// The first run's seed; the next has S + 1 [default: 1]
    #[arg(long, value_name = "S", value_parser = whole(0, u64::MAX))]
    pub seed: Option<u64>,

    /// One run, with the schedule that a report gives
    #[arg(long, hide_short_help = true)]
    pub order: Option<Schedule>,

    /// The program's stdin in every run [default: empty]
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,

    /// The program's results are in this file, not on stdout
    ///
    /// It is absent when each run starts, and counts as empty if the run
    /// does not make it.
    #[arg(long, value_name = "FILE", verbatim_doc_comment)]
    pub output: Option<PathBuf>,

    /// The exit status that is expected, or any [default: 0]
    #[arg(long, value_name = "N")]
    pub status: Option<ExpectedStatus>,

    /// In each run: kill-child, kill-parent or interrupt
    ///
    /// At a step that the seed picks, SIGKILL goes to a child or to the
    /// first process, or SIGINT to all.
    #[arg(long, value_name = "WHAT", hide_possible_values = true, verbatim_doc_comment)]
    #[arg(value_parser = one_of(Injection::ALL.map(|injection| (injection.name(), injection))))]
    pub inject: Option<Injection>,

    /// Every run must print the same and exit the same
    #[arg(long)]
    pub same_output: bool,

    /// A command that gets each run's stdout and may fail it
    ///
    /// A shell runs it, with the program's arguments as $1 and on.
    #[arg(long, value_name = "CMD")]
    pub judge: Option<OsString>,

    /// The program's stdout is a terminal
    #[arg(long)]
    pub tty: bool,

    /// Let the program change your files
    ///
    /// Otherwise each run changes copies of its own, which are then dropped.
    #[arg(long, verbatim_doc_comment, hide_short_help = true)]
    pub keep_files: bool,

    /// Start this first, as in another terminal
    ///
    /// The program starts when it waits or has ended. If it still waits at
    /// the end, it gets SIGINT. It may be given more than once.
    #[arg(long, value_name = "CMD", verbatim_doc_comment, hide_short_help = true)]
    pub first: Vec<OsString>,

    /// Warnings are bugs, and so is never ending
    #[arg(long, hide_short_help = true)]
    pub strict: bool,

    /// Leave out a kind, FILE:LINE, function or library
    ///
    /// It may be given more than once.
    #[arg(long, value_name = "WHAT", value_parser = Ignore::parse)]
    pub ignore: Vec<Ignore>,

    /// How long a hang must last; 0 never [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = duration, hide_short_help = true)]
    pub timeout: Option<Duration>,
}

pub fn some_time(text: &str) -> Result<Duration, &'static str> {
    duration(text).ok().filter(|time| !time.is_zero()).ok_or("give a time above 0, such as 30s")
}

impl CheckOptions {
    /// These options, and those of `fallback` that they do not give.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            all: self.all || (fallback.all && self.order.is_none()),
            order: self.order.or(fallback.order.filter(|_| !self.all)),
            runs: self.runs.or(fallback.runs),
            time: self.time.or(fallback.time),
            seed: self.seed.or(fallback.seed),
            input: self.input.or(fallback.input),
            output: self.output.or(fallback.output),
            status: self.status.or(fallback.status),
            inject: self.inject.or(fallback.inject),
            same_output: self.same_output || fallback.same_output,
            judge: self.judge.or(fallback.judge),
            tty: self.tty || fallback.tty,
            keep_files: self.keep_files || fallback.keep_files,
            first: if self.first.is_empty() { fallback.first } else { self.first },
            strict: self.strict || fallback.strict,
            ignore: [fallback.ignore, self.ignore].concat(),
            timeout: self.timeout.or(fallback.timeout),
        }
    }

    pub fn settings(self, command: Vec<OsString>, format: Format) -> Settings {
        let default_runs = if self.all { u64::MAX } else { DEFAULT_RUNS };
        Settings {
            command,
            runs: if self.order.is_some() { 1 } else { self.runs.unwrap_or(default_runs) },
            all: self.all,
            order: self.order,
            time: self.time.unwrap_or(DEFAULT_TIME),
            seed: self.seed.unwrap_or(1),
            input: self.input,
            output: self.output,
            injection: self.inject,
            status: self.status.unwrap_or_default(),
            same_output: self.same_output,
            strict: self.strict,
            ignored: self.ignore,
            timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
            log: false,
            watch: false,
            format,
            judge: self.judge,
            firsts: self.first,
            tty: self.tty,
            keep_files: self.keep_files,
            folder: None,
        }
    }
}
