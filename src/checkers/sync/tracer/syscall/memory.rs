//! The calls that map and unmap memory. What is shared gets an alias, and is then forbidden.
//! What is private is kept track of, in case the process gets a second thread.

use std::ops::Range;
use std::os::unix::fs::MetadataExt;

use nix::libc::{
    MAP_ANONYMOUS, MAP_DENYWRITE, MAP_FIXED, MAP_SHARED, MAP_STACK, PROT_EXEC, PROT_READ,
    PROT_WRITE,
};

use super::call::prelude::*;
use crate::checkers::sync::tracer::effects::declare::DeclaresEffects;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::search::UsesSearch;
use crate::checkers::sync::tracer::state::memory::private::PrivateMemory;
use crate::checkers::sync::tracer::state::memory::space::Mapping;
use crate::checkers::sync::tracer::stepping::aliasing::{pages, unwatch, watch};
use crate::checkers::sync::tracer::stepping::threads;

const READ_WRITE: u64 = (PROT_READ | PROT_WRITE) as u64;

enum MemoryCall {
    Map { length: u64, protection: u64, flags: i32, descriptor: i32 },
    Unmap { address: u64, length: u64 },
    Break,
    Remap { address: u64, length: u64, new_length: u64 },
    Protect { address: u64, length: u64, protection: u64 },
}

pub fn decode(number: Sysno, arguments: Arguments) -> Decoded {
    let [address, length, third, ..] = arguments.0;
    Some(Box::new(match number {
        Sysno::mmap => MemoryCall::Map {
            length,
            protection: third,
            flags: arguments.int(3),
            descriptor: arguments.int(4),
        },
        Sysno::brk => MemoryCall::Break,
        Sysno::munmap => MemoryCall::Unmap { address, length },
        Sysno::mremap => MemoryCall::Remap { address, length, new_length: third },
        Sysno::mprotect => MemoryCall::Protect { address, length, protection: third },
        _ => return None,
    }))
}

impl Syscall for MemoryCall {
    fn is_step(&self, current: &Current<'_>) -> bool {
        current.is_concurrent()
            && matches!(self, Self::Map { flags, .. } if flags & MAP_ANONYMOUS == 0)
    }

    fn effects(&self, caller: &Current<'_>, _: Option<&Exit>) -> Vec<Effect> {
        let Self::Map { flags, descriptor, .. } = *self else { return Vec::new() };
        let is_of_a_file = flags & MAP_ANONYMOUS == 0 && caller.search().is_some();
        let file = is_of_a_file.then(|| OpenFile::of(caller, descriptor)).flatten();
        let part = if flags & MAP_SHARED == 0 { Part::Contents } else { Part::Status };
        let reading = file.and_then(|it| it.effect(caller, part, Read)).map(Effect::unsynchronised);
        Vec::from_iter(reading)
    }

    fn may_change_descriptors(&self) -> bool {
        false
    }

    fn enter(&mut self, _: &mut Current<'_>, request: &mut Request) -> nix::Result<Route> {
        // It is the alias that has the permissions.
        if !matches!(self, Self::Protect { .. }) {
            request.keep_addresses();
        }
        Ok(Route::Kernel)
    }

