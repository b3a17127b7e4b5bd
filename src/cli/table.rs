//! What `referee` and `pile-game` share: the options of the table, and running one.

use std::env;
use std::io::{IsTerminal, stderr, stdin, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::run::begin_work;
use super::values::{self, one_of};
use crate::games::table::journal::Observer;
use crate::games::table::{Ending, Frontend, Game, OnFault, Options, WaitMode, supervise};
use crate::games::view::explain::Explain;
use crate::games::view::format::{Format, GameEvent};
use crate::games::view::live::{Live, Scene};
use crate::games::view::paced::{Paced, PrintOptions};
use crate::games::view::post_mortem;
use crate::games::view::printer::Printer;
use crate::games::view::stats::{Stats, StatsForm};
use crate::games::view::trace::Trace;
use crate::support::error::Error;
use crate::support::os::output::{FileId, say};
use crate::support::os::signals;
use crate::support::terminal::screen;
use crate::support::text::{printable, shell_line};

#[derive(clap::Args)]
pub struct TableArgs {
    /// Hold the processes this long after each card
    ///
    /// The default is 0, and 300ms in the live view.
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub delay: Option<Duration>,

    /// Tell each fork, wait, write and post on stderr
    #[arg(long)]
    explain: bool,

    /// Hand-offs and latencies on stderr: text or json
    #[arg(long, value_name = "FORM", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "text", hide_possible_values = true)]
    #[arg(value_parser = one_of([("text", StatsForm::Text), ("json", StatsForm::Json)]))]
    stats: Option<StatsForm>,

    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// When a player fails: reseat (default) or abort
    #[arg(long, value_name = "WHAT", default_value = "reseat")]
    #[arg(value_parser = one_of([("reseat", OnFault::Restart), ("abort", OnFault::Abort)]))]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    #[arg(long_help = "When a player dies, hangs or cheats.\n\n\
        reseat  restart the players and play on, with the same output (default)\n\
        abort   describe the table on stderr and exit with status 3")]
    on_fault: OnFault,

    /// Wait this long for a player; 0 never [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    #[arg(default_value = "5s", hide_default_value = true)]
    timeout: Duration,

    /// How processes wait: auto (default) or sleep
    #[arg(long, value_name = "HOW", default_value = "auto")]
    #[arg(value_parser = one_of([("auto", WaitMode::Auto), ("sleep", WaitMode::Sleep)]))]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    #[arg(long_help = "How processes wait for their turn.\n\n\
        auto   spin or yield briefly where that pays (default)\n\
        sleep  always block in the kernel, in sem_wait")]
    wait: WaitMode,
}

impl TableArgs {
    /// Why the live view cannot be shown, if it cannot.
    pub fn obstacle_to_live_view(&self) -> Option<&'static str> {
        let explains_there = self.explain && stderr().is_terminal();
        screen::obstacle().or(explains_there.then_some("--explain needs the terminal"))
    }

    /// Runs `play`. If that prints text in place of the live view, `obstacle` says why.
    pub fn noting<T>(
        &self,
        obstacle: Option<&str>,
        play: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(obstacle) = obstacle else { return play() };
        let note = format!("text instead of the live view, because {obstacle}");
        // A whole transcript would at once scroll the note out of a small terminal.
        let is_said_last = obstacle == screen::TOO_SMALL && self.delay.is_none();
        if !is_said_last {
            say(&note);
        }
        let played = play();
        // The report on giving up must stay the last thing on stderr.
        if is_said_last && !matches!(played, Err(Error::Fault)) {
            say(&note);
        }
        played
    }

    pub fn live_view<S: Scene + 'static>(
        &self,
        scene: S,
    ) -> Result<Box<dyn Frontend<S::Event>>, Error> {
        Ok(Box::new(Live::new(scene, self.delay)?))
    }

    /// `is_typed` if the user types the game's input at the terminal.
    pub fn printer<Event: GameEvent + 'static>(
        &self,
        format: Box<dyn Format<Event>>,
        is_typed: bool,
    ) -> Box<dyn Frontend<Event>> {
        let printer = Printer::new(format, !self.explain && !is_typed);
        let delay = self.delay.unwrap_or_default();
        Box::new(Paced::new(printer, PrintOptions { delay, unbuffered: self.explain }))
    }

    /// `replay_suffix` is what this command line lacks to give the same game again.
    pub fn play<G: Game>(
        &self,
        mut game: G,
        start: &G::Event,
        mut frontend: Box<dyn Frontend<G::Event>>,
        replay_suffix: &str,
    ) -> Result<(), Error> {
        let options = Options {
            on_fault: self.on_fault,
            timeout: Some(self.timeout).filter(|timeout| !timeout.is_zero()),
            wait: self.wait,
        };
        let mut observers = self.observers()?;
        begin_work()?;
        frontend.show(start);
        let ending = supervise(&mut game, &mut *frontend, &mut observers, &options);
        let closed = frontend.close();
        let closed =
            observers.iter_mut().map(|observer| observer.close()).fold(closed, Result::and);
        match signals::check_quit().and(ending)? {
            Ending::Finished => closed,
            Ending::GaveUp(table) => {
                post_mortem::report(&table, &(shell_line(env::args_os()) + replay_suffix));
                Err(Error::Fault)
            }
        }
    }

    /// Refuses a trace that would be written over an input.
    pub fn protect(&self, input: &Path) -> Result<(), Error> {
        self.keep_trace_from(FileId::at(input), "the input")
    }

    fn keep_trace_from(&self, file: Option<FileId>, role: &str) -> Result<(), Error> {
        match (&self.trace, file.filter(|file| !file.is_device)) {
            (Some(trace), Some(file)) if FileId::at(trace) == Some(file) => {
                Err(Error::Usage(format!(
                    "the trace would be written over {}, which is also {role}; give --trace another file",
                    printable(trace)
                )))
            }
            _ => Ok(()),
        }
    }

    fn observers(&self) -> Result<Vec<Box<dyn Observer>>, Error> {
        self.keep_trace_from(FileId::of(stdin()), "the input")?;
        self.keep_trace_from(FileId::of(stdout()), "the output")?;
        let mut observers: Vec<Box<dyn Observer>> = Vec::new();
        if let Some(path) = &self.trace {
            observers.push(Box::new(Trace::create(path)?));
        }
        if self.explain {
            observers.push(Box::new(Explain::new()));
        }
        if let Some(form) = self.stats {
            observers.push(Box::new(Stats::new(form)));
        }
        Ok(observers)
    }
}
