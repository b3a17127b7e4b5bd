//! Checks a finished search against random schedules, which use none of its shortcuts.

use std::time::Duration;

use super::runs::{Check, step_limit};
use crate::checkers::sync::explore::all::behaviours::Behaviours;
use crate::checkers::sync::explore::seeded::Seeded;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::runner::Terms;
use crate::checkers::sync::settings::DEFAULT_RUNS;
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;

/// Each strategy of the seeds gets two.
const RANDOM_RUNS: u64 = 22;
/// If the program reads a clock, it gets one more run with each of these skews, in milliseconds.
const CLOCK_SKEWS: [u64; 6] = [1, 20, 700, 1500, 7000, 100_000];

/// Gives the reason why there is no proof, if there is one. `longest` is the search's longest run.
pub fn self_check(
    check: &mut Check<'_>,
    seen: &Behaviours,
    longest: u64,
) -> Result<Option<Incompleteness>, Error> {
    let mut failure = None;
    for seed in 1..=RANDOM_RUNS {
        let Some(run) = random_run(check, seed, longest, Duration::ZERO)? else {
            return Ok(failure.or(Some(Incompleteness::NoSelfCheck)));
        };
        let is_covered = seen.covers(&run.record, check.program());
        let has_new_bug = check.take_uncounted(run)?;
        if has_new_bug || !is_covered {
            failure = Some(Incompleteness::FailedSelfCheck);
        }
    }
    if !seen.reads_the_clock() {
        return Ok(failure);
    }
    // No schedule gives such clocks, so what goes wrong in these runs is not reported.
    for (seed, skew) in (1..).zip(CLOCK_SKEWS) {
        let Some(run) = random_run(check, seed, longest, Duration::from_millis(skew))? else {
            return Ok(failure.or(Some(Incompleteness::NoSelfCheck)));
        };
        if !seen.covers(&run.record, check.program()) {
            return Ok(Some(Incompleteness::DependsOnClock));
        }
    }
    Ok(failure)
}

/// Looks for the bugs that an incomplete search may have missed.
pub fn try_more_seeds(check: &mut Check<'_>, longest: u64) -> Result<(), Error> {
    for seed in 1..=DEFAULT_RUNS.min(check.settings.runs - check.runs()) {
        let Some(run) = random_run(check, seed, longest, Duration::ZERO)? else { break };
        check.take_uncounted(run)?;
    }
    Ok(())
}

/// `seed` fixes only the schedule, and all else is as in the search. `None` if the time is up.
fn random_run(
    check: &mut Check<'_>,
    seed: u64,
    longest: u64,
    skew: Duration,
) -> Result<Option<Run>, Error> {
    if check.is_over() {
        return Ok(None);
    }
    let terms = Terms { trace_level: TraceLevel::Close, ..check.terms(check.settings.seed) };
    let injection = check.settings.injection.map(|it| (it, longest));
    let (run, _) = check
        .run(terms, || Seeded::new(seed, injection, step_limit(longest)).with_clock_skew(skew))?;
    let is_out_of_time = matches!(run.record.ending, Ending::StoppedEarly) && check.is_over();
    Ok((!is_out_of_time).then_some(run))
}
