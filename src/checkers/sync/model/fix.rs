//! A change to a program's synchronisation, which can be tried without changing the program.

use std::path::PathBuf;

use super::cause::Link;
use super::ids::{Actor, Lock};
use super::place::{Line, Place};
use super::program::Site;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// Each span becomes a critical section of this lock, or with `None` of a new one.
    Protect { lock: Option<Lock>, spans: Vec<Span> },
    /// The lock is not released within `gap`, so that all of `whole` is one critical section.
    KeepLock { lock: Lock, gap: Span, whole: Span },
    /// The post or unlock on the span's first line comes after its last line.
    MovePost { lock: Lock, span: Span },
    /// Wherever `second` is taken on one of `lines`, `first` is taken before it and not afterwards.
    /// `only` is the one task that this concerns, if others take other locks on those lines.
    TakeFirst { first: Lock, second: Lock, lines: Vec<Span>, only: Option<Actor> },
    /// The lock is released before the wait on this line, and taken again after it.
    ReleaseDuring { lock: Lock, line: Span },
    /// A task that holds the lock releases it before it takes it again on this line.
    ReleaseBefore { lock: Lock, line: Span },
    /// A task that holds the lock releases it before it exits. It has taken it on this line.
    ReleaseAtExit { lock: Lock, line: Span },
    /// A task waits for the lock or the semaphore, which it has not done so far.
    AddWait { lock: Lock, before: Anchor },
    /// The post on this line is removed, or becomes a wait.
    DropPost { lock: Lock, line: Span, waits_instead: bool },
    /// The semaphore gets another first value on this line.
    FirstValue { lock: Lock, line: Span, from: i32, to: i32 },
    /// New semaphores make one place wait for another.
    NewSemaphores(Vec<NewSemaphore>),
    /// A task waits for its children or joins its threads before a span, or else before it exits.
    WaitForChildren { parent: Actor, before: Option<Anchor>, are_threads: bool },
    /// Two changes, of which neither is enough by itself.
    Both(Box<[Fix; 2]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewSemaphore {
    pub first_value: i32,
    pub post_after: Anchor,
    pub wait_before: Anchor,
}

/// The lines before or after which a wait or a post is added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub span: Span,
    /// The lines are in a loop with no other step, so the wait or the post belongs outside that loop.
    pub is_a_loop: bool,
}

/// A fix to try, and the link that belongs in the cause if it works.
pub type Proposal = (Fix, Option<Link>);

/// A fix, and the number of runs in which it has removed the bug and brought no other.
#[derive(Clone, Debug)]
pub struct TestedFix {
    pub fix: Fix,
    pub runs: u64,
}

/// Consecutive lines of one function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: PathBuf,
    pub first: u32,
    pub last: u32,
}

impl Span {
    /// The line of a site, outside any wrapper. `None` without debug information.
    pub fn at(site: &Site) -> Option<Self> {
        Self::between(site, site)
    }

    /// From one site to another, in the innermost function that both are in. `None` if there is no
    /// such function, or the second comes first in the source.
    pub fn between(from: &Site, to: &Site) -> Option<Self> {
        let lines = |first: &Place, last: &Place| {
            let (start, end) = (first.line.as_ref()?, last.line.as_ref()?);
            let is_one_function = first.function == last.function && start.file == end.file;
            is_one_function.then(|| Self {
                file: start.file.clone(),
                first: start.number,
                last: end.number,
            })
        };
        let mut common =
            from.shown().iter().filter_map(|a| to.shown().iter().find_map(|b| lines(a, b)));
        common.next().filter(|it| it.first <= it.last && from.is_own && to.is_own)
    }

    pub fn has(&self, place: &Place) -> bool {
        let has =
            |line: &Line| (self.first..=self.last).contains(&line.number) && line.file == self.file;
        place.line.as_ref().is_some_and(has)
    }

    /// Whether the site is on one of the lines, or in a function that is called from one.
    pub fn contains(&self, site: &Site) -> bool {
        site.places.iter().any(|it| self.has(it))
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.file == other.file && self.first <= other.first && other.last <= self.last
    }

    /// The same lines as these spans, in order and with no two that overlap.
    pub fn joined(mut spans: Vec<Self>) -> Vec<Self> {
        spans.sort();
        spans.dedup_by(|next, span| {
            let overlaps = next.file == span.file && next.first <= span.last;
            if overlaps {
                span.last = span.last.max(next.last);
            }
            overlaps
        });
        spans
    }
}
