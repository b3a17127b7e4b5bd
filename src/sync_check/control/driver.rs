//! The main loop of a run: who goes next, when time passes, and when the run is over.

use std::time::{Duration, Instant};

use super::injection::inject;
use super::record::{Ending, Waiter};
use super::settle::settle;
use super::step::step;
use super::task::{Next, State, Task};
use super::world::{Stirred, Surprise, World};
use super::{time, waits};
use crate::error::Error;
use crate::os::{clock, signals};
use crate::sync_check::order::schedule::{Candidate, Mood, Schedule, TaskId};
use crate::sync_check::order::trace::Manner;
use crate::sync_check::settings::Injection;

const MOST_PROCESSES: usize = 256;
const MOST_THREADS: usize = 1024;
/// These two bound the memory that a run takes. Beyond them it is cut.
const MOST_BIRTHS: usize = 2000;
const MOST_ENTRIES: usize = 600_000;
/// So many steps for each task must all be in loops before the loops are believed.
const STEPS_IN_LOOPS: u64 = 50;
const PLAIN_ACCESSES_IN_A_ROW: u32 = 32;
/// How long the world outside the run gets to end a wait that may be for it.
const OUTSIDE_PATIENCE: Duration = Duration::from_millis(300);
const NAP: Duration = Duration::from_millis(1);

pub struct Limits {
    pub steps: u64,
    pub time: Instant,
    /// A hang may be watched, or a first fork awaited, beyond `time` and until this.
    pub last_moment: Instant,
    /// How long a hang must last. `None` if no time is enough.
    pub timeout: Option<Duration>,
}

pub struct Driver<'a> {
    pub limits: &'a Limits,
    pub schedule: Schedule,
    /// With the step at which it is due.
    pub injection: Option<(Injection, u64)>,
    /// From the birth of the second process on.
    pub steps: u64,
    /// The steps in a row that were only taken in endless loops.
    pub futile_steps: u64,
    /// When nothing was last seen to be able to change.
    pub stuck_since: Option<Instant>,
}

