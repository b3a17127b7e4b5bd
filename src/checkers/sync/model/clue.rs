//! What in a run may have led to a bug. Each number is an entry of the trace.

use super::ids::{Actor, Lock, ProcessId};
use super::kind::Kind;
use super::trace::Race;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clue {
    /// Both sides of a race are in the library that has mapped the memory.
    InLibrary(Actor),
    /// A call has failed forever. `because` is the removal of its object, or its later making.
    Failed {
        failure: usize,
        because: Option<usize>,
    },
    RunsOn {
        exec: usize,
        step: usize,
    },
    /// A child has done its own part, and then forks in its parent's code.
    NoExit {
        fork: usize,
    },
    /// The mapping is longer than its file.
    Unsized {
        mapping: usize,
    },
    Unmapped {
        unmapping: usize,
    },
    /// It does not allow the write that has crashed.
    ReadOnly {
        mapping: usize,
    },
    /// Nobody has written that since the first fork.
    Unwritten {
        read: usize,
    },
    /// One name has stood for two objects.
    TwoObjects {
        mappings: [usize; 2],
        removal: Option<usize>,
    },
    PastTheEnd {
        sizing: usize,
        access: usize,
        size: u64,
    },
    StrayPointer {
        write: usize,
        read: usize,
    },
    HeldAtFork {
        taking: usize,
        fork: usize,
    },
    /// Each of these is on another process's copy of one private lock.
    OwnCopy {
        uses: Vec<usize>,
    },
    /// It lies in shared memory, but was made for the threads of one process.
    ForThreads {
        waiter: Actor,
        lock: Lock,
        setting: Option<usize>,
    },
    SetAgain {
        taking: usize,
        setting: usize,
    },
    /// Plain data is written where a lock lies.
    Overwritten {
        lock: Lock,
        setting: usize,
        write: usize,
    },
    TakenBack {
        post: usize,
        undoing: usize,
    },
    /// `surplus` is the first post by one that had not taken it, and `passing` made it 2.
    OpenLock {
        setting: usize,
        surplus: Option<usize>,
        passing: Option<usize>,
    },
    Stale {
        opening: usize,
    },
    /// By another process of the run. `handler` is one that the victim sets in another order.
    Killed {
        sending: usize,
        death: usize,
        handler: Option<Actor>,
    },
    GaveUp {
        end: usize,
    },
    /// Each waits for the lock of the next: its taking of its own, and its wait.
    Circle {
        links: Vec<[usize; 2]>,
    },
    /// A lock is awaited that is not given back. `fate` is its holder's end, or its wait.
    Kept {
        taking: usize,
        fate: Option<usize>,
        is_given_back: bool,
    },
    FullPipe {
        wait: usize,
        readers: Vec<(ProcessId, i32)>,
    },
    OpenPipe {
        wait: usize,
        writers: Vec<(ProcessId, i32)>,
    },
    Unreaped {
        parent: Actor,
        ends: Vec<usize>,
        handlings: Vec<usize>,
    },
    EarlySignal {
        handling: usize,
        wait: usize,
    },
    /// In each pair, the first had to come before the second. A `sleep` is the step just before
    /// the first.
    Crossings {
        pairs: Vec<[usize; 2]>,
        other_way: OtherWay,
        gap: Option<Gap>,
        sleep: Option<usize>,
    },
    /// A crossing whose second step is `missing`: it has come only in another run.
    TooSoon {
        step: usize,
        missing: Actor,
        other_way: OtherWay,
        sleep: Option<usize>,
    },
    Race(Race),
    Guards {
        race: Race,
        sides: [Guard; 2],
    },
    /// Of an awaited semaphore or condition. `posts` are all that there were.
    History {
        waiter: Actor,
        lock: Lock,
        setting: Option<usize>,
        posts: Vec<usize>,
        takings: usize,
    },
    /// It is not to the awaited semaphore. With `making`, each side has made its own in one place.
    UnheardPost {
        post: usize,
        making: Option<usize>,
    },
    /// Of a barrier.
    TooFew {
        lock: Lock,
        setting: Option<usize>,
        count: u32,
        come: usize,
    },
    /// The queue holds some, but none of the type that is asked for.
    OtherMessages {
        wait: usize,
        others: i32,
    },
    Starved {
        wait: usize,
    },
    /// What a loop reads, if that is shared, and the last write to it.
    Loop {
        looper: Actor,
        read: Option<usize>,
        write: Option<usize>,
    },
}

/// What came of a run in which a crossing was the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OtherWay {
    Untried,
    NoFault,
    Ends,
}

/// Where in a task's work another's step has come between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// It has read under a lock, and has given that back before it acts on what it has read.
    BeforeActing {
        unlock: usize,
        act: usize,
    },
    LostUpdate {
        overwrite: usize,
    },
    /// In its wait on a condition, after which it does not test again. A thread's `act` is unseen.
    InWait {
        wait: usize,
        act: Option<usize>,
    },
    BetweenHolds {
        unlock: usize,
        other: usize,
        taking: usize,
    },
}

/// What stands round one side of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The taking of a lock that it holds.
    Holds(usize),
    /// A post or an unlock, just before, that the other side waits for.
    JustGave(usize),
    /// The same, but the post is for its last time round a loop.
    ComesRound(usize),
    /// A wait for a child, when the other side is one of its descendants.
    JustWaited(usize),
    JustSlept(usize),
    Nothing,
    /// It may hold something that we do not follow.
    Unknown,
}

