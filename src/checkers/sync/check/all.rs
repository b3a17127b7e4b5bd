//! `--all`: the loop over the runs of an exhaustive search.

use super::runs::{Check, step_limit};
use super::self_check::{self_check, try_more_seeds};
use crate::checkers::sync::explore::all::behaviours::Behaviours;
use crate::checkers::sync::explore::all::{Continuation, Search};
use crate::checkers::sync::model::coverage::SearchProgress;
use crate::checkers::sync::model::footprint::Incompleteness;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::runner::Terms;
use crate::checkers::sync::settings::{Ignore, Settings};
use crate::checkers::sync::tracer::plan::TraceLevel;
use crate::support::error::Error;

/// If no run has ended, each run is stopped after this many steps.
const SHORT_SEARCH: u64 = 1000;

pub fn search(check: &mut Check<'_>) -> Result<(), Error> {
    let (settings, mut longest) = (check.settings, None);
    let mut search = Search::new(settings.injection);
    let mut seen = Behaviours::default();
    let with_output = settings.same_output || settings.judge.is_some();
    while !search.is_exhausted() && check.runs() < settings.runs && !check.is_over() {
        let is_first = check.runs() == 0;
        let most_steps = if is_first { u64::MAX } else { longest.map_or(SHORT_SEARCH, step_limit) };
        let trace_level =
            TraceLevel::Exhaustive { with_output, reaps_at_once: search.reaps_at_once() };
        let (mut run, walk) = check
            .run(Terms { trace_level, ..check.terms(settings.seed) }, || search.walk(most_steps))?;
        let (record, is_abandoned) = (&mut run.record, walk.is_abandoned());
        let is_stopped = matches!(record.ending, Ending::StoppedEarly) && !is_abandoned;
        if is_stopped && !is_first && check.is_over() {
            return check.take(run, false);
        } else if is_abandoned {
            record.ending = Ending::Abandoned;
        } else if !is_stopped {
            longest = longest.max(Some(record.moves.len() as u64));
        }
        let next = search.absorb(walk, record.final_footprint().as_ref(), record.all_doubts());
        seen.add(record, check.program());
        check.take(run, true)?;
        // An error that stops the check must not leave a proof that nobody has checked.
        let mut progress = reach(&search, settings);
        progress.doubts.extend(progress.is_complete().then_some(Incompleteness::NoSelfCheck));
        check.coverage.search = Some(progress);
        if next == Continuation::BeginsAgain {
            // The runs so far count for no schedule of the new search.
            check.coverage.abandoned = check.runs();
        }
    }
    let mut progress = reach(&search, settings);
    if progress.is_complete() {
        progress.doubts.extend(self_check(check, &seen, longest.unwrap_or(SHORT_SEARCH))?);
        check.coverage.search = Some(progress);
    } else if search.is_exhausted() && !check.is_over() {
        // The search may have left schedules out, so the default mode gets what is left of the time.
        try_more_seeds(check, longest.unwrap_or(SHORT_SEARCH))?;
    }
    Ok(())
}

/// How far the search has got. A race that cannot be ruled out is no doubt if races are ignored.
fn reach(search: &Search, settings: &Settings) -> SearchProgress {
    let mut progress = search.reach();
    if settings.ignored.iter().any(|it| matches!(it, Ignore::Kind(Kind::Race))) {
        progress.doubts.remove(&Incompleteness::UncertainRace);
    }
    progress
}
