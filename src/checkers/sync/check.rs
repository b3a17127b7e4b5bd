//! The loop over the runs.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::explore::all::Search;
use super::explore::replay::Replay;
use super::explore::scheduler::Scheduler;
use super::explore::seeded::Seeded;
use super::false_alarms::{is_false_alarm, is_suspect};
use super::input::Input;
use super::model::evidence::Case;
use super::model::footprint::{Incompleteness, Shortcut};
use super::model::record::{Caveat, Ending};
use super::model::schedule::Schedule;
use super::report::marks::{Marks, Sheet};
use super::report::misfit;
use super::runner::{Runner, Terms};
use super::settings::{DEFAULT_RUNS, Format, Settings};
use super::tracer::plan::TraceLevel;
use super::verdict::Verdict;
use crate::checkers::os::tracing::tracer;
use crate::support::error::Error;
use crate::support::os::output::Output;
use crate::support::os::signals;
use crate::support::progress::Progress;

/// The first run may take this share of the time, to find out whether the program ends.
const FIRST_RUN_SHARE: f64 = 0.4;
/// If it does not, the other runs are cut after these numbers of steps, by turns.
const SHORT_RUNS: [u64; 7] = [500, 2000, 500, 1000, 500, 8000, 1000];
const SHORT_SEARCH: u64 = 1000;
/// If it does, they may be this much longer than the longest that ended.
const SLACK: u64 = 4;
const LEAST_STEPS: u64 = 20_000;
/// The run that is only measured, to spread the injections over.
const TRIAL_SEED: u64 = 0;
const TRIAL_STEPS: u64 = 4000;
/// After so many suspect runs that went wrong for another reason, the clocks are cleared.
const MOST_TRUE_ALARMS: u32 = 8;

struct Check<'a> {
    settings: &'a Settings,
    runner: Runner<'a>,
    verdict: Verdict<'a>,
    true_alarms: u32,
    /// How long a hang must last. `None` if no time is enough.
    timeout: Option<Duration>,
}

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
    let timeout = Some(settings.timeout).filter(|it| !it.is_zero());
    let verdict = Verdict::new(settings);
    let mut check = Check { settings, runner, verdict, true_alarms: 0, timeout };
    match &settings.order {
        Some(order) => check.follow(order)?,
        None if settings.all => check.search()?,
        None => check.try_seeds()?,
    }
    conclude(check.runner, check.verdict)
}

