//! The loop over the runs.

use std::path::Path;
use std::time::{Duration, Instant};

use super::code::stacks::Stacks;
use super::control::driver::Limits;
use super::control::record::{Ending, Record};
use super::control::run::{Plan, run};
use super::input::Input;
use super::report::coverage::{Coverage, lone_process};
use super::report::findings::Findings;
use super::report::printer::Printer;
use super::settings::Settings;
use crate::error::Error;
use crate::os::signals;
use crate::os::tracing::tracer;
use crate::progress::Progress;
use crate::text::{escaped, printable};

/// The first run may take this share of the time, to find out whether the program ends.
const FIRST_RUN_SHARE: f64 = 0.4;
/// If it does not, the other runs are cut after these numbers of steps, by turns.
const SHORT_RUNS: [u64; 7] = [500, 2000, 500, 1000, 500, 8000, 1000];
/// If it does, they may be this much longer than the longest that ended.
const SLACK: u64 = 4;
const LEAST_STEPS: u64 = 20_000;
/// The run that is only measured, to spread the injections over.
const TRIAL_SEED: u64 = 0;
const TRIAL_STEPS: u64 = 4000;

struct Check<'a> {
    settings: &'a Settings,
    input: Input,
    stacks: Stacks,
    printer: Printer<'a>,
    coverage: Coverage,
    start: Instant,
}

/// `Error::Fault` if something was found.
pub fn check(settings: &Settings) -> Result<(), Error> {
    let input = Input::open(settings.input.as_deref())?;
    let _alarm = tracer::prepare()?;
    signals::defer_quit();
    let (stacks, printer, coverage) = (Stacks::new(), Printer::new(settings), Coverage::default());
    Check { settings, input, stacks, printer, coverage, start: Instant::now() }.all_runs()
}

impl Check<'_> {
    fn all_runs(mut self) -> Result<(), Error> {
        let settings = self.settings;
        let mut findings = Findings::new(settings);
        let spread = match settings.injection {
            Some(_) => {
                Some(self.one_run(TRIAL_SEED, TRIAL_STEPS, None, Some(Duration::ZERO))?.steps)
            }
            None => None,
        };
        let mut longest: Option<u64> = None;
        for index in 0..settings.runs {
            // A fault that is found within a limit is found again without one, as by `--runs 1`.
            let steps = match longest {
                _ if index == 0 => u64::MAX,
                Some(longest) => LEAST_STEPS.max(SLACK * longest),
                None => SHORT_RUNS[index as usize % SHORT_RUNS.len()] + spread.unwrap_or(0),
            };
            // Each hang is proved, and one of them has been seen to last.
            let timeout = if findings.has_seen_hang {
                Some(Duration::ZERO)
            } else {
                Some(settings.timeout).filter(|it| !it.is_zero())
            };
            let record = self.one_run(settings.seed.wrapping_add(index), steps, spread, timeout)?;
            if index == 0 && record.processes < 2 {
                return Err(Error::Failed(lone_process(
                    &record,
                    &printable(Path::new(&settings.command[0])),
                )));
            }
            let is_cut = matches!(record.ending, Ending::Cut);
            if !is_cut {
                longest = longest.max(Some(record.steps));
            }
            let is_last = self.start.elapsed() >= settings.time;
            // A run that the end of the time has cut says nothing about the program.
            self.report(&mut findings, record, !(is_cut && is_last && index > 0))?;
            if is_last {
                break;
            }
        }
        let mut notes = self.coverage.caveats();
        notes.extend(findings.ignores().map(|(ignore, is_used)| {
            let effect = if is_used { "left faults out" } else { "matched nothing" };
            format!("--ignore {} {effect}", escaped(&ignore.to_string()))
        }));
        self.printer.result(&self.coverage, &notes)?;
        if self.coverage.faults == 0 { Ok(()) } else { Err(Error::Fault) }
    }

    /// With `spread`, the injection comes within so many steps.
    fn one_run(
        &mut self,
        seed: u64,
        steps: u64,
        spread: Option<u64>,
        timeout: Option<Duration>,
    ) -> Result<Record, Error> {
        let (settings, start, time) = (self.settings, self.start, self.settings.time);
        let is_long = self.coverage.runs == 0 && settings.runs > 1;
        let share = if is_long { time.mul_f64(FIRST_RUN_SHARE) } else { time };
        let until = (Instant::now() + share).min(start + time);
        let plan = Plan {
            command: &settings.command,
            stdin: self.input.for_a_run()?,
            seed,
            // Or a program that seeds itself from the clock would never print the same twice.
            world_seed: if settings.same_output { 0 } else { seed },
            injection: settings.injection.zip(spread),
            limits: Limits { steps, time: until, last_moment: start + time, timeout },
        };
        let (runs, mut shown) = (self.coverage.runs, Instant::now());
        self.printer.show_progress(progress(settings, runs, start.elapsed()));
        run(&plan, &mut self.stacks, &mut || {
            if shown.elapsed() > Duration::from_millis(50) {
                self.printer.show_progress(progress(settings, runs, start.elapsed()));
                shown = Instant::now();
            }
        })
    }

    fn report(
        &mut self,
        findings: &mut Findings<'_>,
        record: Record,
        counts: bool,
    ) -> Result<(), Error> {
        if self.coverage.runs == 0 {
            self.printer.start()?;
        }
        let faults = findings.news(&record, &self.stacks);
        if counts || !faults.is_empty() {
            self.coverage.add(&record, &self.stacks);
        }
        let evidence = findings.evidence(&record, &self.stacks);
        if self.settings.log {
            self.printer.log(evidence)?;
        }
        self.coverage.faults += faults.len() as u64;
        faults.iter().try_for_each(|fault| self.printer.fault(evidence, fault))?;
        findings.remember_outcome(record);
        Ok(())
    }
}

/// By whichever limit is nearer.
fn progress(settings: &Settings, runs: u64, elapsed: Duration) -> Progress {
    if runs as f64 / settings.runs as f64 >= elapsed.div_duration_f64(settings.time) {
        return Progress { done: runs, total: settings.runs, unit: "runs" };
    }
    Progress {
        done: elapsed.as_secs(),
        total: settings.time.as_secs_f64().ceil() as u64,
        unit: "seconds",
    }
}
