//! Makes the runs of one check: with its input, within its time, and in turn with other checks.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::detect::findings::named_memories;
use super::explore::scheduler::Scheduler;
use super::input::Input;
use super::isolation::Isolation;
use super::judge;
use super::model::evidence::{Evidence, Run};
use super::model::kind::Kind;
use super::model::program::{Program, Site};
use super::model::record::{Ending, Record};
use super::model::status::ExpectedStatus;
use super::output_file;
use super::run::run;
use super::settings::Settings;
use super::symbols::stacks::Symbols;
use super::tracer::plan::{Limits, Plan, TraceLevel};
use crate::support::error::Error;
use crate::support::os::affinity::{Affinity, Cpu};

pub struct Runner<'a> {
    settings: &'a Settings,
    input: &'a Input,
    symbols: Symbols,
    /// Later than the true one by the time spent waiting for other checks.
    start: Instant,
    isolation: Rc<RefCell<Isolation>>,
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
        let isolation = Rc::new(RefCell::new(Isolation::new(settings.keep_files, settings.all)));
        Self { settings, input, symbols: Symbols::new(), start: Instant::now(), isolation }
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

    /// A run that has to be made again, as when it meets another check, gets a new scheduler.
    /// `show_progress` gets the time that has passed.
    pub fn run<S: Scheduler>(
        &mut self,
        terms: Terms,
        mut new_scheduler: impl FnMut() -> S,
        mut show_progress: impl FnMut(Duration),
    ) -> Result<(Run, S), Error> {
        let (before, start) = (Instant::now(), self.start);
        loop {
            self.isolation.borrow_mut().wait_for_turns()?;
            self.start = start + before.elapsed();
            self.isolation.borrow_mut().begin_run(self.environment_seed(terms.seed))?;
            if let Some(path) = &self.settings.output {
                output_file::hide(path, &mut self.isolation.borrow_mut())?;
            }
            let mut scheduler = new_scheduler();
            let record = self.try_run(terms, &mut scheduler, &mut show_progress)?;
            self.isolation.borrow_mut().end_run()?;
            if let Some(record) = record {
                let named = named_memories(&record, self.program());
                return Ok((
                    Run { record: Record { seed: terms.seed, ..record }, named },
                    scheduler,
                ));
            }
        }
    }

    /// The seed of the date, the pids and the random bytes.
    fn environment_seed(&self, seed: u64) -> u64 {
        // Or a program that seeds itself from the clock would never print the same twice.
        if self.settings.same_output { 0 } else { seed }
    }

    fn try_run(
        &mut self,
        Terms { seed, trace_level, hides_jumps, until, last_moment, timeout }: Terms,
        scheduler: &mut impl Scheduler,
        mut show_progress: impl FnMut(Duration),
    ) -> Result<Option<Record>, Error> {
        let (settings, start) = (self.settings, self.start);
        let plan = Plan {
            command: &settings.command,
            stdin: self.input.for_a_run()?,
            seed: self.environment_seed(seed),
            limits: Limits { time: start + until, last_moment: start + last_moment, timeout },
            trace_level,
            hides_jumps,
            isolation: &self.isolation,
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
        let outcome = run(&plan, scheduler, &mut self.symbols, || {
            if shown.is_none_or(|it| it.elapsed() > Duration::from_millis(50)) {
                show_progress(start.elapsed());
                shown = Some(Instant::now());
            }
        })?;
        let Some(mut record) = outcome else { return Ok(None) };
        let has_ended = matches!(record.ending, Ending::Finished);
        if let Some(path) = &settings.output {
            record.output_file =
                Some(output_file::read(path, has_ended, &self.isolation.borrow())?);
        }
        // A lone process has a verdict only if it is expected to refuse its arguments.
        let is_judged = !record.is_alone() || matches!(settings.status, ExpectedStatus::Code(1..));
        match settings.judge.as_ref().filter(|_| has_ended && is_judged) {
            Some(judge) => {
                judge::hear(judge, &settings.command[1..], record, &mut self.isolation.borrow_mut())
            }
            None => Ok(Some(record)),
        }
    }
}
