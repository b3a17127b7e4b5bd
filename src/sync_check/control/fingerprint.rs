//! A hash of all that decides what a thread does next, apart from shared memory and the kernel.

use std::hash::Hasher;

use procfs::process::{MMPermissions, MemoryMap};

use crate::os::tracing::tracee::Tracee;
use crate::sync_check::code::stacks::memory_maps;
use crate::sync_check::x86::registers::{Registers, hash_registers};

/// A process with more is never found to hang.
const MOST_BYTES: u64 = 256 << 20;
const PIECE: usize = 1 << 16;

pub fn fingerprint(tracee: Tracee) -> Option<u64> {
    let stack = Registers::of(tracee).ok()?.lowest_used_stack();
    let is_data = |it: &MemoryMap| it.perms.contains(MMPermissions::WRITE | MMPermissions::PRIVATE);
    let used = memory_maps(tracee).into_iter().filter(is_data).map(|mapping| {
        let (start, end) = mapping.address;
        if (start..end).contains(&stack) { stack..end } else { start..end }
    });
    let used = Vec::from_iter(used);
    if used.iter().map(|addresses| addresses.end - addresses.start).sum::<u64>() > MOST_BYTES {
        return None;
    }
    let (mut hasher, mut piece) = (crc32fast::Hasher::new(), vec![0; PIECE]);
    for addresses in used {
        for start in addresses.clone().step_by(PIECE) {
            let piece = &mut piece[..PIECE.min((addresses.end - start) as usize)];
            tracee.read(start, piece).ok()?;
            hasher.update(piece);
        }
    }
    hash_registers(tracee, &mut hasher).ok().map(|()| hasher.finish())
}
