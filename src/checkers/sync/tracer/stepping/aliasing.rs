//! Forbids shared memory to a task and gives it an alias, so that each access is a stop.

use std::ops::Range;

use nix::errno::Errno;
use nix::libc::{MREMAP_FIXED, MREMAP_MAYMOVE, PROT_READ, PROT_WRITE};
use procfs::process::{MMapPath, MemoryMap};

use super::protection;
use crate::checkers::os::process::memory_maps;
use crate::checkers::sync::arch::{Sysno, page_size};
use crate::checkers::sync::model::fact::{Fact, Holding, LockVerb, Subject};
use crate::checkers::sync::model::ids::{Location, Lock};
use crate::checkers::sync::model::record::Caveat;
use crate::checkers::sync::model::resource::Resource;
use crate::checkers::sync::tracer::state::current::Current;
use crate::checkers::sync::tracer::state::current::files::UsesFiles;
use crate::checkers::sync::tracer::state::current::memory::UsesWatchedMemory;
use crate::checkers::sync::tracer::state::current::trace::UsesTrace;
use crate::checkers::sync::tracer::state::memory::space::Mapping;

pub fn pages(start: u64, length: u64) -> Range<u64> {
    start..start + length.next_multiple_of(page_size())
}

/// The task has just mapped this.
pub fn watch(
    current: &mut Current<'_>,
    address: u64,
    size: u64,
    protection: u64,
    file_size: Option<u64>,
) -> nix::Result<()> {
    let (addresses, maps) = (pages(address, size), memory_maps(current.tracee().0)?);
    let listed = maps.iter().find(|it| (it.address.0..it.address.1).contains(&address));
    let Some(listed) = listed.filter(|it| !is_system_data(it, protection)) else { return Ok(()) };
    let listed = &mut listed.clone();
    if let MMapPath::Path(path) = &mut listed.pathname {
        *path = current.files().shown(path);
        current.files_mut().leftovers_mut().note_mapped(path);
    }
    let known = current.watched().count();
    let site = current.task().actor().site;
    let memory = current.watched_mut().identify(listed, size, site);
    let start = Location { memory, offset: listed.offset + (address - listed.address.0) };

    let length = addresses.end - address;
    let room = current.space_mut().room_for_alias(length);
    // With an old size of 0, `mremap` maps the same pages again.
    let again = [address, 0, length, (MREMAP_MAYMOVE | MREMAP_FIXED) as u64, room];
    let alias = match current.inject(Sysno::mremap, &again) {
        Err(Errno::ESRCH) => return Err(Errno::ESRCH),
        Err(_) => {
            current.journal_mut().add_caveat(Caveat::UnwatchedMemory);
            current.space_mut().note_unwatched();
            // A mapping that was moved is still forbidden.
            return current.inject(Sysno::mprotect, &[address, length, protection]).map(drop);
        }
        Ok(alias) => alias,
    };
    // To the processor, what can be written can be read.
    let readable = if protection == 0 { 0 } else { protection | PROT_READ as u64 };
    current.inject(Sysno::mprotect, &[alias, length, readable])?;
    current.inject(Sysno::mprotect, &[address, length, 0])?;
    current.space_mut().add(Mapping { addresses, start, alias, protection });
    current.tell(Fact::Maps { memory, end: start.offset + size, file_size });
    if let MMapPath::Path(path) = &listed.pathname
        && current.watched().count() > known
    {
        let value =
            current.memory().semaphore_value(address).filter(|_| current.site().calls("sem_open"));
        if value.is_some() {
            current.tell_of_lock(Lock::Word(start), LockVerb::Sets, value);
        }
        if current.journal().has_caveat(&Caveat::OldName(path.clone())) {
            let holding = value.map(Holding::Value).or(file_size.map(Holding::Bytes));
            current.tell(Fact::Inherits {
                subject: Subject::Object(Resource::Name(path.clone())),
                holding,
            });
        }
    }
    Ok(())
}

/// The task has just unmapped these.
pub fn unwatch(current: &mut Current<'_>, addresses: Range<u64>) -> nix::Result<()> {
    let gone = current.space_mut().forget(addresses);
    gone.iter().for_each(|it| current.tell(Fact::Unmaps(it.addresses.clone())));
    gone.iter().try_for_each(|it| current.inject(Sysno::munmap, &[it.alias, it.length()]).map(drop))
}

/// Opens all the task's shared memory for as long as it is alone, or forbids it again.
pub fn set_open(current: &mut Current<'_>, is_open: bool) -> nix::Result<()> {
    current.watched_mut().set_open(is_open);
    protection::protect_shared(current, !is_open)
}

/// Such as the C library's tables of locales.
fn is_system_data(mapping: &MemoryMap, protection: u64) -> bool {
    let MMapPath::Path(path) = &mapping.pathname else { return false };
    protection & PROT_WRITE as u64 == 0
        && ["/usr", "/lib", "/etc", "/var/cache"].iter().any(|it| path.starts_with(it))
}
