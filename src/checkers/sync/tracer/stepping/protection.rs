//! Gives watched pages their permissions, and takes them away again.
//!
//! Each change costs two stops, so none is made before it is needed. A page stays open until a
//! task is to run the program's code on the processor, since the tracer's own emulation needs no
//! fault to see an access.

use std::ops::Range;

use nix::libc::{PROT_NONE, PROT_READ, PROT_WRITE};
use nix::sched::sched_yield;
use rangemap::RangeSet;

use crate::checkers::sync::arch::Sysno;
use crate::checkers::sync::model::ids::TaskId;
use crate::checkers::sync::model::record::Segment;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::tasks::UsesTasks;
use crate::checkers::sync::tracer::state::memory::private::whole_pages;
use crate::checkers::sync::tracer::state::tasks::task::State;

pub const EVERYTHING: Range<u64> = 0..u64::MAX;
/// No frame of a signal is larger, with all the vector registers in it.
const SIGNAL_FRAME: u64 = 16 << 10;

/// Opens each forbidden stretch of private memory that has any of these addresses in it.
pub fn open_private(current: &mut Current<'_>, addresses: &Range<u64>) -> nix::Result<()> {
    let real = current.task().thread().page_cache().real();
    let stretches = Vec::from_iter(real.forbidden().overlapping(addresses).cloned());
    stretches.into_iter().try_for_each(|pages| protect(current, pages, false))
}

/// Opens only the pages that have these addresses, which is quicker where much memory is watched.
pub fn open_pages(current: &mut Current<'_>, addresses: &Range<u64>) -> nix::Result<()> {
    let (real, pages) = (current.task().thread().page_cache().real(), whole_pages(addresses));
    let parts = Vec::from_iter(
        real.forbidden()
            .overlapping(&pages)
            .map(|it| it.start.max(pages.start)..it.end.min(pages.end)),
    );
    parts.into_iter().try_for_each(|it| protect(current, it, false))
}

/// Opens whatever is forbidden of these addresses, private or shared.
pub fn open(current: &mut Current<'_>, all: &[Range<u64>]) -> nix::Result<()> {
    for addresses in all {
        open_private(current, addresses)?;
        if has_forbidden_shared(current, addresses) {
            open_shared(current)?;
        }
    }
    Ok(())
}

/// Opens all the task's shared memory, until a task next runs the program's code.
pub fn open_shared(current: &mut Current<'_>) -> nix::Result<()> {
    current.space_mut().set_open(true);
    protect_shared(current, false)
}

pub fn protect_shared(current: &mut Current<'_>, is_forbidden: bool) -> nix::Result<()> {
    Vec::from_iter(current.space().parts(EVERYTHING)).iter().try_for_each(|mapping| {
        let protection = if is_forbidden { PROT_NONE as u64 } else { mapping.protection };
        let arguments = [mapping.addresses.start, mapping.length(), protection];
        current.inject(Sysno::mprotect, &arguments).map(drop)
    })
}

pub fn is_forbidden(current: &Current<'_>, addresses: &Range<u64>) -> bool {
    current.task().thread().page_cache().real().forbidden().overlaps(addresses)
        || has_forbidden_shared(current, addresses)
}

/// Where the kernel may put the frame of a signal for the task, or find one.
pub fn signal_frames(current: &Current<'_>) -> Vec<Range<u64>> {
    let stack = current.registers().stack();
    let near = stack.saturating_sub(SIGNAL_FRAME)..stack.saturating_add(SIGNAL_FRAME);
    let is_shared = current.space().mapping(stack).is_some();
    let own = current.space().private().watched().overlapping(&near).map(|it| it.0.clone());
    let own = own.chain(is_shared.then_some(near.clone()));
    own.chain(current.task().tracking().signal_stack.clone()).collect()
}

/// Whether private pages would have to be forbidden before the task could run on the processor.
pub fn must_forbid(current: &Current<'_>) -> bool {
    let real = current.task().thread().page_cache().real();
    current.task().tracking().suspension.is_none()
        && current
            .space()
            .private()
            .watched()
            .iter()
            .any(|(pages, _)| real.forbidden().gaps(pages).next().is_some())
}