    fn leave(&mut self, current: &mut Current<'_>, exit: &mut Exit) -> nix::Result<Progress> {
        let Ok(start) = u64::try_from(exit.result) else { return Ok(Progress::None) };
        // The addresses that threads get depend on the order in which they ask.
        if current.may_have_siblings() && !matches!(self, Self::Protect { .. } | Self::Break) {
            current.declare([Write.of(Object::Births)]);
        }
        match *self {
            Self::Map { length, protection, flags, descriptor } => {
                unmap(current, pages(start, length))?;
                let file = (flags & MAP_ANONYMOUS == 0).then(|| OpenFile::of(current, descriptor));
                let file = file.flatten().filter(|it| it.is_regular());
                let inode = file.as_ref().map(|it| it.metadata().ino());
                if flags & MAP_SHARED == 0 {
                    note_private(current, pages(start, length), protection, flags, inode);
                } else if flags & MAP_STACK == 0 && protection & PROT_EXEC as u64 == 0 {
                    watch(
                        current,
                        start,
                        length,
                        protection,
                        file.as_ref().map(|it| it.metadata().len()),
                    )?;
                    if let Some((file, at)) = file.zip(current.space().location(start)) {
                        current
                            .watched_mut()
                            .note_file(at.memory, KernelId::of_file(file.metadata()));
                    }
                } else {
                    current.space_mut().note_unwatched();
                    current.doubt(Incompleteness::UnwatchedMemory);
                }
                // A private view shows writes to the shared one, and is not watched.
                let watched = current.watched();
                if inode.is_some_and(|it| watched.has_file(it) && watched.is_viewed(it)) {
                    current.doubt(Incompleteness::UnwatchedMemory);
                }
            }
            Self::Unmap { address, length } => unmap(current, pages(address, length))?,
            Self::Break => threads::update(current, |private| private.note_break(start)),
            Self::Remap { address, length, new_length } => {
                let (old, new) = (pages(address, length), pages(start, new_length));
                let (space, real) = (current.space(), current.task().thread().page_cache().real());
                let protection = space.mapping(address).map(|it| it.protection);
                let (is_heap, view) =
                    (space.private().is_on_heap(address), space.file_view(address));
                real.note_protection(new.clone(), false);
                unmap(current, old)?;
                if let Some(protection) = protection {
                    watch(current, start, new_length, protection, None)?;
                } else if is_heap || view.is_some() {
                    let flags = if is_heap { MAP_ANONYMOUS } else { 0 };
                    note_private(current, new, READ_WRITE, flags, view);
                }
            }
            Self::Protect { address, length, protection } => {
                if protection & PROT_WRITE as u64 != 0
                    && current.space().file_view(address).is_some()
                {
                    threads::update(current, PrivateMemory::note_odd_mapping);
                }
                let (changed, is_writable) = (pages(address, length), protection == READ_WRITE);
                current.task().thread().page_cache().real().note_protection(changed.clone(), false);
                threads::update(current, |private| private.note_protected(changed, is_writable));
                for part in current.space_mut().forget(pages(address, length)) {
                    current.space_mut().add(Mapping { protection, ..part });
                }
            }
        }
        Ok(Progress::None)
    }
}

/// The task has just mapped these pages as its own, with the file that has `inode` if there is one.
fn note_private(
    current: &mut Current<'_>,
    pages: Range<u64>,
    protection: u64,
    flags: i32,
    inode: Option<u64>,
) {
    // The loader maps libraries with the first of these flags, and their zeroes with the second.
    let is_loaders =
        flags & MAP_DENYWRITE != 0 || (flags & MAP_FIXED != 0 && !current.site().calls("mmap"));
    let is_plain = flags & MAP_ANONYMOUS != 0 && protection == READ_WRITE;
    if !is_loaders && !is_plain && protection & PROT_WRITE as u64 != 0 {
        threads::update(current, PrivateMemory::note_odd_mapping);
    }
    match inode {
        _ if is_loaders => {}
        Some(inode) => current.space_mut().note_file_view(pages, inode),
        None if flags & MAP_STACK != 0 => {
            current.space_mut().private_mut().note_stack_mapping(pages)
        }
        None if flags & MAP_ANONYMOUS == 0 => {}
        None => threads::update(current, |it| it.note_allocated(pages, protection == READ_WRITE)),
    }
}

/// Whatever the task had at these addresses is gone.
fn unmap(current: &mut Current<'_>, pages: Range<u64>) -> nix::Result<()> {
    if current.space().private().watched().overlaps(&pages) {
        threads::forget(current, pages.clone());
    }
    current.task().thread().page_cache().real().note_protection(pages.clone(), false);
    current.space_mut().forget_file_views(pages.clone());
    threads::update(current, |private| private.note_unmapped(pages.clone()));
    unwatch(current, pages)
}
