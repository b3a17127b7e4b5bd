//! A bug, as data. It refers to the record of its run.

use std::collections::BTreeSet;
use std::process::ExitStatus;

use super::cause::Link;
use super::fix::TestedFix;
use super::ids::Actor;
use super::kind::Kind;
use super::record::{Awaited, Doubling, Leftover, Objection, Waiter};
use super::schedule::Schedule;
use super::status::ExpectedStatus;
use super::trace::Race;

const MOST_STEPS_OF_A_CAUSE: usize = 8;

pub struct Bug {
    pub symptom: Symptom,
    /// What it depends on, from the nearest fact to the root.
    pub cause: Vec<Link>,
    pub fix: Option<TestedFix>,
    /// The last steps that led there, as entries of the trace.
    pub last_steps: BTreeSet<usize>,
    pub repeat: Repeat,
}

impl Bug {
    /// The few steps that decide it.
    pub fn cause_steps(&self) -> BTreeSet<usize> {
        let (mut cause, own) = (BTreeSet::new(), self.symptom.steps());
        for step in own.into_iter().chain(self.cause.iter().flat_map(Link::steps)) {
            cause.extend((cause.len() < MOST_STEPS_OF_A_CAUSE).then_some(step));
        }
        cause
    }
}

/// How a bug is brought about again.
pub struct Repeat {
    pub schedule: Schedule,
    pub repetition: Repetition,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repetition {
    Untried,
    Holds,
    Fails,
}

#[derive(Clone)]
pub enum Symptom {
    /// All are one mistake, and the first is the most telling.
    Races(Vec<Race>),
    /// With an orphan, the first process has ended. Those that only wait for a child come last.
    Blocked {
        is_orphan: bool,
        waits: Vec<Wait>,
    },
    Hang {
        loopers: Vec<Actor>,
        waits: Vec<Wait>,
    },
    Crash {
        actor: Actor,
        signal: i32,
    },
    /// There is at least one.
    Leak(Vec<Leftover>),
    DoubledOutput(Doubling),
    Output {
        other_seed: u64,
        other_schedule: Schedule,
        difference: Difference,
    },
    WrongResult(Objection),
    /// `end` is that of the first process, in the trace.
    Failure {
        end: usize,
        expected: ExpectedStatus,
    },
    /// The first link is what it is about.
    Warning(Kind, Vec<Link>),
    Endless,
}

impl Symptom {
    pub const fn kind(&self) -> Kind {
        match self {
            Self::Races(_) => Kind::Race,
            Self::Blocked { is_orphan: true, .. } => Kind::Orphan,
            Self::Blocked { .. } => Kind::Deadlock,
            Self::Hang { .. } => Kind::Hang,
            Self::Crash { .. } => Kind::Crash,
            Self::Leak(_) => Kind::Leak,
            Self::DoubledOutput(_) => Kind::DoubledOutput,
            Self::Output { .. } => Kind::Output,
            Self::WrongResult(_) => Kind::WrongResult,
            Self::Failure { .. } => Kind::Failure,
            Self::Warning(kind, _) => *kind,
            Self::Endless => Kind::Endless,
        }
    }

    /// Those that are not known by [`Self::steps`]. Whoever waits for a child is only a bystander.
    pub fn culprits(&self) -> Vec<Actor> {
        match self {
            Self::Blocked { waits, .. } => {
                waits.iter().filter(|it| !it.is_for_child()).map(|it| it.waiter.actor).collect()
            }
            Self::Hang { loopers, .. } => loopers.clone(),
            Self::Crash { actor, .. } | Self::DoubledOutput(Doubling { fork: actor, .. }) => {
                vec![*actor]
            }
            Self::Leak(leftovers) => leftovers.iter().map(|it| it.maker).collect(),
            _ => Vec::new(),
        }
    }

    /// The entries of the trace that it consists of.
    pub fn steps(&self) -> Vec<usize> {
        match self {
            Self::Races(races) => vec![races[0].earlier, races[0].later],
            Self::Failure { end, .. } => vec![*end],
            Self::Warning(_, links) => links[0].steps(),
            _ => Vec::new(),
        }
    }

    pub fn waits(&self) -> &[Wait] {
        match self {
            Self::Blocked { waits, .. } | Self::Hang { waits, .. } => waits,
            _ => &[],
        }
    }
}

#[derive(Clone)]
pub struct Wait {
    pub waiter: Waiter,
    pub unshared: Option<Unshared>,
    /// Who has last taken what it waits for.
    pub taker: Option<Actor>,
}

impl Wait {
    pub fn is_for_child(&self) -> bool {
        matches!(self.waiter.awaited, Awaited::Child)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unshared {
    PrivateMemory,
    MadeForThreads,
    /// A semaphore of which no `sem_init` was seen. Zeroes are what `pshared` 0 gives too.
    Unset,
}

/// In each pair, the other run's comes first.
#[derive(Clone)]
pub enum Difference {
    Line {
        number: u64,
        texts: [Option<String>; 2],
    },
    /// Beyond what is kept of stdout.
    LateLine,
    Status([Option<ExitStatus>; 2]),
}
