//! One run of the program.
//!
//! The execution offers what is [`Enabled`](super::model::step::Enabled): each thread's next step,
//! and the hidden choices, such as whom a futex wakes. The
//! scheduler answers with a [`Choice`](super::model::step::Choice). A seed's scheduler draws it
//! (`explore/seeded.rs`), and that of `--order` looks it up (`explore/replay.rs`). Only that of
//! `--watch` also takes a `look` at the run, to draw it on the screen.

use super::explore::scheduler::Scheduler;
use super::model::record::Record;
use super::symbols::stacks::Symbols;
use super::tracer::execution::Execution;
use super::tracer::plan::Plan;
use crate::support::error::Error;

/// However it ends, none of the program's processes or objects is left. `None` if the run is to be
/// made again, as when another check is using one of its keys.
pub fn run(
    plan: &Plan<'_>,
    scheduler: &mut impl Scheduler,
    symbols: &mut Symbols,
    show_progress: impl FnMut(),
) -> Result<Option<Record>, Error> {
    let mut execution = Execution::start(plan, symbols)?;
    let outcome = take_steps(&mut execution, scheduler, show_progress);
    // Even after an error, this gives back the symbols that the reports of earlier runs need.
    let record = execution.finish();
    outcome.map(|()| record)
}

fn take_steps(
    execution: &mut Execution<'_>,
    scheduler: &mut impl Scheduler,
    mut show_progress: impl FnMut(),
) -> Result<(), Error> {
    execution.skew_clocks(scheduler.clock_skew());
    while let Some(enabled) = execution.enabled()? {
        scheduler.look(&mut execution.at_rest(), Some(&enabled));
        let Some(choice) = scheduler.choose(&enabled) else { break };
        execution.take(choice);
        show_progress();
    }
    scheduler.look(&mut execution.at_rest(), None);
    Ok(())
}
