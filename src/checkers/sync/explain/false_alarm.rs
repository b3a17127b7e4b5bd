//! Timeouts that a program keeps itself, by reading the clock.
//!
//! A sleeper that wakes early moves everybody's clock, and stops short only of the timeouts that the
//! kernel knows. So a run that has seen such a jump and gone wrong is made again without the jump.

use super::trial::Trials;
use crate::checkers::sync::explore::guide::Guide;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::runner::Terms;
use crate::support::error::Error;

/// The choices that a run may need to get to its end, once it has not given up.
const SLACK: u64 = 20_000;

pub fn is_suspect(run: &Run, expected: ExpectedStatus) -> bool {
    run.record.has_seen_a_jump && has_gone_wrong(run, expected)
}

/// Whether `run` has gone wrong only because of a jump of the clocks.
pub fn is_false_alarm(trials: &mut Trials<'_, '_>, run: &Run) -> Result<bool, Error> {
    let (schedule, most) = (run.record.schedule(), run.record.moves.len() as u64 + SLACK);
    let expected = trials.detector.expected_status();
    let mut goes_wrong_again = |hides_jumps: bool| {
        let trial =
            trials.run_on(Terms { hides_jumps, ..trials.terms }, || Guide::new(&schedule, most));
        trial.map(|it| has_gone_wrong(&it.run, expected))
    };
    // The second trial is for a program that goes wrong by chance.
    Ok(is_suspect(run, expected) && !goes_wrong_again(true)? && goes_wrong_again(false)?)
}

fn has_gone_wrong(run: &Run, expected: ExpectedStatus) -> bool {
    let record = &run.record;
    record.objection.is_some()
        || !(expected.is_met_by(record) || matches!(record.ending, Ending::StoppedEarly))
}
