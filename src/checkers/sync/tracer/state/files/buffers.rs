//! Follows the bytes that are in the C library's buffer of stdout at a `fork`.

use crate::checkers::os::tracing::tracee::Tracee;
use crate::checkers::sync::model::ids::{Actor, ProcessId};
use crate::checkers::sync::model::record::Doubling;

/// Where a glibc `FILE` has the start of what is to be written, and next its end.
pub const WRITE_BASE: u64 = 32;
/// Where it has the start of its buffer, and next its end.
pub const BUFFER_BASE: u64 = 56;
const MOST_COMPARED: u64 = 256;

#[derive(Default)]
pub struct Buffers {
    copied: Vec<Copied>,
    doublings: Vec<Doubling>,
}

struct Copied {
    fork: Actor,
    address: u64,
    bytes: Vec<u8>,
    holders: Vec<ProcessId>,
    writer: Option<ProcessId>,
}

impl Buffers {
    /// `stdout` is the address of the `FILE` in the process that forks.
    pub fn fork(&mut self, fork: Actor, tracee: Tracee, stdout: u64, child: ProcessId) {
        let Ok([address, end]) = tracee.read_words(stdout + WRITE_BASE) else { return };
        let mut bytes = vec![0; end.saturating_sub(address).min(MOST_COMPARED) as usize];
        if bytes.is_empty() || tracee.read(address, &mut bytes).is_err() {
            return;
        }
        // A second fork with the same bytes still there is the same mistake.
        let mut held =
            self.copied.iter_mut().filter(|copied| copied.holders.contains(&fork.process));
        match held.find(|copied| bytes.starts_with(&copied.bytes)) {
            Some(copied) => copied.holders.push(child),
            None => {
                let holders = vec![fork.process, child];
                self.copied.push(Copied { fork, address, bytes, holders, writer: None });
            }
        }
    }

    /// `process` has written `count` bytes from `address` to its stdout.
    pub fn write(&mut self, process: ProcessId, tracee: Tracee, address: u64, count: u64) {
        for copied in &mut self.copied {
            let mut written = vec![0; copied.bytes.len()];
            if copied.address != address || !copied.holders.contains(&process) {
                continue;
            }
            copied.holders.retain(|&holder| holder != process);
            if count >= written.len() as u64
                && tracee.read(address, &mut written).is_ok()
                && written == copied.bytes
                && let Some(first) = copied.writer.replace(process)
            {
                self.doublings.push(Doubling {
                    fork: copied.fork,
                    bytes: written,
                    writers: [first, process],
                });
                copied.holders.clear();
            }
        }
    }

    pub fn close(self) -> Vec<Doubling> {
        self.doublings
    }

    /// Its buffer is gone, with an `exec` or its end.
    pub fn forget(&mut self, process: ProcessId) {
        self.copied
            .iter_mut()
            .for_each(|copied| copied.holders.retain(|&holder| holder != process));
        self.copied.retain(|copied| !copied.holders.is_empty());
    }
}
