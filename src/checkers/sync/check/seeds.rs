//! The default mode, with a random schedule for each seed, and `--order`, with one given schedule.

use std::time::Duration;

use super::runs::{Check, step_limit};
use crate::checkers::sync::explore::replay::Replay;
use crate::checkers::sync::explore::seeded::Seeded;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::report::refusals;
use crate::checkers::sync::runner::Terms;
use crate::support::error::Error;

/// If no run has ended, the runs are stopped after these numbers of steps, in rotation.
const SHORT_RUNS: [u64; 7] = [500, 2000, 500, 1000, 500, 8000, 1000];
/// With `--inject`, a run with this seed and this many steps is measured first, so that the
/// injections can be spread over its length.
const TRIAL_SEED: u64 = 0;
const TRIAL_STEPS: u64 = 4000;

pub fn replay(check: &mut Check<'_>, schedule: &Schedule) -> Result<(), Error> {
    let (run, replay) =
        check.run(check.terms(check.settings.seed), || Replay::new(schedule.choices()))?;
    let is_stopped = matches!(run.record.ending, Ending::StoppedEarly);
    match replay.misfit().filter(|it| it.enabled.is_some() || !is_stopped) {
        Some(divergence) if !run.record.is_alone() => {
            Err(Error::Failed(refusals::divergence(&divergence)))
        }
        _ => check.take(run, true),
    }
}

pub fn try_seeds(check: &mut Check<'_>) -> Result<(), Error> {
    let (settings, trial) = (check.settings, || Seeded::new(TRIAL_SEED, None, TRIAL_STEPS));
    let spread = match settings.injection {
        Some(_) => check
            .run(Terms { timeout: Some(Duration::ZERO), ..check.terms(TRIAL_SEED) }, trial)?
            .1
            .steps(),
        None => 0,
    };
    let (injection, mut longest) = (settings.injection.map(|it| (it, spread)), None);
    for index in 0..settings.runs {
        // A bug that is found within a limit is found again without one, as by `--runs 1`.
        let most_steps = match longest {
            _ if index == 0 => u64::MAX,
            Some(longest) => step_limit(longest),
            None => SHORT_RUNS[index as usize % SHORT_RUNS.len()] + spread,
        };
        let seed = settings.seed.wrapping_add(index);
        let (run, seeded) =
            check.run(check.terms(seed), || Seeded::new(seed, injection, most_steps))?;
        let is_stopped = matches!(run.record.ending, Ending::StoppedEarly);
        longest = longest.max((!is_stopped).then_some(seeded.steps()));
        // With no second process, every other run would be the same.
        let is_last = check.is_over() || (index == 0 && run.record.is_alone());
        // A run that the end of the time has stopped says nothing about the program.
        check.take(run, !(is_stopped && is_last && index > 0))?;
        if is_last || check.is_over() {
            break;
        }
    }
    Ok(())
}
