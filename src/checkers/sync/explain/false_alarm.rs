//! Timeouts that a program keeps itself, by reading the clock.
//!
//! A sleeper that wakes early moves everybody's clock, and stops short only of the timeouts that the
//! kernel knows. So a run that has seen such a jump and gone wrong is made again without the jump.

use crate::checkers::sync::explore::guide::Guide;
use crate::checkers::sync::model::evidence::Run;
use crate::checkers::sync::model::record::Ending;
use crate::checkers::sync::runner::{Runner, Terms};
use crate::support::error::Error;

/// The choices that a run may need to get to its end, once it has not given up.
const SLACK: u64 = 20_000;

pub fn is_suspect(case: &Run) -> bool {
    case.record.has_seen_a_jump && has_gone_wrong(case)
}

/// `case` was made on these terms.
pub fn is_false_alarm(runner: &mut Runner<'_>, terms: Terms, case: &Run) -> Result<bool, Error> {
    let (order, most) = (case.record.schedule(), case.record.moves.len() as u64 + SLACK);
    let mut goes_wrong_again = |hides_jumps: bool| {
        let terms = Terms { hides_jumps, ..terms };
        runner.run(terms, || Guide::new(&order, most), |_| {}).map(|it| has_gone_wrong(&it.0))
    };
    // The second trial is for a program that goes wrong by chance.
    Ok(is_suspect(case) && !goes_wrong_again(true)? && goes_wrong_again(false)?)
}

fn has_gone_wrong(case: &Run) -> bool {
    case.record.objection.is_some()
        || !(case.has_ended_well() || matches!(case.record.ending, Ending::StoppedEarly))
}