/// The task is about to run on the processor.
pub fn before_running(current: &mut Current<'_>) -> nix::Result<()> {
    // The kernel then stops it again before any instruction. A call of ours in between would
    // undo the mask of `sigsuspend`.
    if current.task().thread().will_restart() {
        return open(current, &signal_frames(current));
    }
    let (missing, surplus) = changes(current);
    if missing.is_empty() && surplus.is_empty() && !current.space().is_open() {
        return Ok(());
    } else if current.tracee().has_signal()? {
        return open(current, &signal_frames(current));
    }
    surplus.into_iter().try_for_each(|pages| protect(current, pages, false))?;
    missing.into_iter().try_for_each(|pages| forbid(current, pages))?;
    close_shared(current)
}

pub fn close_shared(current: &mut Current<'_>) -> nix::Result<()> {
    let was_open = current.space().is_open();
    current.space_mut().set_open(false);
    if was_open && !current.watched().is_open() { protect_shared(current, true) } else { Ok(()) }
}

/// Opens the buffers of the tasks that are blocked in the kernel, whose calls may now go on.
pub fn open_kernel_buffers(current: &mut Current<'_>) -> nix::Result<()> {
    for id in blocked_with_buffers(current) {
        let buffers = current.tasks()[id].tracking().kernel_buffers.clone();
        buffers.iter().try_for_each(|it| open_private(current, it))?;
    }
    Ok(())
}

/// Waits until the tasks that the latest system call may have woken are done with their buffers.
pub fn await_kernel(current: &mut Current<'_>) {
    const MOST_LOOKS: u32 = 100_000;
    for id in blocked_with_buffers(current) {
        let tracee = current.tasks()[id].thread().tracee();
        let tracer = current.tasks_mut().tracer();
        for _ in 0..MOST_LOOKS {
            if tracer.has_news_of(tracee) || tracer.is_at_rest(tracee) {
                break;
            }
            _ = sched_yield();
        }
        current.task().thread().page_cache().forget();
    }
}

fn blocked_with_buffers(current: &Current<'_>) -> Vec<TaskId> {
    if !current.space().has_threads() {
        return Vec::new();
    }
    let blocked = current.tasks().all().filter(|task| {
        task.state() == State::InKernel
            && task.id() != current.id
            && task.space() == current.task().space()
            && !task.tracking().kernel_buffers.is_empty()
    });
    blocked.map(|task| task.id()).collect()
}

fn has_forbidden_shared(current: &Current<'_>, addresses: &Range<u64>) -> bool {
    let space = current.space();
    !space.is_open()
        && !current.watched().is_open()
        && space.parts(addresses.clone()).next().is_some()
}

/// The private pages that are to be forbidden and are not, and those that are and need not be.
fn changes(current: &Current<'_>) -> (Vec<Range<u64>>, Vec<Range<u64>>) {
    let real = current.task().thread().page_cache().real();
    let (watched, forbidden) = (current.space().private().watched(), real.forbidden());
    if watched.is_empty() && forbidden.is_empty() {
        return (Vec::new(), Vec::new());
    }
    let watched = RangeSet::from_iter(watched.iter().map(|(pages, _)| pages.clone()));
    let surplus = forbidden.iter().flat_map(|pages| watched.gaps(pages)).collect();
    // One call forbids all that lies between the first gap of a stretch and its last.
    let missing = watched
        .iter()
        .filter_map(|pages| forbidden.gaps(pages).reduce(|first, last| first.start..last.end));
    let is_suspended = current.task().tracking().suspension.is_some();
    (missing.filter(|_| !is_suspended).collect(), surplus)
}

fn forbid(current: &mut Current<'_>, pages: Range<u64>) -> nix::Result<()> {
    let is_stack =
        matches!(current.space().private().segment(pages.start), Some(Segment::Stack(_)));
    if is_stack && current.memory().read_bytes::<1>(pages.start - 1).is_err() {
        // A stack grows with the permissions of its lowest page, so that must lie below ours. Any
        // call that reads there makes it grow.
        _ = current.inject(Sysno::faccessat, &[u64::MAX, pages.start - 1, 0]);
    }
    let is_first = current.task().thread().page_cache().real().forbidden().is_empty();
    protect(current, pages.clone(), true)?;
    // Some kernels are built to refuse that, and nothing could then be let through.
    if is_first && !current.task().thread().page_cache().real().can_force(pages.start) {
        return Err(nix::Error::EACCES);
    }
    Ok(())
}

fn protect(current: &mut Current<'_>, pages: Range<u64>, is_forbidden: bool) -> nix::Result<()> {
    let protection = if is_forbidden { PROT_NONE } else { PROT_READ | PROT_WRITE };
    current.inject(Sysno::mprotect, &[pages.start, pages.end - pages.start, protection as u64])?;
    current.task().thread().page_cache().real().note_protection(pages, is_forbidden);
    Ok(())
}
