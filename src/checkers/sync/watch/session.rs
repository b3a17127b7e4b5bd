//! Holds a run while the user decides, and brings a new run back to where the last one was.

use std::time::Duration;

use super::console::Console;
use super::course::Course;
use super::likeness::{Likeness, StepLog};
use super::outcome::Conclusion;
use super::scene::Scene;
use super::target::Target;
use super::view::{Guidance, Notice, View, headline};
use crate::checkers::sync::detect::findings::named_memories;
use crate::checkers::sync::model::evidence::{Evidence, Run};
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::kind::Kind;
use crate::checkers::sync::model::schedule::Schedule;
use crate::checkers::sync::model::snapshot::AtRest;
use crate::checkers::sync::model::step::{Action, Choice, Enabled, Outlook};
use crate::checkers::sync::report::repeat::{self, Runs};
use crate::checkers::sync::report::text;
use crate::checkers::sync::runner::Runner;
use crate::checkers::sync::settings::Settings;
use crate::support::error::Error;
use crate::support::terminal::keys::Key;
use crate::support::terminal::stepping::Status;
use crate::support::terminal::tempo::Tempo;
use crate::support::text::{counted, escaped, shell_line};

/// For three steps. A program's steps take longer to read than a lesson's.
const DELAY: Duration = Duration::from_millis(1200);
/// Of the choices that are shown.
const MOST_AHEAD: usize = 10_000;

pub struct Session<'a, 'target> {
    settings: &'a Settings,
    /// `None` also once the program has failed to repeat.
    target: Option<&'target Target>,
    seed: u64,
    course: Course,
    console: Console,
    tempo: Tempo,
    /// Of the run as it was last shown.
    shown: StepLog,
    schedule_shown: Schedule,
    /// The scene is of the run as it is now.
    is_fresh: bool,
    /// This run has not yet been shown.
    is_new_run: bool,
    has_diverged: bool,
    has_raced: bool,
    /// How many choices had been made when the run last went on from a halt.
    latest_halt: usize,
    /// It went on because the user selected a task, and not by the schedule or the seed.
    is_users_turn: bool,
    /// It is on its way to a landmark.
    is_skipping: bool,
    /// The latest that was reached.
    bug: Option<String>,
}

/// Why a run is given up.
pub enum Leave {
    Back,
    Quit,
    Failed(Error),
}

impl From<Error> for Leave {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a, 'target> Session<'a, 'target> {
    /// The check has made `runs` runs.
    pub fn open(
        settings: &'a Settings,
        target: Option<&'target Target>,
        runs: u64,
    ) -> Result<Self, Error> {
        let (seed, of_the_seed) = (target.map_or(settings.seed, |it| it.seed), Schedule::default());
        let given = settings.order.as_ref().or((settings.runs == 1).then_some(&of_the_seed));
        let title = format!("{}, seed {seed}", escaped(&shell_line(&settings.command)));
        let found = match target {
            Some(target) => format!("Found: {}", headline(&target.report)),
            None => format!("No bug was found in {}.", counted(runs, "run")),
        };
        Ok(Self {
            settings,
            target,
            seed,
            course: Course::new(seed, target.map(|it| &it.schedule).or(given)),
            console: Console::open(View::new(title, found))?,
            tempo: Tempo::for_lesson(Some(DELAY)),
            shown: StepLog::default(),
            schedule_shown: Schedule::default(),
            is_fresh: false,
            is_new_run: true,
            has_diverged: false,
            has_raced: false,
            latest_halt: 0,
            is_users_turn: true,
            is_skipping: false,
            bug: None,
        })
    }

    /// Gives the terminal back. Returns what is to be printed, and whether a bug was reached.
    pub fn close(self) -> (String, bool) {
        let runs = Runs::One(self.seed, Some(&self.schedule_shown));
        let command = repeat::command(self.settings, runs, false);
        let recap = format!(
            "{}This repeats your {}, and with --watch lays them out again:\n{command}\n",
            self.bug.as_deref().unwrap_or_default(),
            counted(self.schedule_shown.choices().count() as u64, "step")
        );
        (recap, self.bug.is_some())
    }

    pub fn begin_run(&mut self) {
        self.course.begin_run();
        (self.is_new_run, self.has_raced) = (true, false);
    }

    pub fn decide(
        &mut self,
        run: &mut dyn AtRest,
        enabled: &Enabled,
    ) -> Result<Option<Choice>, Leave> {
        let (Some(proposal), fit) = self.course.propose(enabled) else { return Ok(None) };
        self.is_fresh = false;
        if fit.is_err() {
            self.has_diverged = true;
            self.course.forget_other_runs();
        }
        if !enabled.is_concurrent {
            return self.hurry().map(|()| Some(proposal));
        }
        let choice = match self.course.redo().or_else(|| self.foregone(run, enabled, proposal)) {
            Some(choice) => self.hurry().map(|()| choice)?,
            None => self.halt(run, enabled, proposal)?,
        };
        self.course.take(choice, proposal);
        Ok(Some(choice))
    }