impl Check<'_> {
    fn follow(&mut self, order: &Schedule) -> Result<(), Error> {
        let (case, replay) =
            self.run(self.terms(self.settings.seed), || Replay::new(order.choices()))?;
        let is_cut = matches!(case.record.ending, Ending::StoppedEarly);
        match replay.misfit().filter(|it| it.enabled.is_some() || !is_cut) {
            Some(misfit) if !case.record.is_alone() => Err(Error::Failed(misfit::explain(&misfit))),
            _ => self.take(case, true),
        }
    }

    fn try_seeds(&mut self) -> Result<(), Error> {
        let (settings, trial) = (self.settings, || Seeded::new(TRIAL_SEED, None, TRIAL_STEPS));
        let spread = match settings.injection {
            Some(_) => self
                .run(Terms { timeout: Some(Duration::ZERO), ..self.terms(TRIAL_SEED) }, trial)?
                .1
                .steps(),
            None => 0,
        };
        let (injection, mut longest) = (settings.injection.map(|it| (it, spread)), None);
        let left = settings.runs - self.verdict.runs();
        for index in 0..if settings.all { left.min(DEFAULT_RUNS) } else { left } {
            // A fault that is found within a limit is found again without one, as by `--runs 1`.
            let most_steps = match longest {
                _ if index == 0 => u64::MAX,
                Some(longest) => LEAST_STEPS.max(SLACK * longest),
                None => SHORT_RUNS[index as usize % SHORT_RUNS.len()] + spread,
            };
            let seed = settings.seed.wrapping_add(index);
            let (case, seeded) =
                self.run(self.terms(seed), || Seeded::new(seed, injection, most_steps))?;
            let is_cut = matches!(case.record.ending, Ending::StoppedEarly);
            longest = longest.max((!is_cut).then_some(seeded.steps()));
            // With no second process, every other run would be the same.
            let is_last = self.is_over() || (index == 0 && case.record.is_alone());
            // A run that the end of the time has cut says nothing about the program.
            self.take(case, !(is_cut && is_last && index > 0))?;
            if is_last || self.is_over() {
                break;
            }
        }
        Ok(())
    }

    fn search(&mut self) -> Result<(), Error> {
        let (settings, mut longest) = (self.settings, None);
        let (mut search, mut wrong) = (Search::new(settings.injection), BTreeSet::new());
        let with_output = settings.same_output || settings.judge.is_some();
        while !search.is_exhausted() && self.verdict.runs() < settings.runs && !self.is_over() {
            let is_first = self.verdict.runs() == 0;
            let most_steps = if is_first {
                u64::MAX
            } else {
                longest.map_or(SHORT_SEARCH, |it| LEAST_STEPS.max(SLACK * it))
            };
            let [reaps_at_once, holds_back] = [Shortcut::Reaping, Shortcut::Holding]
                .map(|it| !wrong.contains(&Incompleteness::WrongShortcut(it)));
            let trace_level = TraceLevel::Exhaustive { with_output, reaps_at_once, holds_back };
            let (mut case, walk) = self
                .run(Terms { trace_level, ..self.terms(settings.seed) }, || {
                    search.walk(most_steps)
                })?;
            let (record, is_abandoned) = (&mut case.record, walk.is_abandoned());
            let is_cut = matches!(record.ending, Ending::StoppedEarly) && !is_abandoned;
            if is_cut && !is_first && self.is_over() {
                return self.take(case, false);
            } else if is_abandoned {
                record.ending = Ending::Abandoned;
            } else if !is_cut {
                longest = longest.max(Some(record.moves.len() as u64));
            }
            search.absorb(walk, record.final_footprint().as_ref());
            search.doubt(record.all_doubts());
            let shortcut =
                record.doubts.iter().find(|it| matches!(it, Incompleteness::WrongShortcut(_)));
            let begins_again = shortcut.is_some_and(|&it| wrong.insert(it));
            if begins_again {
                search = Search::new(settings.injection);
            }
            self.take(case, true)?;
            self.verdict.note_search(search.reach(), begins_again);
        }
        // What is left of the time is better spent on chance than on nothing.
        let is_lost =
            search.is_exhausted() && search.reach().doubts.contains(&Incompleteness::DoesNotRepeat);
        if is_lost && !self.is_over() { self.try_seeds() } else { Ok(()) }
    }

    fn terms(&self, seed: u64) -> Terms {
        let (&Settings { time, runs, log, .. }, is_first) =
            (self.settings, self.verdict.runs() == 0);
        let share = if is_first && runs > 1 { time.mul_f64(FIRST_RUN_SHARE) } else { time };
        let trace_level = if is_first || log { TraceLevel::Close } else { TraceLevel::Plain };
        let until = time.min(self.runner.elapsed() + share);
        Terms {
            seed,
            trace_level,
            hides_jumps: false,
            until,
            last_moment: time,
            timeout: self.timeout,
        }
    }

    fn run<S: Scheduler>(
        &mut self,
        terms: Terms,
        new_scheduler: impl FnMut() -> S,
    ) -> Result<(Case, S), Error> {
        let (settings, runs) = (self.settings, self.verdict.runs());
        let (mut case, scheduler) = self.runner.run(terms, new_scheduler, |elapsed| {
            self.verdict.show_progress(progress(settings, runs, elapsed))
        })?;
        if settings.runs > 1 && self.true_alarms < MOST_TRUE_ALARMS && is_suspect(&case) {
            if is_false_alarm(&mut self.runner, terms, &case)? {
                (case.record.ending, case.record.status) = (Ending::StoppedEarly, None);
                case.record.caveats.insert(Caveat::FalseAlarm);
            } else {
                self.true_alarms += 1;
            }
        }
        Ok((case, scheduler))
    }

    fn take(&mut self, case: Case, counts: bool) -> Result<(), Error> {
        // Each hang is proved, and now one of them has been seen to last.
        if matches!(case.record.ending, Ending::Looping(..)) {
            self.timeout = Some(Duration::ZERO);
        }
        self.verdict.take(&mut self.runner, case, counts)
    }

    fn is_over(&self) -> bool {
        self.runner.elapsed() >= self.settings.time || self.verdict.has_fault_to_watch()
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
