//! A check: the runs of one program, and what they add up to.

mod all;
mod runs;
mod seeds;
pub mod verdict;

use std::path::Path;

use super::input::Input;
use super::report::grades::{Marks, Sheet};
use super::runner::Runner;
use super::settings::{Format, Settings};
use crate::checkers::os::tracing::tracer;
use crate::support::error::Error;
use crate::support::os::output::Output;
use crate::support::os::signals;
use runs::Check;
use verdict::Verdict;

/// `Error::Fault` if something was found.
pub fn check(settings: &Settings) -> Result<(), Error> {
    let marks = Input::open(settings.input.as_deref()).and_then(|input| examine(settings, &input));
    let (outcome, marks) = match marks {
        Ok(marks) => (if marks.has_passed() { Ok(()) } else { Err(Error::Fault) }, marks),
        Err(Error::Failed(message)) => {
            (Err(Error::Failed(message.clone())), Marks::failed(message))
        }
        Err(other) => return Err(other),
    };
    if settings.format == Format::Junit {
        let mut sheet = Sheet::new(settings, &[]);
        sheet.row(Path::new(&settings.command[0]), marks);
        Output::stdout().print(&sheet.foot())?;
    }
    outcome
}

pub fn examine(settings: &Settings, input: &Input) -> Result<Marks, Error> {
    examine_and(settings, input, |runner, verdict| verdict.conclude(&runner))
}

/// `conclude` may make more runs.
pub fn examine_and<'a, T>(
    settings: &'a Settings,
    input: &'a Input,
    conclude: impl FnOnce(Runner<'a>, Verdict<'a>) -> Result<T, Error>,
) -> Result<T, Error> {
    let runner = Runner::new(settings, input);
    let _alarm = tracer::prepare()?;
    signals::defer_quit();
    let mut check = Check::new(settings, runner);
    match &settings.order {
        Some(order) => seeds::replay(&mut check, order)?,
        None if settings.all => all::search(&mut check)?,
        None => seeds::try_seeds(&mut check)?,
    }
    conclude(check.runner, check.verdict)
}
