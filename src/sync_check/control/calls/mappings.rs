//! The calls that map and unmap memory. What is shared gets a second mapping, and is then forbidden.

use std::ops::Range;

use nix::errno::Errno;
use nix::libc::{self, PROT_READ, PROT_WRITE};
use procfs::process::{MMapPath, MemoryMap};
use syscalls::Sysno;

use crate::os::tracing::ipc::segment_size;
use crate::sync_check::code::stacks::memory_maps;
use crate::sync_check::control::memory::{Mapping, PAGE};
use crate::sync_check::control::record::Caveat;
use crate::sync_check::control::task::Call;
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::Location;
use crate::sync_check::x86::execute::Puppet;

/// The call has succeeded.
pub fn after(world: &mut World<'_>, id: TaskId, call: &Call, result: u64) -> nix::Result<()> {
    let [address, length, third, ..] = call.arguments;
    match call.number {
        Sysno::mmap => {
            unwatch(world, id, pages(result, length))?;
            let is_shared =
                call.int(3) & libc::MAP_SHARED != 0 && call.int(3) & libc::MAP_STACK == 0;
            if is_shared && call.int(2) & libc::PROT_EXEC == 0 {
                watch(world, id, result, length, third)
            } else {
                Ok(())
            }
        }
        Sysno::munmap => unwatch(world, id, pages(address, length)),
        Sysno::mremap => {
            let Some(protection) = world.space(id).mapping(address).map(|it| it.protection) else {
                return Ok(());
            };
            unwatch(world, id, pages(address, length))?;
            watch(world, id, result, third, protection)
        }
        Sysno::mprotect => {
            let space = world.space_mut(id);
            let changed = space.forget(pages(address, length));
            space.mappings.extend(
                changed.into_iter().map(|mapping| Mapping { protection: third, ..mapping }),
            );
            Ok(())
        }
        Sysno::shmat => {
            let protection = if call.int(2) & libc::SHM_RDONLY == 0 {
                PROT_READ | PROT_WRITE
            } else {
                PROT_READ
            };
            watch(world, id, result, segment_size(call.int(0)).unwrap_or(PAGE), protection as u64)
        }
        Sysno::shmdt => match world.space(id).mapping(address) {
            Some(mapping) => unwatch(world, id, mapping.addresses.clone()),
            None => Ok(()),
        },
        // The kernel counts the second mappings as attachments.
        Sysno::shmctl if call.int(1) == libc::IPC_STAT => {
            let field = third + std::mem::offset_of!(libc::shmid_ds, shm_nattch) as u64;
            let [attachments] = world.read(id, field)?;
            world.write(id, field, [attachments.div_ceil(2)])
        }
        _ => Ok(()),
    }
}

/// Forbids all the task's shared memory, or opens it. The task is not on its way into a call.
pub fn set_watched(world: &mut World<'_>, id: TaskId, is_watched: bool) -> nix::Result<()> {
    world.is_unwatched = !is_watched;
    let mappings = world.space(id).mappings.clone();
    protect(&mut world.puppet(id), &mappings, is_watched)
}

pub fn protect(
    puppet: &mut Puppet<'_>,
    mappings: &[Mapping],
    is_forbidden: bool,
) -> nix::Result<()> {
    mappings.iter().try_for_each(|mapping| {
        let protection = if is_forbidden { 0 } else { mapping.protection };
        let arguments = [mapping.addresses.start, mapping.length(), protection];
        puppet.call(Sysno::mprotect, arguments).map(drop)
    })
}

fn pages(start: u64, length: u64) -> Range<u64> {
    start..start + length.next_multiple_of(PAGE)
}

fn watch(
    world: &mut World<'_>,
    id: TaskId,
    address: u64,
    size: u64,
    protection: u64,
) -> nix::Result<()> {
    let (addresses, task) = (pages(address, size), &world.tasks[&id]);
    let maps = memory_maps(task.tracee);
    let listed = maps.iter().find(|it| (it.address.0..it.address.1).contains(&address));
    let Some(listed) = listed.filter(|it| !is_system_data(it, protection)) else { return Ok(()) };
    let offset = listed.offset + (address - listed.address.0);
    let start =
        Location { memory: world.memories.identify(listed, size, task.whereabouts.site), offset };

    let length = addresses.end - address;
    let (room, mut puppet) = (world.space_mut(id).room_for_detour(length), world.puppet(id));
    // With an old size of 0, `mremap` maps the same pages again.
    let again = [address, 0, length, (libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED) as u64, room];
    let detour = match puppet.call(Sysno::mremap, again) {
        Err(Errno::ESRCH) => return Err(Errno::ESRCH),
        Err(_) => {
            world.caveats.insert(Caveat::UnwatchedMemory);
            return leave_open(world, id, addresses, protection);
        }
        Ok(detour) => detour,
    };
    // To the processor, what can be written can be read.
    let readable = if protection == 0 { 0 } else { protection | PROT_READ as u64 };
    puppet.call(Sysno::mprotect, [detour, length, readable])?;
    puppet.call(Sysno::mprotect, [address, length, 0])?;
    world.space_mut(id).mappings.push(Mapping { addresses, start, detour, protection });
    Ok(())
}

/// A mapping that was moved is still forbidden.
fn leave_open(
    world: &mut World<'_>,
    id: TaskId,
    addresses: Range<u64>,
    protection: u64,
) -> nix::Result<()> {
    world
        .puppet(id)
        .call(Sysno::mprotect, [addresses.start, addresses.end - addresses.start, protection])
        .map(drop)
}

fn unwatch(world: &mut World<'_>, id: TaskId, addresses: Range<u64>) -> nix::Result<()> {
    for gone in world.space_mut(id).forget(addresses) {
        world.puppet(id).call(Sysno::munmap, [gone.detour, gone.length()])?;
    }
    Ok(())
}

/// Such as the C library's tables of locales.
fn is_system_data(mapping: &MemoryMap, protection: u64) -> bool {
    let MMapPath::Path(path) = &mapping.pathname else { return false };
    protection & PROT_WRITE as u64 == 0
        && ["/usr", "/lib", "/etc", "/var/cache"].iter().any(|it| path.starts_with(it))
}
