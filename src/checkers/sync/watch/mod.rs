//! `--watch`: the user's own program, shown as a lesson is. The keyboard is one more scheduler.
//!
//! A check looks for a bug first. Then each run lasts until the user quits or steps back, and a
//! step back is a new run that makes the same choices but the last.
//!
//! | Part | Job |
//! |---|---|
//! | `keyboard`, `session` | Holds the run while the user decides |
//! | `console` | The keys, and when to draw |
//! | `view` | Draws a scene |
//! | `outcome` | What a run has come to |
//! | `scene` | From a snapshot to words. Pure. |
//! | `course` | The choices so far, and who is next. Pure. |
//! | `target` | The bug that was found. Pure. |
//! | `likeness` | Whether two runs are the same. Pure. |

mod console;
mod course;
mod keyboard;
mod likeness;
mod outcome;
mod scene;
mod session;
mod target;
mod view;

use std::cell::RefCell;
use std::time::Duration;

use super::check::find_first_bug;
use super::input::Input;
use super::model::kind::Kind;
use super::runner::{Runner, Terms};
use super::settings::Settings;
use super::tracer::plan::TraceLevel;
use crate::support::error::Error;
use crate::support::os::output::Output;
use crate::support::terminal::screen::obstacle;
use keyboard::Keyboard;
use session::Session;
use target::Target;

/// No pause is too long.
const A_CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// `Error::Fault` if a bug was reached.
pub fn watch(settings: &Settings) -> Result<(), Error> {
    if let Some(obstacle) = obstacle() {
        return Err(Error::Usage(format!(
            "cannot --watch: {obstacle}; use a terminal of 80 x 24 or more, or --log for the steps as text"
        )));
    }
    let input = Input::open(settings.input.as_deref())?;
    find_first_bug(settings, &input, |mut runner, first, runs| {
        let target = first.map(|it| Target::new(settings, runner.evidence(&it.run), &it.bug));
        let session = RefCell::new(Session::open(settings, target.as_ref(), runs)?);
        let watched = run_again_and_again(&mut runner, &session, terms(settings, target.as_ref()));
        let (recap, has_bug) = session.into_inner().close();
        watched.and(Output::stdout().print(&recap))?;
        if has_bug { Err(Error::Fault) } else { Ok(()) }
    })
}

fn terms(settings: &Settings, target: Option<&Target>) -> Terms {
    let timeout = match target {
        // It has been seen to last.
        Some(target) if target.kind == Kind::Hang => Some(Duration::ZERO),
        _ => Some(settings.timeout).filter(|it| !it.is_zero()),
    };
    let seed = target.map_or(settings.seed, |it| it.seed);
    Terms {
        seed,
        trace_level: TraceLevel::Close,
        hides_jumps: false,
        until: A_CENTURY,
        last_moment: A_CENTURY,
        timeout,
    }
}

fn run_again_and_again<'a>(
    runner: &mut Runner<'a>,
    session: &RefCell<Session<'a, '_>>,
    terms: Terms,
) -> Result<(), Error> {
    loop {
        let (run, keyboard) = runner.run(terms, || Keyboard::new(session), |_| {})?;
        if !keyboard.conclude(runner, &run)? {
            return Ok(());
        }
    }
}
