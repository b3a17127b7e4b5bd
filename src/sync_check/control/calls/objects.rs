//! The calls that make and remove what outlives a process.

use std::ffi::{CStr, CString, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc::{self, AT_FDCWD, IPC_RMID, O_CREAT, O_EXCL};
use nix::mqueue::{MQ_OFlag, mq_close};
use nix::sys::stat::Mode;
use syscalls::Sysno::*;

use super::kinds;
use crate::os::tracing::ipc::SystemV;
use crate::sync_check::control::leftovers::Object;
use crate::sync_check::control::record::Caveat;
use crate::sync_check::control::task::Call;
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;

/// The files that the call names, from the root. Those in folders that do not exist are left out.
pub fn paths(world: &World<'_>, id: TaskId, call: &Call) -> Vec<PathBuf> {
    // Each is the argument with a folder's descriptor, if any, and the one with the name.
    let arguments: &[(Option<usize>, usize)] = match call.number {
        open | creat | unlink | mkdir | rmdir | mknod | stat | lstat | access => &[(None, 0)],
        openat | unlinkat | mkdirat | mknodat | newfstatat | statx | faccessat | faccessat2 => {
            &[(Some(0), 1)]
        }
        rename | link => &[(None, 0), (None, 1)],
        renameat | renameat2 | linkat => &[(Some(0), 1), (Some(2), 3)],
        symlink => &[(None, 1)],
        symlinkat => &[(Some(1), 2)],
        _ => &[],
    };
    let path = |&(folder, name): &(Option<usize>, usize)| {
        resolve(world, id, folder.map_or(AT_FDCWD, |index| call.int(index)), call.arguments[name])
    };
    arguments.iter().filter_map(path).collect()
}

/// Finds out what the call would make, while it can still be seen that it is not there.
pub fn before(world: &World<'_>, id: TaskId, call: &Call) -> Option<Object> {
    if let Some(kind) = system_v_kind(call) {
        return (!kind.has_key(call.int(0))).then_some(Object::SystemV(kind, 0));
    }
    let new_file = |path: PathBuf, is_obstacle: bool| {
        path.symlink_metadata().is_err().then(|| Object::of_file(path, is_obstacle))?
    };
    match call.number {
        mq_open if call.int(1) & O_CREAT != 0 => {
            let name = queue_name(world, id, call)?;
            let found =
                nix::mqueue::mq_open(name.as_str(), MQ_OFlag::O_RDONLY, Mode::empty(), None)
                    .and_then(mq_close);
            (found == Err(Errno::ENOENT)).then_some(Object::Queue(name))
        }
        bind if world.read_bytes(id, call.arguments[1])
            == Ok((libc::AF_UNIX as u16).to_ne_bytes()) =>
        {
            new_file(resolve(world, id, AT_FDCWD, call.arguments[1] + 2)?, true)
        }
        mknod | mknodat => new_file(paths(world, id, call).pop()?, true),
        link | linkat | symlink | symlinkat | mkdir | mkdirat => {
            new_file(paths(world, id, call).pop()?, false)
        }
        // To give a new name to somebody else's file is not to make it.
        rename | renameat | renameat2 => {
            let [from, to] = <[PathBuf; 2]>::try_from(paths(world, id, call)).ok()?;
            world.leftovers.has_file(&from).then(|| new_file(to, false))?
        }
        number if kinds::opens(number) => {
            let flags = if number == creat {
                O_CREAT
            } else {
                call.int(if number == open { 1 } else { 2 })
            };
            (flags & O_CREAT != 0)
                .then(|| new_file(paths(world, id, call).pop()?, flags & O_EXCL != 0))?
        }
        _ => None,
    }
}

/// The call has succeeded.
pub fn after(world: &mut World<'_>, id: TaskId, call: &Call, result: i64) {
    let removed = match call.number {
        shmctl if call.int(1) == IPC_RMID => Some(Object::SystemV(SystemV::Segment, call.int(0))),
        semctl if call.int(2) == IPC_RMID => {
            Some(Object::SystemV(SystemV::SemaphoreSet, call.int(0)))
        }
        msgctl if call.int(1) == IPC_RMID => {
            Some(Object::SystemV(SystemV::MessageQueue, call.int(0)))
        }
        mq_unlink => queue_name(world, id, call).map(Object::Queue),
        unlink | unlinkat | rmdir => {
            paths(world, id, call).pop().and_then(|path| Object::of_file(path, true))
        }
        _ => None,
    };
    removed.inspect(|object| world.leftovers.forget(object));
    if let Some(object) = call.makes.clone() {
        let object = if let Object::SystemV(kind, _) = object {
            Object::SystemV(kind, result as i32)
        } else {
            object
        };
        let maker = world.tasks[&id].actor();
        let pid = world.process_of(id).leader.0;
        world.leftovers.add(object, maker.process, pid, maker.site);
        if let [from, to] = &paths(world, id, call)[..] {
            world.memories.rename(from, to);
        }
    } else {
        world.caveats.extend(old_object(world, id, call, result));
    }
}

fn old_object(world: &World<'_>, id: TaskId, call: &Call, result: i64) -> Option<Caveat> {
    let object = match system_v_kind(call) {
        Some(kind) => Object::SystemV(kind, result as i32),
        None if kinds::opens(call.number) => Object::of_file(paths(world, id, call).pop()?, false)?,
        None => return None,
    };
    match object {
        _ if world.leftovers.has(&object) => None,
        Object::Name(path) => Some(Caveat::OldName(path)),
        _ => Some(Caveat::OldKey(call.int(0))),
    }
}

/// Of a call that gets one.
fn system_v_kind(call: &Call) -> Option<SystemV> {
    match call.number {
        shmget => Some(SystemV::Segment),
        semget => Some(SystemV::SemaphoreSet),
        msgget => Some(SystemV::MessageQueue),
        _ => None,
    }
}

fn text(world: &World<'_>, id: TaskId, address: u64) -> Option<CString> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    let count =
        world.tasks[&id].tracee.read_some(world.space(id).reachable(address), &mut bytes).ok()?;
    CStr::from_bytes_until_nul(&bytes[..count]).ok().map(CStr::to_owned)
}

/// The C library takes the slash off.
fn queue_name(world: &World<'_>, id: TaskId, call: &Call) -> Option<String> {
    Some(format!("/{}", text(world, id, call.arguments[0])?.to_str().ok()?))
}

fn resolve(world: &World<'_>, id: TaskId, folder: i32, address: u64) -> Option<PathBuf> {
    let (name, thread) =
        (text(world, id, address).filter(|name| !name.is_empty())?, world.tasks[&id].tracee.0);
    let base = if folder == AT_FDCWD {
        format!("/proc/{thread}/cwd")
    } else {
        format!("/proc/{thread}/fd/{folder}")
    };
    let path = PathBuf::from(base).join(OsStr::from_bytes(name.as_bytes()));
    Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
}
