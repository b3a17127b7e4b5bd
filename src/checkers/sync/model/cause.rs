//! Why a bug happens, as a chain of facts that it depends on. Each `usize` is an entry of the trace.

use std::time::Duration;

use super::ids::{Actor, Lock, ProcessId};
use super::kind::Kind;
use super::trace::Race;

/// One fact in the cause of a bug, or the matter of a warning. A report gives it one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// Further runs have shown that the bug needs some steps to come in this order.
    Order(NeededOrder),

    /// A call has failed and was not retried. `because` is the entry that has made it fail.
    Failed {
        failure: usize,
        because: Option<usize>,
    },
    /// A process has ended.
    Ended {
        end: usize,
    },
    /// A signal from another process has killed it. `handler` is one that it sets in other runs.
    Killed {
        sending: usize,
        death: usize,
        handler: Option<Actor>,
    },
    /// After a failed `exec`, a child takes a step of its parent's.
    RunsOn {
        exec: usize,
        step: usize,
    },
    /// A child has done its own part, and then forks in its parent's code.
    NoExit {
        fork: usize,
    },
    /// A descendant prints after the first process has ended.
    Unwaited {
        end: usize,
        print: usize,
    },

    /// A crash has touched NULL or -1, or an address just past one of them.
    NullAddress {
        fault: usize,
        address: u64,
    },
    /// The value that a process has read last, and the write that it comes from.
    LastRead {
        read: usize,
        write: Option<usize>,
    },
    /// A mapping is longer than its file.
    Unsized {
        mapping: usize,
    },
    Unmapped {
        unmapping: usize,
    },
    /// A mapping does not allow the write that has crashed.
    ReadOnly {
        mapping: usize,
    },
    PastTheEnd {
        sizing: usize,
        access: usize,
        size: u64,
    },
    /// An address in shared memory means other bytes to its reader than to its writer.
    PrivatePointer {
        write: usize,
        read: usize,
    },
    /// One name has stood for two objects.
    TwoObjects {
        mappings: [usize; 2],
        removal: Option<usize>,
    },
    /// An object was there before the run.
    Stale {
        opening: usize,
    },

    /// Each of these uses is on another process's copy of one private lock.
    OwnCopy {
        uses: Vec<usize>,
    },
    /// A lock lies in shared memory, but was made for the threads of one process.
    ForThreads {
        waiter: Actor,
        lock: Lock,
        setting: Option<usize>,
    },
    /// A child has inherited a lock that another thread held.
    HeldAtFork {
        taking: usize,
        fork: usize,
    },
    /// A semaphore is given a value while it is in use.
    SetAgain {
        using: usize,
        setting: usize,
    },
    /// Plain data is written where a lock lies.
    Overwritten {
        lock: Lock,
        setting: usize,
        write: usize,
    },
    /// `SEM_UNDO` has taken a post back.
    TakenBack {
        post: usize,
        undoing: usize,
    },
    /// A lock has gone above 1 at `passing`. `surplus` is the first post that had no wait.
    OpenLock {
        setting: usize,
        surplus: usize,
        passing: usize,
    },
    /// Each side has made a semaphore of its own, and this post is to the other's.
    MadeTwice {
        post: usize,
        making: usize,
    },

    /// Each task holds a lock and waits for the next one's: its taking, and its wait.
    CircularWait {
        links: Vec<[usize; 2]>,
    },
    /// An awaited lock is held. `outcome` is its holder's end, or its holder's own wait.
    Held {
        taking: usize,
        outcome: Option<usize>,
    },
    /// A signal handler waits for a lock that the interrupted code holds.
    InHandler {
        taking: usize,
        handling: usize,
        wait: usize,
    },
    /// The life of an awaited semaphore or condition variable.
    Posts {
        waiter: Actor,
        lock: Lock,
        setting: Option<usize>,
        posts: Vec<usize>,
        takings: usize,
    },
    /// Nobody has posted the awaited semaphore, and nobody waits for the one of this post.
    OtherPost {
        post: usize,
    },
    /// Fewer have come to a barrier than it was made for.
    TooFew {
        lock: Lock,
        setting: Option<usize>,
        count: u32,
        come: usize,
    },
    FullPipe {
        wait: usize,
        readers: Vec<(ProcessId, i32)>,
    },
    /// A read waits, since these still have the writing end open.
    OpenPipe {
        wait: usize,
        writers: Vec<(ProcessId, i32)>,
        is_forgotten: bool,
    },
    /// A process has received what it has sent itself.
    OwnMessage {
        sending: usize,
        receiving: usize,
    },
    /// The queue holds messages, but none of the type that is asked for.
    OtherMessages {
        wait: usize,
        others: i32,
    },
    /// Several `SIGCHLD`s have come as one.
    Unreaped {
        parent: Actor,
        ends: Vec<usize>,
        handlings: Vec<usize>,
    },
    /// The signal has come before the wait for it.
    EarlySignal {
        handling: usize,
        wait: usize,
    },
    /// A loop reads a variable that does not change.
    Polls {
        read: usize,
        write: Option<usize>,
    },
    /// A loop gets `POLLHUP` or the end of a file, again and again.
    Closed {
        step: usize,
    },
    /// A loop touches nothing that another process could change.
    PrivateLoop {
        looper: Actor,
    },
    /// A task waits for one lock nearly all the time.
    Starved {
        wait: usize,
    },

    /// The taking of a lock that each side of a race holds. `is_sure` if no lock can have been missed.
    Locks {
        race: Race,
        holds: [Option<usize>; 2],
        is_sure: bool,
    },
    /// One side of a race is the test of a loop, and the other sets that variable.
    PlainFlag {
        read: usize,
        write: usize,
    },
    /// Both sides of a race are in the library that has mapped the memory.
    InLibrary(Actor),
    /// A lock is initialised when another task may be using it.
    LateSetup {
        setup: usize,
    },
    /// A post or an unlock comes before the access that it should follow.
    EarlyPost {
        post: usize,
        access: usize,
    },
    /// After its post, a task makes its next access without waiting for the reader.
    NoReply {
        post: usize,
        access: usize,
        other: usize,
    },
    /// A semaphore's first value has let a task through before any post.
    SpareValue {
        setting: usize,
        taking: usize,
    },
    /// A process has waited for a child, but not for the other side of the race.
    OtherChild {
        wait: usize,
        access: usize,
        other: usize,
    },
    /// A sleep stands where a wait should.
    OnlySleeps {
        sleep: usize,
        access: usize,
    },
    /// Another task has come between two critical sections that belong together. `write` is
    /// the first in the second section.
    TwoSections {
        unlock: usize,
        taking: usize,
        write: Option<usize>,
    },
    /// After its wait on a condition variable, a task does not test the condition again.
    NoRetest {
        wait: usize,
    },
    /// A task waits on a condition variable because of this read, whose value still holds.
    Tests {
        read: usize,
        write: Option<usize>,
    },
    /// The variable has been written between a task's test of it and its wait.
    OutdatedTest {
        read: usize,
        write: usize,
    },
    /// A signal has woken a task that then waits again, and not the one that could have gone on.
    WrongWaiter {
        signal: usize,
        woken: usize,
        passed_over: usize,
    },
}

