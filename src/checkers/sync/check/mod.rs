//! A check: the runs of one program, and what they add up to.
//!
//! | Part | Job |
//! |---|---|
//! | `seeds`, `all` | Choose the runs: by seed, by `--order`, or by an exhaustive search |
//! | `self_check` | Checks a finished search against random schedules |
//! | `runs` | Makes each run within the limits, and hands it to the parts below and to the printer |
//! | `first_run` | Refuses a program that cannot be checked |
//! | `bugs` | Keeps one report for each bug, and has a new one diagnosed |
//! | `warnings` | Keeps the warnings until the end |

mod all;
pub mod bugs;
mod first_run;
mod runs;
mod seeds;
mod self_check;
mod warnings;

use super::input::Input;
use super::report::result::CheckResult;
use super::runner::Runner;
use super::settings::Settings;
use crate::checkers::os::tracing::tracer;
use crate::support::error::Error;
use crate::support::os::signals;
use bugs::FirstBug;
use runs::Check;

/// Checks one program and prints the result. `Error::Fault` if a bug was found.
pub fn check(settings: &Settings) -> Result<(), Error> {
    examine(settings, &Input::open(settings.input.as_deref())?)?.exit()
}

/// An error that stops the check is part of the result, beside what was found before it.
pub fn examine(settings: &Settings, input: &Input) -> Result<CheckResult, Error> {
    let mut check = Check::new(settings, Runner::new(settings, input));
    match tracer::prepare().and_then(|_alarm| make_runs(&mut check)) {
        Ok(()) => check.finish(None),
        Err(Error::Failed(message)) => check.finish(Some(message)),
        Err(other) => Err(other),
    }
}

/// For `--watch`: looks for one bug. `then` gets that and the number of runs, and may make more.
pub fn find_first_bug<'a, T>(
    settings: &'a Settings,
    input: &'a Input,
    then: impl FnOnce(Runner<'a>, Option<FirstBug>, u64) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut check = Check::new(settings, Runner::new(settings, input));
    let _alarm = tracer::prepare()?;
    make_runs(&mut check)?;
    let runs = check.runs();
    let (runner, bug) = check.into_first_bug();
    then(runner, bug, runs)
}

fn make_runs(check: &mut Check<'_>) -> Result<(), Error> {
    signals::defer_quit();
    match &check.settings.order {
        Some(schedule) => seeds::replay(check, schedule),
        None if check.settings.all => all::search(check),
        None => seeds::try_seeds(check),
    }
}
