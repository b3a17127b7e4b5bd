//! A fix, taken apart into what the scheduler can enforce.

use crate::checkers::sync::model::fix::{Fix, Span};
use crate::checkers::sync::model::ids::{Actor, Lock};

/// A semaphore or a mutex whose value the scheduler keeps itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    Existing(Lock),
    /// One that the fix adds, by its number.
    New(usize),
}

pub enum Edit {
    /// A task waits when it comes to the span.
    Wait(Counter, Span),
    /// A task posts when it leaves the span.
    Post(Counter, Span),
    /// A task's posts within the span count only when it leaves, unless it takes the lock again.
    Defer(Lock, Span),
    /// The posts within the span do not count.
    Drop(Lock, Span),
    /// A task that is to take `second` within the span takes `first` at once, in place of later.
    TakeAhead {
        first: Lock,
        second: Lock,
        span: Span,
    },
    /// A task that holds the lock is without it within the span.
    Suspend(Lock, Span),
    /// A task that holds the lock and is to take it again within the span posts it first.
    ReleaseBefore(Lock, Span),
    ReleaseAtExit(Lock),
    /// Whenever the semaphore is given a value, this is added.
    Offset(Lock, i32),
    WaitForChildren {
        parent: Actor,
        before: Option<Span>,
        are_threads: bool,
    },
}

impl Edit {
    /// The existing lock whose value it changes.
    pub fn lock(&self) -> Option<Lock> {
        match *self {
            Self::Wait(Counter::Existing(lock), _)
            | Self::Post(Counter::Existing(lock), _)
            | Self::Defer(lock, _)
            | Self::Drop(lock, _)
            | Self::TakeAhead { first: lock, .. }
            | Self::Suspend(lock, _)
            | Self::ReleaseBefore(lock, _)
            | Self::ReleaseAtExit(lock)
            | Self::Offset(lock, _) => Some(lock),
            Self::Wait(..) | Self::Post(..) | Self::WaitForChildren { .. } => None,
        }
    }
}

/// The edits of a fix, and the first value of each semaphore that it adds.
pub fn of(fix: &Fix) -> (Vec<Edit>, Vec<i32>) {
    let edits = match fix.clone() {
        Fix::Protect { lock, spans } => {
            let counter = lock.map_or(Counter::New(0), Counter::Existing);
            let pair = |span: Span| [Edit::Wait(counter, span.clone()), Edit::Post(counter, span)];
            return (spans.into_iter().flat_map(pair).collect(), vec![1]);
        }
        Fix::NewSemaphores(semaphores) => {
            let edits = semaphores.iter().enumerate().flat_map(|(number, it)| {
                let counter = Counter::New(number);
                [
                    Edit::Wait(counter, it.wait_before.span.clone()),
                    Edit::Post(counter, it.post_after.span.clone()),
                ]
            });
            return (edits.collect(), semaphores.iter().map(|it| it.first_value).collect());
        }
        Fix::Both(fixes) => fixes.iter().flat_map(|it| of(it).0).collect(),
        Fix::KeepLock { lock, gap: span, .. } | Fix::MovePost { lock, span } => {
            vec![Edit::Defer(lock, span)]
        }
        Fix::TakeFirst { first, second, lines, .. } => {
            lines.into_iter().map(|span| Edit::TakeAhead { first, second, span }).collect()
        }
        Fix::ReleaseDuring { lock, line } => vec![Edit::Suspend(lock, line)],
        Fix::ReleaseBefore { lock, line } => vec![Edit::ReleaseBefore(lock, line)],
        Fix::ReleaseAtExit { lock, .. } => vec![Edit::ReleaseAtExit(lock)],
        Fix::AddWait { lock, before } => vec![Edit::Wait(Counter::Existing(lock), before.span)],
        Fix::DropPost { lock, line, waits_instead } => {
            let wait = waits_instead.then(|| Edit::Wait(Counter::Existing(lock), line.clone()));
            wait.into_iter().chain([Edit::Drop(lock, line)]).collect()
        }
        Fix::FirstValue { lock, from, to, .. } => vec![Edit::Offset(lock, to - from)],
        Fix::WaitForChildren { parent, before, are_threads } => {
            vec![Edit::WaitForChildren { parent, before: before.map(|it| it.span), are_threads }]
        }
    };
    (edits, Vec::new())
}