/// The differences from the nearest runs without the bug.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NeededOrder {
    pub pairs: Vec<CriticalPair>,
    /// With a pair swapped, the program has no other bug either, and ends as expected.
    pub ends_well: bool,
    /// A sleep just before the first step of the first pair.
    pub sleep: Option<usize>,
    /// How late the second task must be, if that is a second or more.
    pub lateness: Option<Duration>,
}

/// Two conflicting steps, whose order decides whether the bug happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CriticalPair {
    pub first: usize,
    /// `None` if the run has ended before the second step.
    pub second: Option<usize>,
    pub second_actor: Actor,
}

impl Link {
    /// The steps that it consists of, the most telling first.
    pub fn steps(&self) -> Vec<usize> {
        let some = |steps: &[Option<usize>]| steps.iter().flatten().copied().collect();
        match *self {
            Self::Order(ref order) => {
                let pairs = order.pairs.iter().flat_map(|it| [Some(it.first), it.second]);
                pairs.chain([order.sleep]).flatten().collect()
            }
            Self::InLibrary(_) | Self::PrivateLoop { .. } | Self::NullAddress { .. } => Vec::new(),
            Self::NoExit { fork: step }
            | Self::Ended { end: step }
            | Self::Unsized { mapping: step }
            | Self::Unmapped { unmapping: step }
            | Self::ReadOnly { mapping: step }
            | Self::Stale { opening: step }
            | Self::OtherPost { post: step }
            | Self::Closed { step }
            | Self::LateSetup { setup: step }
            | Self::OtherChild { wait: step, .. }
            | Self::OnlySleeps { sleep: step, .. }
            | Self::NoRetest { wait: step }
            | Self::Starved { wait: step }
            | Self::OtherMessages { wait: step, .. }
            | Self::FullPipe { wait: step, .. }
            | Self::OpenPipe { wait: step, .. } => vec![step],
            Self::RunsOn { exec: first, step: second }
            | Self::Unwaited { print: first, end: second }
            | Self::PastTheEnd { access: first, sizing: second, .. }
            | Self::PrivatePointer { read: first, write: second }
            | Self::HeldAtFork { taking: first, fork: second }
            | Self::SetAgain { setting: first, using: second }
            | Self::Overwritten { write: first, setting: second, .. }
            | Self::TakenBack { post: first, undoing: second }
            | Self::MadeTwice { making: first, post: second }
            | Self::Killed { sending: first, death: second, .. }
            | Self::OwnMessage { receiving: first, sending: second }
            | Self::OutdatedTest { read: first, write: second }
            | Self::PlainFlag { read: first, write: second }
            | Self::EarlyPost { post: first, access: second }
            | Self::NoReply { post: first, access: second, .. }
            | Self::SpareValue { setting: first, taking: second }
            | Self::EarlySignal { handling: first, wait: second } => vec![first, second],
            Self::Failed { failure: first, because: second }
            | Self::LastRead { read: first, write: second }
            | Self::Tests { read: first, write: second }
            | Self::Polls { read: first, write: second }
            | Self::Held { taking: first, outcome: second } => some(&[Some(first), second]),
            Self::TwoSections { unlock, taking, write } => {
                some(&[Some(unlock), write, Some(taking)])
            }
            Self::WrongWaiter { signal, woken, passed_over } => vec![signal, woken, passed_over],
            Self::InHandler { taking, handling, wait } => vec![wait, taking, handling],
            Self::OpenLock { setting, surplus, passing } => vec![surplus, passing, setting],
            Self::TwoObjects { mappings: [a, b], removal } => some(&[removal, Some(a), Some(b)]),
            Self::OwnCopy { ref uses } => uses.clone(),
            Self::ForThreads { setting, .. } | Self::TooFew { setting, .. } => some(&[setting]),
            Self::CircularWait { ref links } => links.concat(),
            Self::Unreaped { ref ends, ref handlings, .. } => {
                ends.iter().take(3).chain(handlings.last()).copied().collect()
            }
            Self::Posts { setting, ref posts, .. } => {
                setting.into_iter().chain(posts.iter().rev().take(2).copied()).collect()
            }
            Self::Locks { holds, .. } => some(&holds),
        }
    }

    /// Whether it only tells the state that the bug has met, which a correct program can have too.
    pub fn is_a_state(&self) -> bool {
        matches!(
            self,
            Self::Posts { .. }
                | Self::OtherPost { .. }
                | Self::Held { .. }
                | Self::Tests { .. }
                | Self::Polls { .. }
                | Self::PrivateLoop { .. }
                | Self::LastRead { .. }
                | Self::NullAddress { .. }
                | Self::Ended { .. }
                | Self::Locks { .. }
                | Self::OpenPipe { is_forgotten: false, .. }
        )
    }

    /// The kind of warning that tells of the same thing.
    pub fn warning(&self) -> Option<Kind> {
        Some(match self {
            Self::RunsOn { .. } => Kind::RunsOn,
            Self::PastTheEnd { .. } => Kind::PastTheEnd,
            Self::PrivatePointer { .. } => Kind::PrivatePointer,
            Self::OpenLock { .. } => Kind::OpenLock,
            Self::Stale { .. } => Kind::Stale,
            Self::Starved { .. } => Kind::Starved,
            Self::Unwaited { .. } => Kind::Unwaited,
            Self::Ended { .. } | Self::Killed { .. } | Self::Failed { .. } => Kind::Failure,
            _ => return None,
        })
    }
}
