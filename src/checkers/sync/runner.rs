//! Makes the runs of one check: with its input, within its time, and in turn with other checks.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::detect::findings::named_memories;
use super::explore::scheduler::Scheduler;
use super::input::Input;
use super::judge;
use super::model::evidence::{Evidence, Run};
use super::model::kind::Kind;
use super::model::program::{Program, Site};
use super::model::record::{Ending, Record};
use super::run::run;
use super::settings::Settings;
use super::symbols::stacks::Symbols;
use super::tracer::plan::{Limits, Plan, TraceLevel};
use super::tracer::private_names::PrivateNames;
use crate::checkers::os::turns::{Turn, Turns};
use crate::support::error::Error;
use crate::support::os::affinity::{Affinity, Cpu};

pub struct Runner<'a> {
    settings: &'a Settings,
    input: &'a Input,
    symbols: Symbols,
    /// Later than the true one by the time spent waiting for other checks.
    start: Instant,
    /// Those of the names that another check has been seen to use.
    contested: BTreeSet<Turn>,
    private_names: Rc<PrivateNames>,
    /// Other checks are known to run beside it.
    is_one_of_many: bool,
}

/// How one run is to be made. Its times count from the start of the check.
#[derive(Clone, Copy)]
pub struct Terms {
    pub seed: u64,
    pub trace_level: TraceLevel,
    pub hides_jumps: bool,
    pub until: Duration,
    /// A hang may be watched, or a first fork awaited, until this.
    pub last_moment: Duration,
    /// How long a hang must last. `None` if no time is enough.
    pub timeout: Option<Duration>,
}

impl<'a> Runner<'a> {
    pub fn new(settings: &'a Settings, input: &'a Input) -> Self {
        let (contested, private_names) = Default::default();
        Self {
            settings,
            input,
            symbols: Symbols::new(),
            start: Instant::now(),
            contested,
            private_names,
            is_one_of_many: settings.folder.is_some(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn program(&self) -> &Program {
        self.symbols.program()
    }

    pub fn evidence<'b>(&'b self, case: &'b Run) -> Evidence<'b> {
        Evidence { record: &case.record, program: self.program(), named: &case.named }
    }

    /// A run that meets another check is made again, with a new scheduler, when its turn has come.
    /// `show_progress` gets the time that has passed.
    pub fn run<S: Scheduler>(
        &mut self,
        terms: Terms,
        mut new_scheduler: impl FnMut() -> S,
        mut show_progress: impl FnMut(Duration),
    ) -> Result<(Run, S), Error> {
        let (before, start) = (Instant::now(), self.start);
        loop {
            if let Some(names) =
                Rc::get_mut(&mut self.private_names).filter(|_| self.is_one_of_many)
            {
                names.replace_what_was_made();
                self.contested.retain(|&turn| !names.is_replaced(turn));
            }
            let (turns, mut scheduler) = (Turns::wait_for(&self.contested)?, new_scheduler());
            self.start = start + before.elapsed();
            match self.try_run(terms, &mut scheduler, turns, &mut show_progress)? {
                Ok(record) => {
                    let named = named_memories(&record, self.program());
                    return Ok((
                        Run { record: Record { seed: terms.seed, ..record }, named },
                        scheduler,
                    ));
                }
                Err(turn) => (self.is_one_of_many, _) = (true, self.contested.insert(turn)),
            }
        }
    }

    fn try_run(
        &mut self,
        Terms { seed, trace_level, hides_jumps, until, last_moment, timeout }: Terms,
        scheduler: &mut impl Scheduler,
        turns: Turns,
        mut show_progress: impl FnMut(Duration),
    ) -> Result<Result<Record, Turn>, Error> {
        let (settings, start) = (self.settings, self.start);
        let plan = Plan {
            command: &settings.command,
            stdin: self.input.for_a_run()?,
            // Or a program that seeds itself from the clock would never print the same twice.
            seed: if settings.same_output { 0 } else { seed },
            limits: Limits { time: start + until, last_moment: start + last_moment, timeout },
            trace_level,
            hides_jumps,
            turns: Rc::new(turns),
            private_names: Rc::clone(&self.private_names),
            has_terminal: settings.tty,
            firsts: &settings.firsts,
            is_crash_ignored: &|site: &Site| {
                settings.ignored.iter().any(|it| it.covers(Kind::Crash, [site].into_iter()))
            },
        };
        // Only one process runs at a time, and a switch is far cheaper than waking another CPU.
        let mut affinity = Affinity::of_this_process();
        affinity.pin(Cpu::current());
        let mut shown = None::<Instant>;
        let mut outcome = run(&plan, scheduler, &mut self.symbols, || {
            if shown.is_none_or(|it| it.elapsed() > Duration::from_millis(50)) {
                show_progress(start.elapsed());
                shown = Some(Instant::now());
            }
        })?;
        drop(affinity);
        // While the turns are still ours, since the judge may look at the run's files.
        if let (Ok(record), Some(command)) = (&mut outcome, &settings.judge)
            && matches!(record.ending, Ending::Finished)
            && !record.is_alone()
        {
            record.objection = judge::hear(command, record)?;
        }
        Ok(outcome)
    }
}
