//! How every program starts and ends.

use std::env;
use std::process::ExitCode;

use clap::Parser;

use super::{generate, values};
use crate::support::error::Error;
use crate::support::os::output::{Output, say};
use crate::support::os::{clock, signals};

pub fn exit_status<Args: Parser>(run: fn(Args) -> Result<(), Error>) -> ExitCode {
    signals::listen();
    let mut command = Args::command().arg(generate::option());
    let outcome = match command.try_get_matches_from_mut(env::args_os()) {
        Ok(matches) => match generate::product(&matches, &mut command) {
            Some(text) => Output::stdout().print(&String::from_utf8_lossy(&text)),
            None => Args::from_arg_matches(&matches).map_err(usage).and_then(run),
        },
        Err(help) if !help.use_stderr() => Output::stdout().print(&help.to_string()),
        Err(mistake) => Err(usage(mistake)),
    };
    finish(outcome)
}

/// As [`exit_status`], for a checker that needs more stack than a game.
#[cfg(feature = "checkers")]
pub fn exit_status_of_checker<Args: Parser>(run: fn(Args) -> Result<(), Error>) -> ExitCode {
    match crate::checkers::os::stack::check_stack_limit() {
        Ok(()) => exit_status(run),
        refusal => finish(refusal),
    }
}

fn finish(outcome: Result<(), Error>) -> ExitCode {
    let (status, message) = match outcome {
        Ok(()) => (0, None),
        Err(Error::Failed(message)) => (1, Some(message)),
        Err(Error::Usage(message)) => (2, Some(message)),
        Err(Error::Fault) => (3, None),
        Err(Error::Quit(signal)) => signals::die_by(signal),
    };
    message.inspect(|message| say(message));
    clock::stop();
    ExitCode::from(status)
}

fn usage(mistake: clap::Error) -> Error {
    Error::Usage(values::plain(&mistake))
}

/// From here on a signal no longer ends the program at once, and no call blocks past a tick.
pub fn begin_work() -> Result<(), Error> {
    clock::start()?;
    signals::defer_quit();
    Ok(())
}