impl Clue {
    /// The most telling first.
    pub fn steps(&self) -> Vec<usize> {
        let some = |steps: &[Option<usize>]| steps.iter().flatten().copied().collect();
        match *self {
            Self::InLibrary(_) => Vec::new(),
            Self::Failed { failure, because } => some(&[Some(failure), because]),
            Self::NoExit { fork: step }
            | Self::Unsized { mapping: step }
            | Self::Unmapped { unmapping: step }
            | Self::ReadOnly { mapping: step }
            | Self::Unwritten { read: step }
            | Self::Stale { opening: step }
            | Self::GaveUp { end: step }
            | Self::Starved { wait: step }
            | Self::OtherMessages { wait: step, .. }
            | Self::FullPipe { wait: step, .. }
            | Self::OpenPipe { wait: step, .. } => vec![step],
            Self::RunsOn { exec: first, step: second }
            | Self::PastTheEnd { access: first, sizing: second, .. }
            | Self::StrayPointer { read: first, write: second }
            | Self::HeldAtFork { taking: first, fork: second }
            | Self::SetAgain { setting: first, taking: second }
            | Self::Overwritten { write: first, setting: second, .. }
            | Self::TakenBack { post: first, undoing: second }
            | Self::Killed { sending: first, death: second, .. }
            | Self::EarlySignal { handling: first, wait: second }
            | Self::Race(Race { earlier: first, later: second, .. }) => vec![first, second],
            Self::TwoObjects { mappings: [a, b], removal } => some(&[removal, Some(a), Some(b)]),
            Self::OwnCopy { ref uses } => uses.clone(),
            Self::ForThreads { setting, .. } | Self::TooFew { setting, .. } => some(&[setting]),
            Self::UnheardPost { post, making } => some(&[Some(post), making]),
            Self::OpenLock { setting, surplus, passing } => {
                some(&[surplus, passing, Some(setting)])
            }
            Self::Circle { ref links } => links.concat(),
            Self::Kept { taking, fate, .. } => some(&[Some(taking), fate]),
            Self::Unreaped { ref ends, ref handlings, .. } => {
                ends.iter().take(3).chain(handlings.last()).copied().collect()
            }
            Self::Crossings { ref pairs, gap, sleep, .. } => {
                let gap = gap.into_iter().flat_map(Gap::steps);
                pairs.iter().flatten().copied().chain(gap).chain(sleep).collect()
            }
            Self::TooSoon { step, sleep, .. } => some(&[Some(step), sleep]),
            Self::Guards { sides, .. } => some(&sides.map(Guard::step)),
            Self::History { setting, ref posts, .. } => {
                setting.into_iter().chain(posts.iter().rev().take(2).copied()).collect()
            }
            Self::Loop { read, write, .. } => some(&[read, write]),
        }
    }

    /// The lower, the more it explains.
    pub fn rank(&self) -> u8 {
        match self {
            Self::InLibrary(_) | Self::Starved { .. } => 0,
            Self::RunsOn { .. } => 1,
            Self::Failed { .. } => 2,
            Self::Unsized { .. } => 3,
            Self::TwoObjects { .. } => 4,
            Self::HeldAtFork { .. } => 5,
            Self::OwnCopy { .. } | Self::ForThreads { .. } => 6,
            Self::SetAgain { .. } | Self::Overwritten { .. } => 7,
            Self::TakenBack { .. } => 8,
            Self::OpenLock { .. } | Self::NoExit { .. } => 9,
            Self::Unmapped { .. } | Self::ReadOnly { .. } | Self::StrayPointer { .. } => 10,
            Self::PastTheEnd { .. } => 11,
            Self::Stale { .. } => 12,
            Self::Circle { .. } | Self::Unreaped { .. } | Self::EarlySignal { .. } => 13,
            Self::FullPipe { .. }
            | Self::OpenPipe { .. }
            | Self::OtherMessages { .. }
            | Self::TooFew { .. } => 14,
            Self::Kept { .. } => 15,
            Self::Killed { .. } | Self::GaveUp { .. } => 16,
            Self::Crossings { .. } | Self::TooSoon { .. } => 17,
            Self::Guards { .. } | Self::History { .. } | Self::Loop { .. } => 18,
            Self::Race(_) | Self::Unwritten { .. } | Self::UnheardPost { .. } => 19,
        }
    }

    /// It is a mistake by itself, which may show in many ways.
    pub fn is_root(&self) -> bool {
        (1..=9).contains(&self.rank())
    }

    /// The kind of warning that it may also give.
    pub fn warning(&self) -> Option<Kind> {
        Some(match self {
            Self::RunsOn { .. } => Kind::RunsOn,
            Self::PastTheEnd { .. } => Kind::PastTheEnd,
            Self::StrayPointer { .. } => Kind::PrivatePointer,
            Self::OpenLock { .. } => Kind::OpenLock,
            Self::Stale { .. } => Kind::Stale,
            Self::GaveUp { .. } | Self::Killed { .. } => Kind::Failure,
            _ => return None,
        })
    }
}

impl Gap {
    fn steps(self) -> Vec<usize> {
        match self {
            Self::BeforeActing { unlock, act: next }
            | Self::BetweenHolds { unlock, taking: next, .. } => vec![unlock, next],
            Self::LostUpdate { overwrite } => vec![overwrite],
            Self::InWait { wait, act } => [wait].into_iter().chain(act).collect(),
        }
    }
}

impl Guard {
    pub fn step(self) -> Option<usize> {
        match self {
            Self::Holds(step)
            | Self::JustGave(step)
            | Self::ComesRound(step)
            | Self::JustWaited(step)
            | Self::JustSlept(step) => Some(step),
            Self::Nothing | Self::Unknown => None,
        }
    }
}