    /// A choice with which the user is not troubled.
    fn foregone(&self, run: &dyn AtRest, enabled: &Enabled, proposal: Choice) -> Option<Choice> {
        // A hang is watched in real time, of which a pause must be no part.
        let is_hopeless = enabled.livelock.is_some_and(|it| it.outlook == Outlook::Hopeless);
        if is_hopeless || task_of(proposal).is_none() {
            return Some(proposal);
        }
        let latest = *self.course.taken().last().filter(|_| !self.is_new_run)?;
        let step = enabled.step(task_of(latest)?).filter(|_| enabled.waiters.is_empty())?;
        let goes_on = match step.action {
            // A long computation, until a key asks for something else.
            Action::RunOn => self.console.keys.iter().all(|it| matches!(it, Key::Step | Key::Card)),
            // The loader, after an `exec`.
            Action::Syscall(name) => {
                !run.site(step.task).is_own && !name.starts_with("exit") && name != "write"
            }
            _ => false,
        };
        let is_users = self.is_users_turn && !self.course.is_on_schedule();
        (goes_on && latest == Choice::Step(step.task) && (latest == proposal || is_users))
            .then_some(latest)
    }

    /// Keeps the keys and the screen alive while steps are taken without the user.
    fn hurry(&mut self) -> Result<(), Leave> {
        if self.console.is_neglected() {
            let doing = if self.is_new_run { "running it up to there" } else { "running" };
            self.console.view_mut().status = Status::Playing(doing);
            self.console.attend()?;
            if self.console.keys.contains(&Key::Quit) {
                return Err(Leave::Quit);
            }
        }
        Ok(())
    }

    /// The user has a say.
    fn halt(
        &mut self,
        run: &mut dyn AtRest,
        enabled: &Enabled,
        proposal: Choice,
    ) -> Result<Choice, Leave> {
        self.course.halt();
        self.tempo.count_step(false);
        self.is_skipping &= !self.is_at_landmark(proposal);
        let selected = self.console.view().selected;
        if self.course.is_on_schedule()
            || !self.is_users_turn
            || choice_of(selected, enabled).is_none()
        {
            self.console.view_mut().selected = task_of(proposal).unwrap_or(selected);
        }
        // On the way to a landmark, a picture of each step would only slow it down.
        if self.is_skipping && self.console.is_neglected() {
            self.show(run, enabled)?;
            self.console.attend()?;
            self.is_skipping &= self.console.keys.iter().all(|&it| it == Key::Card);
        }
        while !self.is_skipping {
            self.show(run, enabled)?;
            let wait = self.tempo.time_to_wait();
            match self.console.key(wait.unwrap_or_default())? {
                Some(key) => {
                    if let Some(choice) = self.obey(key, enabled)? {
                        return Ok(self.set_off(choice, true));
                    }
                }
                None if wait.is_none() => break,
                None => {}
            }
        }
        Ok(self.set_off(proposal, false))
    }

    fn set_off(&mut self, choice: Choice, is_users_turn: bool) -> Choice {
        (self.latest_halt, self.is_users_turn) = (self.course.taken().len(), is_users_turn);
        choice
    }

    /// Where `n` stops: after a step of the cause, or with none ahead, before a context switch.
    fn is_at_landmark(&self, proposal: Choice) -> bool {
        let (taken, target) =
            (self.course.taken(), self.target.filter(|_| self.course.is_on_schedule()));
        match target.and_then(|it| it.cause.range(self.latest_halt + 1..).next()) {
            Some(&next) => next <= taken.len(),
            None => taken.last() != Some(&proposal),
        }
    }

    fn obey(&mut self, key: Key, enabled: &Enabled) -> Result<Option<Choice>, Leave> {
        self.console.view_mut().notice = None;
        match key {
            Key::Step => {
                self.tempo.pause();
                let choice = choice_of(self.console.view().selected, enabled);
                let refusal =
                    if enabled.waiters.is_empty() { Notice::Refused } else { Notice::Wake };
                self.console.view_mut().notice = choice.is_none().then_some(refusal);
                return Ok(choice);
            }
            Key::Back => self.step_back()?,
            Key::Restart => self.restart()?,
            Key::Pause => self.tempo.toggle_pause(),
            Key::Card => {
                self.tempo.pause();
                self.is_skipping = true;
            }
            Key::Faster => self.tempo.faster(),
            Key::Slower => self.tempo.slower(),
            Key::Move(_) | Key::Digit(_) => self.console.select(key),
            Key::Quit => return Err(Leave::Quit),
            Key::Kill | Key::Stop | Key::Continue | Key::Other => {}
        }
        Ok(None)
    }

    fn restart(&mut self) -> Result<(), Leave> {
        self.course.keep_only_the_first_halt();
        self.step_back()
    }

    fn step_back(&mut self) -> Result<(), Leave> {
        self.tempo.pause();
        let Some(mut undone) = self.course.back() else {
            self.console.view_mut().notice = Some(Notice::AtTheStart);
            return Ok(());
        };
        // One run does for all the keys that have piled up.
        while self.console.keys.front() == Some(&Key::Back) {
            self.console.keys.pop_front();
            undone = self.course.back().unwrap_or(undone);
        }
        self.is_users_turn = true;
        let view = self.console.view_mut();
        (view.selected, view.outcome) = (task_of(undone).unwrap_or(view.selected), None);
        Err(Leave::Back)
    }

