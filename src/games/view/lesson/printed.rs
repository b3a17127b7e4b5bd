//! A lesson off the full screen: the seed picks the steps.

use std::time::Duration;

use super::formats::{Event, Transcript};
use super::phrases::Teacher;
use crate::games::lessons::{Round, Scheduler};
use crate::games::table::{Frontend, Readiness};
use crate::games::view::format::FormatName;
use crate::games::view::paced::{Paced, PrintOptions};
use crate::games::view::printer::Printer;
use crate::support::error::Error;

/// Plays the round up to its verdict.
pub fn print(
    round: &mut Round,
    teacher: Teacher,
    name: FormatName,
    delay: Duration,
) -> Result<(), Error> {
    let printer = Printer::new(Box::new(Transcript { name, teacher }), false);
    let mut paced = Paced::new(printer, PrintOptions { delay, unbuffered: false });
    let played = play(round, Scheduler::new(teacher.seed), &mut paced);
    played.and(paced.close())
}

fn play(
    round: &mut Round,
    mut scheduler: Scheduler,
    paced: &mut Paced<Event>,
) -> Result<(), Error> {
    paced.show(&Event::Start);
    let mut shown = 0;
    loop {
        let is_settled = round.settle()?;
        round.record.steps[shown..].iter().for_each(|&step| paced.show(&Event::Step(step)));
        shown = round.record.steps.len();
        if let Some(verdict) = &round.record.verdict {
            paced.show(&Event::Verdict(verdict.clone()));
            return Ok(());
        }
        if paced.keep_pace()? == Readiness::Ready
            && is_settled
            && let Some(player) = scheduler.pick(round)
        {
            round.release(player);
        }
    }
}
