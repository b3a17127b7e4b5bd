//! Pointers to shared memory that are handed to the kernel, to which it is forbidden as well.

use std::ops::Range;

use syscalls::Sysno::*;

use super::kinds;
use crate::sync_check::control::task::Call;
use crate::sync_check::control::world::World;
use crate::sync_check::order::schedule::TaskId;
use crate::sync_check::order::trace::{Direction, Manner};

const WORD: u64 = 8;
const MOST_POINTERS: u64 = 1024;

/// Points them at the second mapping, and records what the kernel is about to read.
pub fn before(world: &mut World<'_>, id: TaskId, call: &mut Call, arguments: &mut [u64; 6]) {
    // These are about the addresses themselves. `mprotect` is not: it is to change the second mapping.
    if world.space(id).mappings.is_empty()
        || matches!(call.number, mmap | munmap | mremap | shmat | shmdt)
    {
        return;
    }
    if kinds::writes_file(call.number) || call.number == msgsnd {
        for bytes in buffers(world, id, call) {
            world.touch(id, bytes, Direction::Read, Manner::Plain, false);
        }
    }
    // A child is born with its parent's registers, and must not get ours.
    if !kinds::forks(call.number) && call.number != rt_sigreturn {
        *arguments = arguments.map(|argument| world.space(id).reachable(argument));
    }
    for slot in pointers_in_memory(world, id, call) {
        if let Ok([pointer]) = world.read(id, slot)
            && world.space(id).mapping(pointer).is_some()
            && world.write(id, slot, [world.space(id).reachable(pointer)]).is_ok()
        {
            call.patches.push((slot, pointer));
        }
    }
}

/// Undoes that, and records what the kernel has written.
pub fn after(world: &mut World<'_>, id: TaskId, call: &Call, result: i64) {
    for &(slot, pointer) in &call.patches {
        _ = world.write(id, slot, [pointer]);
    }
    if result > 0 && (kinds::reads_file(call.number) || call.number == msgrcv) {
        let mut left = result.cast_unsigned() + if call.number == msgrcv { WORD } else { 0 };
        for bytes in buffers(world, id, call) {
            let length = left.min(bytes.end - bytes.start);
            world.touch(
                id,
                bytes.start..bytes.start + length,
                Direction::Write,
                Manner::Plain,
                false,
            );
            left -= length;
        }
    }
}

/// The data that the call carries.
fn buffers(world: &World<'_>, id: TaskId, call: &Call) -> Vec<Range<u64>> {
    let span = |[start, length]: [u64; 2]| start..start.saturating_add(length);
    let [_, start, length, ..] = call.arguments;
    match vectors(world, id, call) {
        Some(slots) => slots.map_while(|slot| world.read(id, slot).ok().map(span)).collect(),
        // A message begins with its type.
        None if matches!(call.number, msgsnd | msgrcv) => {
            vec![span([start, length.saturating_add(WORD)])]
        }
        None => vec![span([start, length])],
    }
}

/// The addresses of its `struct iovec`s, if it takes such.
fn vectors(
    world: &World<'_>,
    id: TaskId,
    call: &Call,
) -> Option<impl Iterator<Item = u64> + use<>> {
    let [first, count] = match call.number {
        readv | writev | preadv | pwritev | preadv2 | pwritev2 | vmsplice => {
            [call.arguments[1], call.arguments[2]]
        }
        sendmsg | recvmsg => {
            world.read(id, call.arguments[1].wrapping_add(2 * WORD)).unwrap_or_default()
        }
        _ => return None,
    };
    Some((0..count.min(MOST_POINTERS)).map(move |index| first.wrapping_add(2 * WORD * index)))
}

fn pointers_in_memory(world: &World<'_>, id: TaskId, call: &Call) -> Vec<u64> {
    if call.number == execve {
        let slots = (0..MOST_POINTERS).map(|index| call.arguments[1].wrapping_add(WORD * index));
        return slots
            .take_while(|&slot| world.read(id, slot).is_ok_and(|word| word != [0]))
            .collect();
    }
    vectors(world, id, call).map_or(Vec::new(), Vec::from_iter)
}
