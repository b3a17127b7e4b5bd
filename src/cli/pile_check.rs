//! The `pile-check` program.

use std::path::PathBuf;
use std::thread::available_parallelism;
use std::time::Duration;

use super::run::begin_work;
use super::values::{duration, one_of, whole};
use crate::checkers::pile::class::Class;
use crate::checkers::pile::report::Report;
use crate::checkers::pile::verdict::Check;
use crate::support::error::Error;
use crate::support::terminal::style::Look;

const MORE_HELP: &str = "\
Checks:
  turns      Every weight after every turn
  ending     The number of turns, and the winner
  size       Many players, long games, weights past 2^32
  moves      Each turn names its sender and its recipient
  arguments  Bad arguments get a message, and no game, crash or hang

  Each program is run as PROGRAM n c t, with numbers on stdin. Its words, its
  layout and its way of taking the dice are worked out from its own games.
  It runs as you: this is no sandbox.

Examples:
  pile-check ./mine
  pile-check submissions/*/cards
  pile-check --skip size --format json submissions/*/cards > grades.jsonl

Exit status:
  0 all passed, 1 a system failure, 2 bad arguments, 3 a program failed";

#[derive(Clone, Copy)]
enum Format {
    Text,
    Json,
    Junit,
}

/// Check solutions of the pile game against its rules
#[derive(clap::Parser)]
#[command(name = "pile-check", version, after_long_help = MORE_HELP)]
pub struct Args {
    /// Built solutions, or executable scripts
    #[arg(value_name = "PROGRAM", required = true)]
    programs: Vec<PathBuf>,

    /// Leave out turns, ending, size, moves or arguments
    #[arg(long, value_name = "CHECK", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = one_of(Check::ALL.map(|check| (check.name(), check))))]
    skip: Vec<Check>,

    /// The most time for one game; 0 for no limit
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = duration)]
    timeout: Duration,

    /// Programs to check at once [default: one for each CPU]
    #[arg(long, short, value_name = "N", value_parser = whole(1, 256usize))]
    jobs: Option<usize>,

    /// text (default), json or junit
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(value_parser = one_of([("text", Format::Text), ("json", Format::Json), ("junit", Format::Junit)]))]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    format: Format,
}

pub fn run(Args { programs, skip, timeout, jobs, format }: Args) -> Result<(), Error> {
    let checks: Vec<Check> = Check::ALL.into_iter().filter(|it| !skip.contains(it)).collect();
    if checks.is_empty() {
        return Err(Error::Usage("every check is skipped; leave out a --skip".to_owned()));
    }
    let report = match format {
        Format::Text => Report::text(&programs, Look::of_stdout().colour),
        Format::Json => Report::Json,
        Format::Junit => Report::Junit(Vec::new()),
    };
    let timeout = if timeout.is_zero() { Duration::MAX } else { timeout };
    let jobs = jobs.unwrap_or_else(|| available_parallelism().map_or(1, usize::from));
    begin_work()?;
    Class { programs, checks, timeout, jobs }.check(report)
}
