//! How system calls order processes: a call releases on the way in, and acquires on the way out.
//!
//! In doubt it orders too much, which can hide a race but never invents one.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::FileTypeExt;

use nix::libc::{self, EAGAIN, ECHILD, EPIPE, ESRCH};
use nix::unistd::Pid;
use syscalls::Sysno::*;

use super::kinds::{self, failure};
use super::objects::paths;
use crate::sync_check::control::record::SetMember;
use crate::sync_check::control::task::Call;
use crate::sync_check::control::world::{Lock, World};
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::Channel::{self, *};

/// The kernel's default limit for one `semop`.
const MOST_OPERATIONS: u64 = 500;

/// A `struct sembuf`.
pub struct Operation {
    pub semaphore: SetMember,
    pub change: i16,
    is_undone: bool,
}

impl Operation {
    fn channel(&self) -> Channel {
        Semaphore { set: self.semaphore.set, number: self.semaphore.number }
    }
}

pub fn operations(world: &World<'_>, id: TaskId, call: &Call) -> Vec<Operation> {
    let [_, address, count, ..] = call.arguments;
    let operation = |index: u64| {
        let [a, b, c, d, e, f] = world.read_bytes(id, address.wrapping_add(6 * index)).ok()?;
        let semaphore = SetMember { set: call.int(0), number: u16::from_ne_bytes([a, b]) };
        let is_undone = i32::from(i16::from_ne_bytes([e, f])) & libc::SEM_UNDO != 0;
        Some(Operation { semaphore, change: i16::from_ne_bytes([c, d]), is_undone })
    };
    (0..count.min(MOST_OPERATIONS)).map_while(operation).collect()
}

pub fn before(world: &mut World<'_>, id: TaskId, call: &Call) {
    let object = call.int(0);
    let released = match call.number {
        semop | semtimedop => operations(world, id, call)
            .iter()
            .map(Operation::channel)
            .chain([SetUse(object)])
            .collect(),
        semctl => vec![SetControl(object), SetUse(object)],
        msgsnd | msgrcv | msgctl => vec![MessageQueue(object)],
        close | close_range | dup2 | dup3 | shutdown | shmat | shmdt => vec![AnyClose, AnyFile],
        connect => vec![channel_of("socket:"), AnyFile],
        unlink | unlinkat | rename | renameat | renameat2 | link | linkat | symlink | symlinkat
        | mkdir | mkdirat | rmdir | mknod | mknodat => names(world, id, call).map(Name).collect(),
        // The other end of a FIFO waits for this; and a new file can be a lock or a flag.
        number if kinds::opens(number) => {
            let is_new = paths(world, id, call).iter().any(|path| !path.exists());
            names(world, id, call).map(if is_new { Name } else { File }).collect()
        }
        number if kinds::writes_file(number) => {
            file(world, call).map_or(vec![], |it| vec![it, AnyFile])
        }
        // Reading makes room for a writer that waits.
        number if kinds::reads_file(number) => {
            file(world, call).map_or(vec![], |it| vec![room_in(it)])
        }
        _ if kinds::locks_file(call) => Vec::from_iter(file(world, call).map(room_in)),
        _ => return,
    };
    world.release(id, released);
}

pub fn after(world: &mut World<'_>, id: TaskId, call: &Call, result: i64) {
    let (me, object, [_, second, third, ..]) =
        (world.tasks[&id].process, call.int(0), call.arguments);
    let life_of = |pid: i32| Vec::from_iter(world.process_by_pid(Pid::from_raw(pid)).map(Life));
    let acquired = match call.number {
        _ if kinds::will_restart(result) => return,
        semop | semtimedop => return after_semop(world, id, call, result),
        semctl => vec![SetUse(object)],
        msgsnd if !call.has_blocked => return,
        msgsnd | msgrcv | msgctl => vec![MessageQueue(object)],
        shmctl if call.int(1) == libc::IPC_STAT => vec![AnyClose],
        wait4 | waitid if result == failure(ECHILD) => vec![ChildrenOf(me)],
        wait4 => life_of(result as i32),
        waitid => {
            world.read::<3>(id, third).map_or(vec![ChildrenOf(me)], |[.., pid]| life_of(pid as i32))
        }
        kill if result == failure(ESRCH) => life_of(object),
        rt_sigtimedwait => vec![Signal(me, result as i32)],
        accept | accept4 | connect => vec![channel_of("socket:")],
        stat | lstat | newfstatat | statx | access | faccessat | faccessat2 | link | linkat
        | symlink | symlinkat | mkdir | mkdirat | rename | renameat | renameat2 | unlink
        | unlinkat | rmdir => names(world, id, call).map(Name).collect(),
        number if kinds::opens(number) => {
            let path = format!("/proc/{}/fd/{result}", world.tasks[&id].tracee.0);
            let is_fifo = fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo());
            names(world, id, call)
                .flat_map(|it| [Name(it)].into_iter().chain(is_fifo.then_some(File(it))))
                .collect()
        }
        number if kinds::polls(number) && result > 0 => vec![AnyFile],
        _ if result == failure(EAGAIN) => return,
        read if call.file.as_deref() == Some("anon_inode:[signalfd]") => Vec::from_iter(
            world.read_bytes(id, second).map(|signal| Signal(me, i32::from_ne_bytes(signal))),
        ),
        number if kinds::reads_file(number) => {
            file(world, call).into_iter().chain((result <= 0).then_some(AnyClose)).collect()
        }
        _ if result == failure(EPIPE) => vec![AnyClose],
        number if kinds::writes_file(number) && call.has_blocked => {
            Vec::from_iter(file(world, call).map(room_in))
        }
        _ if kinds::locks_file(call) => {
            file(world, call).map(room_in).into_iter().chain([AnyClose]).collect()
        }
        _ => return,
    };
    world.acquire(id, acquired);
}

fn after_semop(world: &mut World<'_>, id: TaskId, call: &Call, result: i64) {
    world.acquire(id, [SetControl(call.int(0))]);
    for operation in operations(world, id, call) {
        world.acquire(id, [operation.channel()]);
        if result == 0 && operation.change < 0 {
            world.takers.insert(Lock::SystemV(operation.semaphore), world.tasks[&id].actor());
        }
        let undone = &mut world.process_of(id).undone;
        if operation.is_undone && !undone.contains(&operation.channel()) {
            undone.extend([operation.channel(), SetUse(call.int(0))]);
        }
    }
}

/// What is printed orders nothing, or nearly every race would be hidden.
fn file(world: &World<'_>, call: &Call) -> Option<Channel> {
    let name = call
        .file
        .as_ref()
        .filter(|&name| ![&world.stdout.name, &world.stderr.name].contains(&name))?;
    Some(channel_of(name))
}

fn channel_of(name: &str) -> Channel {
    // The two ends of a socket or of a pseudo-terminal have different names.
    let kind = ["socket:", "/dev/pt"].into_iter().find(|kind| name.starts_with(kind));
    File(hash(kind.unwrap_or(name.trim_end_matches(" (deleted)"))))
}

/// For what flows against a file's data: room to write, and locks.
fn room_in(file: Channel) -> Channel {
    File(hash(file))
}

fn names(world: &World<'_>, id: TaskId, call: &Call) -> impl Iterator<Item = u64> + use<> {
    paths(world, id, call).into_iter().map(hash)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