impl Driver<'_> {
    /// `tick` is called every so often.
    pub fn drive(
        &mut self,
        world: &mut World<'_>,
        tick: &mut dyn FnMut(),
    ) -> Result<Ending, Error> {
        loop {
            tick();
            time::catch_up(world);
            settle(world);
            if let Some(ending) = self.ending(world)? {
                return Ok(ending);
            }
            if let Some((injection, _)) = self.injection.filter(|&(_, due)| self.steps > due)
                && inject(world, injection, &mut self.schedule)
            {
                self.injection = None;
                continue;
            }
            if let Some(ending) = self.watch_for_standstill(world) {
                return Ok(ending);
            }
            match self.schedule.choose(&candidates(world)) {
                Some(id) => self.take_step(world, id),
                None => time::next_event(world, |_| true)
                    .into_iter()
                    .for_each(|next| world.clock.reach(next)),
            }
        }
    }

    fn take_step(&mut self, world: &mut World<'_>, id: TaskId) {
        if let Some(end_of_sleep) = world.tasks[&id].deadline() {
            world.clock.reach(end_of_sleep);
            time::catch_up(world);
        }
        self.steps += u64::from(world.processes.len() > 1);
        self.futile_steps += 1;
        let state = world.tasks.get(&id).map(|task| task.state);
        let only_runs_on = matches!(state, Some(State::Ready(Next::Run(_))));
        step(world, id);
        // Or a newborn would nearly always lose the first lock to its parent.
        if only_runs_on && self.schedule.below(2) == 0 {
            settle(world);
            step(world, id);
        }
        let most = if self.schedule.is_coarse { PLAIN_ACCESSES_IN_A_ROW } else { 0 };
        for _ in 0..most {
            settle(world);
            if !is_before_plain_access(world, id) || world.surprise.is_some() {
                break;
            }
            self.steps += u64::from(world.processes.len() > 1);
            step(world, id);
        }
    }

    fn ending(&self, world: &World<'_>) -> Result<Option<Ending>, Error> {
        signals::check_quit()?;
        let refuse = |message: &str| Err(Error::Failed(message.to_owned()));
        if world.tasks.len() > MOST_PROCESSES && world.living_processes().count() > MOST_PROCESSES {
            return refuse(
                "the program has more than 256 processes at once; give it a smaller size, or look for a fork in a loop that the children run too",
            );
        }
        if world.tasks.len() > MOST_THREADS {
            return refuse(
                "the program has more than 1024 threads at once; give it a smaller size",
            );
        }
        let is_too_long = match self.stuck_since {
            Some(_) => Instant::now() > self.limits.last_moment,
            None if self.steps == 0 => Instant::now() > self.limits.last_moment,
            None => self.steps >= self.limits.steps || Instant::now() > self.limits.time,
        };
        Ok(match world.surprise {
            Some(Surprise::Not64Bit) => {
                return refuse("the program is a 32-bit one; build it without -m32");
            }
            Some(Surprise::Crash(actor, signal)) => Some(Ending::Crashed(actor, signal)),
            None if world.tasks.is_empty() => Some(Ending::Finished),
            None => (is_too_long
                || world.trace.len() > MOST_ENTRIES
                || world.processes.len() > MOST_BIRTHS)
                .then_some(Ending::Cut),
        })
    }

    /// When nobody can get anywhere, lets time pass; and if that cannot help, ends the run.
    fn watch_for_standstill(&mut self, world: &mut World<'_>) -> Option<Ending> {
        let progress = world.progress;
        let cycles = |task: &Task| task.looping.is_cycling(progress);
        let is_ready = |task: &Task| matches!(task.state, State::Ready(_));
        let moves = |task: &Task| is_ready(task) || task.deadline().is_some();
        if world.tasks.values().any(|task| is_ready(task) && !cycles(task)) {
            (self.futile_steps, self.stuck_since) = (0, None);
            return None;
        }
        let movers = world.tasks.values().filter(|task| moves(task)).count() as u64;
        if movers > 0 && self.futile_steps < STEPS_IN_LOOPS * movers {
            return None;
        }
        if let Some(next) = time::next_event(world, |task| !cycles(task)) {
            world.clock.reach(next);
            (self.futile_steps, self.stuck_since) = (0, None);
            return None;
        }
        if world.tasks.values().any(|task| moves(task) && !task.looping.waits_in_vain(progress)) {
            return None;
        }
        let is_first_look = self.stuck_since.is_none();
        let stuck_for = self.stuck_since.get_or_insert_with(Instant::now).elapsed();
        world.stir(Stirred::Signals);
        if is_first_look {
            return None;
        }
        let loopers =
            world.tasks.values().filter(|task| moves(task) || task.state == State::Spinning);
        let loopers = Vec::from_iter(loopers.map(Task::actor));
        if !world.tasks.keys().all(|&id| waits::depends_on_the_run(world, id)) {
            clock::nap(NAP);
            return (stuck_for > OUTSIDE_PATIENCE).then_some(Ending::Cut);
        }
        let waiters = || waits::waiters(world);
        match self.limits.timeout {
            _ if loopers.is_empty() => Some(Ending::Blocked(waiters())),
            _ if world.counts_cpu_time => Some(Ending::Cut),
            Some(timeout) if stuck_for >= timeout => {
                let is_blocked = |waiter: &Waiter| !loopers.contains(&waiter.actor);
                let blocked = waiters().into_iter().filter(is_blocked).collect();
                Some(Ending::Looping(loopers, blocked))
            }
            Some(_) => {
                clock::nap(NAP);
                None
            }
            None => Some(Ending::Cut),
        }
    }
}

fn is_before_plain_access(world: &World<'_>, id: TaskId) -> bool {
    world.tasks.get(&id).is_some_and(|task| {
        matches!(task.state, State::Ready(Next::Access(_)))
            && !task.looping.is_polling(world.progress)
            && world.site(id).manner == Manner::Plain
    })
}

fn candidates(world: &World<'_>) -> Vec<Candidate> {
    let is_busy = |task: &Task| {
        matches!(task.state, State::Ready(_)) && !task.looping.is_polling(world.progress)
    };
    let latest = time::latest_early_wake(world, world.tasks.values().any(is_busy));
    let candidate = |(&id, task): (&TaskId, &Task)| {
        let mood = match task.state {
            _ if is_busy(task) => Mood::Busy,
            State::Ready(_) => Mood::Polling,
            State::Asleep if task.deadline()? > latest => return None,
            State::Asleep if task.looping.is_polling(world.progress) => Mood::Polling,
            State::Asleep => Mood::Sleeping,
            _ => return None,
        };
        Some(Candidate { task: id, mood })
    };
    world.tasks.iter().filter_map(candidate).collect()
}
