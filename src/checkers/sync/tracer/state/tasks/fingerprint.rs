//! A hash of the private memory of a process, by which a loop is seen to change nothing.

use std::hash::Hasher;
use std::ops::Range;

use nix::unistd::Pid;
use procfs::process::{MMPermissions, MMapPath, MemoryMap};
use rangemap::RangeSet;

use super::real_memory::RealMemory;
use crate::checkers::os::process::memory_maps;
use crate::checkers::sync::arch::{SMALLEST_GUARD, page_size};

/// A process with more private data has no fingerprint, and so is never found to hang.
const MOST_HASHED: u64 = 256 << 20;
/// So much memory above a guard page is another thread's stack, of which only the top is hashed.
const SMALLEST_STACK: u64 = 1 << 20;
const TOP_OF_STACK: u64 = 64 << 10;
/// A larger stretch of watched memory is left out, since the program's writes there are seen.
const MOST_WATCHED: u64 = 1 << 20;
const PIECE: usize = 1 << 16;

/// `stack` is the lowest address that `thread` uses of its own.
pub fn hash_memory(
    memory: &RealMemory,
    thread: Pid,
    stack: u64,
    hasher: &mut impl Hasher,
) -> Option<()> {
    let used = used_memory(memory, thread, stack)?;
    if used.iter().map(|addresses| addresses.end - addresses.start).sum::<u64>() > MOST_HASHED {
        return None;
    }
    let mut piece = vec![0; PIECE];
    for addresses in used {
        for start in addresses.clone().step_by(PIECE) {
            let piece = &mut piece[..PIECE.min((addresses.end - start) as usize)];
            memory.read(start, piece).ok()?;
            hasher.write(piece);
        }
    }
    Some(())
}

fn used_memory(memory: &RealMemory, thread: Pid, stack: u64) -> Option<RangeSet<u64>> {
    let (maps, watched) = (memory_maps(thread).ok()?, memory.watched());
    let is_guarded = |start: u64| {
        maps.iter().any(|it| {
            it.address == (start - page_size().max(SMALLEST_GUARD), start)
                && it.perms == MMPermissions::PRIVATE
                && it.pathname == MMapPath::Anonymous
                && !watched.contains(&it.address.0)
        })
    };
    let is_data =
        |it: &&MemoryMap| it.perms.contains(MMPermissions::WRITE | MMPermissions::PRIVATE);
    let mut used = RangeSet::new();
    for mapping in maps.iter().filter(is_data) {
        let is_first_stack = mapping.pathname == MMapPath::Stack;
        used.insert(match mapping.address {
            (start, end) if (start..end).contains(&stack) => stack..end,
            // The thread is in the watched pages just above, so this part is not in use.
            (_, end)
                if is_first_stack && watched.get(&end).is_some_and(|it| it.contains(&stack)) =>
            {
                continue;
            }
            (start, end) if end - start >= SMALLEST_STACK && is_guarded(start) => {
                end - TOP_OF_STACK..end
            }
            (start, end) => start..end,
        });
    }
    for Range { start, end } in watched.iter().cloned() {
        used.remove(start..end);
        if (start..end).contains(&stack) {
            used.insert(stack..end);
        } else if end - start <= MOST_WATCHED {
            used.insert(start..end);
        }
    }
    Some(used)
}
