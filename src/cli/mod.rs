//! The three programs: arguments in, exit status out.

mod pile;
mod table;
mod trick;
mod values;

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;

use clap::Parser;

use crate::error::Error;
use crate::live;
use crate::report::style::is_dumb;
use crate::report::{Output, say};
use crate::table::{Audience, clock, signals};

/// Runs `referee`, the trick game, on this process's arguments.
///
/// Like its two siblings, it is a whole program: it takes over signals, and may end the process by
/// one. It also forks, so call it from `main` with no other thread running.
pub fn referee() -> ExitCode {
    exit_status(trick::run)
}

/// Runs `pile-game` on this process's arguments. See [`referee`] for the conditions.
pub fn pile_game() -> ExitCode {
    exit_status(pile::run_at_table)
}

/// Runs `cards` on this process's arguments. See [`referee`] for the conditions.
pub fn cards() -> ExitCode {
    exit_status(pile::run_solo)
}

fn exit_status<Args: Parser>(run: fn(Args) -> Result<(), Error>) -> ExitCode {
    signals::listen();
    let outcome = match Args::try_parse() {
        Ok(args) => run(args),
        Err(help) if !help.use_stderr() => Output::stdout().print(&help.to_string()),
        Err(mistake) => Err(Error::Usage(values::plain(&mistake))),
    };
    let (status, message) = match outcome {
        Ok(()) => (0, None),
        Err(Error::Failed(message)) => (1, Some(message)),
        Err(Error::Usage(message)) => (2, Some(message)),
        Err(Error::GaveUp) => (3, None),
        Err(Error::Quit(signal)) => signals::die_by(signal),
    };
    message.inspect(|message| say(message));
    clock::stop();
    ExitCode::from(status)
}

/// Runs `play` between the game's first event and the last of its output, however it ends.
fn perform<Event, A: Audience<Event> + ?Sized>(
    audience: &mut A,
    start: &Event,
    play: impl FnOnce(&mut A) -> Result<(), Error>,
) -> Result<(), Error> {
    clock::start()?;
    signals::defer_quit();
    audience.show(start);
    let played = play(audience);
    let closed = audience.close();
    signals::check_quit().and(played).and(closed)
}

/// The bar must not draw over what the user types, to the game or to the shell.
fn has_room_for_progress_bar(input_is_typed: bool) -> bool {
    !input_is_typed && stderr().is_terminal() && !is_dumb() && !live::is_in_background(stderr())
}
