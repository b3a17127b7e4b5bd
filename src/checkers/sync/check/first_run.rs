//! The first run shows whether the program can be checked at all.

use std::path::Path;

use crate::checkers::sync::explore::round_robin::RoundRobin;
use crate::checkers::sync::model::evidence::Evidence;
use crate::checkers::sync::model::ids::{Lock, ProcessId, TaskId};
use crate::checkers::sync::model::record::Record;
use crate::checkers::sync::model::record::{Backing, Caveat, Ending, Waiter};
use crate::checkers::sync::model::status::ExpectedStatus;
use crate::checkers::sync::model::step::Choice;
use crate::checkers::sync::model::trace::Note;
use crate::checkers::sync::report::refusals;
use crate::checkers::sync::runner::{Runner, Terms};
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;
use crate::support::text::{CANNOT_START, printable};

pub fn accept(settings: &Settings, evidence: Evidence<'_>) -> Result<(), Error> {
    let (record, program) = (evidence.record, printable(Path::new(&settings.command[0])));
    let refusal = if record.is_alone() && !has_a_verdict_alone(settings, evidence) {
        Some(refusals::lone_process(record, &program))
    } else if let Some(said) = first_that_cannot_start(settings, evidence) {
        Some(refusals::first_cannot_start(&said))
    } else {
        never_starts(settings, evidence).then(|| refusals::first_never_waits(&program))
    };
    refusal.map_or(Ok(()), |it| Err(Error::Failed(it)))
}

/// Refuses a program with too many processes or threads at once. A schedule that skips sleeps can
/// give it more than it ever has by itself, so a fair schedule must do so too.
pub fn accept_size(runner: &mut Runner<'_>, terms: Terms, first: &Record) -> Result<(), Error> {
    let has_too_many = |record: &Record| record.caveats.contains(&Caveat::TooManyAtOnce);
    if has_too_many(first)
        && has_too_many(&runner.run(terms, RoundRobin::default, |_| {})?.0.record)
    {
        return Err(Error::Failed(refusals::too_many_at_once(first)));
    }
    Ok(())
}

/// A lone process is usually one half of a pair, or lacks its arguments. So only what no other
/// program could change counts as its bug.
fn has_a_verdict_alone(settings: &Settings, evidence: Evidence<'_>) -> bool {
    let is_out_of_reach = |waiter: &Waiter| match waiter.awaited.lock() {
        Some(Lock::Private { .. }) => true,
        Some(Lock::Word(at)) => evidence.record.memory(at.memory).backing == Backing::Anonymous,
        _ => false,
    };
    match &evidence.record.ending {
        Ending::Crashed(..) => true,
        Ending::Blocked(waiters) => waiters.iter().all(is_out_of_reach),
        // A program that is expected to refuse its arguments need not fork.
        Ending::Finished => matches!(settings.status, ExpectedStatus::Code(1..)),
        _ => false,
    }
}

/// What the shell has said, if it could not start a command of `--first`.
fn first_that_cannot_start(settings: &Settings, evidence: Evidence<'_>) -> Option<String> {
    let cannot_start = |&process: &ProcessId| {
        let end = evidence.end_of(process).and_then(|it| evidence.record.trace[it].note());
        matches!(end, Some(Note::Exits { status }) if CANNOT_START.contains(&status))
    };
    (1..=settings.firsts.len() as u16).map(ProcessId).find(cannot_start)?;
    // Some shells leave it to a child to say why.
    let unstarted = (1..evidence.record.processes as u16).map(ProcessId).filter(cannot_start);
    unstarted.into_iter().find_map(|process| evidence.last_words(process))
}

/// The run has used all its time on the commands of `--first`.
fn never_starts(settings: &Settings, evidence: Evidence<'_>) -> bool {
    let record = evidence.record;
    !settings.firsts.is_empty()
        && matches!(record.ending, Ending::StoppedEarly)
        && record.moves.iter().all(|it| it.choice != Choice::Step(TaskId(0)))
}
