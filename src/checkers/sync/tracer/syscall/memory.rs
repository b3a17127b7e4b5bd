//! The calls that map and unmap memory. What is shared gets an alias, and is then forbidden.

use nix::libc::{MAP_ANONYMOUS, MAP_SHARED, MAP_STACK, PROT_EXEC};

use super::call::prelude::*;
use crate::checkers::sync::tracer::state::memory::space::Mapping;
use crate::checkers::sync::tracer::stepping::aliasing::{pages, unwatch, watch};

enum MemoryCall {
    Map { length: u64, protection: u64, flags: i32, descriptor: i32 },
    Unmap { address: u64, length: u64 },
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
        Vec::from_iter(
            file.and_then(|it| it.effect(caller, part, Read)).map(Effect::unsynchronised),
        )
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
        match *self {
            Self::Map { length, protection, flags, descriptor } => {
                unwatch(current, pages(start, length))?;
                let can_be_watched = flags & MAP_STACK == 0 && protection & PROT_EXEC as u64 == 0;
                match flags & MAP_SHARED {
                    0 => {}
                    _ if can_be_watched => {
                        let file = OpenFile::of(current, descriptor)
                            .filter(|it| flags & MAP_ANONYMOUS == 0 && it.is_regular());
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
                    }
                    _ => {
                        current.space_mut().note_unwatched();
                        current.doubt(Incompleteness::UnwatchedMemory);
                    }
                }
            }
            Self::Unmap { address, length } => unwatch(current, pages(address, length))?,
            Self::Remap { address, length, new_length } => {
                if let Some(protection) = current.space().mapping(address).map(|it| it.protection) {
                    unwatch(current, pages(address, length))?;
                    watch(current, start, new_length, protection, None)?;
                }
            }
            Self::Protect { address, length, protection } => {
                for part in current.space_mut().forget(pages(address, length)) {
                    current.space_mut().add(Mapping { protection, ..part });
                }
            }
        }
        Ok(Progress::None)
    }
}
