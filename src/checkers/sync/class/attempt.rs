//! Checks one program with one test, so that a busy machine changes no grade.
//!
//! Seeds fix the runs, so only `--time` can make two checks differ. A check that ran out of time
//! while other work had the processor is made again, with as much more time as it has lost.

use std::env::set_current_dir;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

use crate::checkers::grading::class::NO_ANSWER;
use crate::checkers::sync::check::examine;
use crate::checkers::sync::input::Input;
use crate::checkers::sync::report::result::CheckResult;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;
use crate::support::text::printable;

/// A check that has had this share of its time on a processor was not held up.
const FAIR_SHARE: f64 = 0.7;
/// A program that blocks on something outside the check would otherwise get more time without end.
const LONGEST_STRETCH: f64 = 8.0;

#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub result: CheckResult,
    /// No bug was found, but `--time` has stopped the check, or every run.
    pub is_time_limited: bool,
}

impl Attempt {
    pub fn failed(error: String) -> Self {
        Self { result: CheckResult::failed(error), is_time_limited: false }
    }
}

/// Checks the program of `settings` in the current folder.
pub fn here(settings: &Settings) -> Result<Attempt, Error> {
    match Input::open(settings.input.as_deref()) {
        Ok(input) => with_fair_time(settings, &input),
        Err(Error::Failed(message)) => Ok(Attempt::failed(message)),
        Err(other) => Err(other),
    }
}

/// For a process of its own, since it changes the current folder.
pub fn in_folder(folder: &Path, checks: Vec<(Settings, &Input)>) -> Vec<Attempt> {
    let entered = set_current_dir(folder);
    let attempt = |(settings, input): (Settings, &Input)| match &entered {
        Ok(()) => with_fair_time(&settings, input).unwrap_or_else(|error| match error {
            Error::Failed(message) => Attempt::failed(message),
            _ => Attempt::failed(NO_ANSWER.to_owned()),
        }),
        Err(cause) => {
            let folder = printable(folder);
            Attempt::failed(format!("cannot enter {folder}: {cause}; check the path"))
        }
    };
    checks.into_iter().map(attempt).collect()
}

fn with_fair_time(settings: &Settings, input: &Input) -> Result<Attempt, Error> {
    let mut stretch = 1.0;
    loop {
        let time = settings.time.mul_f64(stretch);
        let (start, used_before) = (Instant::now(), processor_time()?);
        let mut result = examine(&Settings { time, ..settings.clone() }, input)?;
        let (elapsed, used) = (start.elapsed(), processor_time()? - used_before);

        let summary = &result.summary;
        let has_runs_left = elapsed >= time && summary.runs < settings.runs && !summary.is_complete;
        let is_time_limited = result.error.is_none()
            && result.bugs.is_empty()
            && (has_runs_left || summary.has_no_ending);
        let share = used.div_duration_f64(elapsed);
        if !is_time_limited || stretch * share >= FAIR_SHARE || stretch >= LONGEST_STRETCH {
            // With `--strict`, a search that gives no proof is an error too.
            if let Err(Error::Failed(message)) = result.exit() {
                result.error = Some(message);
            }
            return Ok(Attempt { result, is_time_limited });
        }
        stretch = share.recip().min(LONGEST_STRETCH);
    }
}

/// What this process has used, together with the runs that have ended.
fn processor_time() -> Result<Duration, Error> {
    let used_by = |who: UsageWho| {
        let usage = getrusage(who)
            .map_err(|cause| Error::system("read the processor time", cause, "allow getrusage"))?;
        let microseconds = (usage.user_time() + usage.system_time()).num_microseconds();
        Ok(Duration::from_micros(microseconds.unsigned_abs()))
    };
    Ok(used_by(UsageWho::RUSAGE_SELF)? + used_by(UsageWho::RUSAGE_CHILDREN)?)
}