    /// Brings the view up to date. A race that has just happened holds the run here.
    fn show(&mut self, run: &mut dyn AtRest, enabled: &Enabled) -> Result<(), Leave> {
        if !self.is_fresh
            && let Some(race) = self.refresh(run, enabled)
        {
            self.present(race)?;
        }
        let status = match (self.tempo.is_paused() && !self.is_skipping, self.course.ahead()) {
            (true, _) => Status::Paused,
            (false, []) => Status::Playing("the seed chooses"),
            (false, _) => Status::Playing("the schedule chooses"),
        };
        if self.console.view().status != status {
            self.console.view_mut().status = status;
        }
        Ok(())
    }

    /// Gives the race, if the run's first is new.
    fn refresh(&mut self, run: &mut dyn AtRest, enabled: &Enabled) -> Option<Conclusion> {
        let mut snapshot = run.snapshot();
        snapshot.record.seed = self.seed;
        let (record, program) = (&snapshot.record, run.program());
        let evidence = Evidence { record, program, named: &named_memories(record, program) };
        self.compare(evidence);
        // Only the rest of a run shows that a word is no atomic one, unless the check has seen it.
        let may_race = self.target.is_some_and(|it| it.kind == Kind::Race) && !self.has_raced;
        let target = self.target.filter(|_| self.course.is_on_schedule());
        let race =
            may_race.then(|| Conclusion::of_a_race(self.settings, evidence, target)).flatten();
        self.has_raced |= race.is_some();
        self.schedule_shown = record.schedule();
        let guidance = match (self.course.is_on_schedule(), self.target) {
            (true, Some(_)) if self.has_raced => Guidance::Past,
            (true, Some(target)) => Guidance::ToBug(target.kind),
            (true, None) => Guidance::Given,
            (false, Some(_)) => Guidance::Left,
            (false, None) => Guidance::None,
        };
        let view = self.console.view_mut();
        view.ahead = self.course.ahead().iter().copied().take(MOST_AHEAD).collect();
        (view.scene, view.guidance) =
            (Scene::new(snapshot, enabled, program, self.target), guidance);
        let was_new_run = std::mem::take(&mut self.is_new_run);
        self.is_fresh = true;
        race.filter(|_| !was_new_run)
    }

    /// Compares the run with the one before it, and with the one that is laid out.
    fn compare(&mut self, evidence: Evidence<'_>) {
        let step_log = StepLog::of(evidence);
        let to_last = if self.is_new_run { self.shown.likeness(&step_log) } else { Likeness::Same };
        let target = self.target.filter(|_| self.course.is_on_schedule());
        let to_target = target.map_or(Likeness::Same, |it| it.step_log.likeness(&step_log));
        let view = self.console.view_mut();
        if std::mem::take(&mut self.has_diverged) || to_last.max(to_target) == Likeness::OtherSteps
        {
            view.other_run = Some(repeat::likely_reason(evidence));
            self.target = None;
            self.course.forget_other_runs();
            self.tempo.pause();
            self.is_skipping = false;
        } else if to_last == Likeness::OtherValues {
            view.notice = Some(Notice::OtherValues);
        }
        self.shown = step_log;
    }

    pub fn see_the_end(&mut self, run: &mut dyn AtRest) {
        self.has_diverged |= self.course.is_redoing();
        self.refresh(run, &Enabled::default());
    }

    pub fn show_the_end(&mut self, runner: &mut Runner<'a>, run: &Run) -> Result<(), Leave> {
        let target = (self.target, self.course.is_on_schedule());
        let outcome = Conclusion::of_the_end(self.settings, runner, run, target)?;
        self.present(outcome)
    }

    /// It stays until the user leaves it. Enter does not, since it may still be held down.
    fn present(&mut self, outcome: Conclusion) -> Result<(), Leave> {
        let is_final = outcome.is_final;
        if outcome.status == Status::Bug {
            self.bug = Some(outcome.reports.iter().map(text::report).collect());
        }
        self.tempo.pause();
        self.is_skipping = false;
        self.console.view_mut().show(outcome);
        loop {
            match self.console.key(Duration::MAX)? {
                Some(Key::Quit) => return Err(Leave::Quit),
                Some(Key::Back) => self.step_back()?,
                Some(Key::Restart) => self.restart()?,
                Some(Key::Continue) if !is_final => break,
                Some(Key::Move(by)) => self.console.view_mut().scroll(by),
                Some(digit @ Key::Digit(_)) => self.console.select(digit),
                _ => {}
            }
        }
        self.console.view_mut().outcome = None;
        Ok(())
    }
}

fn task_of(choice: Choice) -> Option<TaskId> {
    if let Choice::Step(task) | Choice::Wake(task) = choice { Some(task) } else { None }
}

/// What Enter does to a task, if anything.
fn choice_of(task: TaskId, enabled: &Enabled) -> Option<Choice> {
    [Choice::Wake(task), Choice::Step(task)].into_iter().find(|&it| enabled.allows(it))
}
