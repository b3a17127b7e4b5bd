//! A task's memory as we read and write it. The shared parts are reached through their aliases.

use std::ffi::{CStr, CString};

use nix::errno::Errno;
use nix::libc::PATH_MAX;

use super::WatchedMemory;
use super::shared_copy::SharedCopy;
use super::space::Space;
use crate::checkers::sync::arch::emulation::Bus;
use crate::checkers::sync::arch::{Instruction, Operand};
use crate::checkers::sync::tracer::state::tasks::task::Task;
use crate::checkers::sync::tracer::state::tasks::thread::Thread;

pub struct TaskMemory<'a> {
    space: &'a Space,
    thread: &'a Thread,
    copy: &'a SharedCopy,
    /// The tracer's count of stops, which says whether the copy is current.
    stops: u64,
}

impl WatchedMemory {
    pub fn of<'a>(&'a self, task: &'a Task, stops: u64) -> TaskMemory<'a> {
        TaskMemory { space: &self[task.space()], thread: task.thread(), copy: &self.copy, stops }
    }
}

impl TaskMemory<'_> {
    /// The instruction at which the task stands, as the program has it.
    pub fn instruction(&self) -> nix::Result<Instruction> {
        let address = self.thread.registers().instruction();
        if let Some(breakpoint) = self.space.breakpoints().at(address) {
            return Ok(breakpoint.instruction);
        }
        let read = || self.thread.page_cache().instruction(address);
        self.space.code().instruction(address, read).or_else(read).ok_or(Errno::ESRCH)
    }

    /// Gives how many bytes could be read.
    pub fn read_some(&self, address: u64, bytes: &mut [u8]) -> nix::Result<usize> {
        let Some(mapping) = self.space.mapping(address) else {
            let cache = self.thread.page_cache();
            if self.is_cached(address, bytes.len()) && cache.load(address, bytes).is_some() {
                return Ok(bytes.len());
            }
            cache.flush();
            return cache.real().read_some(address, bytes);
        };
        let (alias, at) = (mapping.alias_of(address), mapping.location(address));
        let (copy, stops) = (self.copy, self.stops);
        let read_line =
            |before: u64, line: &mut [u8]| self.thread.tracee().read(alias - before, line).ok();
        // Another task may have read what this one must not.
        if mapping.protection != 0 && copy.load(stops, at, bytes, read_line).is_some() {
            return Ok(bytes.len());
        }
        self.thread.tracee().read_some(alias, bytes)
    }

    pub fn read_bytes<const N: usize>(&self, address: u64) -> nix::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(address, &mut bytes).map(|()| bytes)
    }

    pub fn read<const N: usize>(&self, address: u64) -> nix::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read_exact(address, words.as_flattened_mut()).map(|()| words.map(u64::from_ne_bytes))
    }

    pub fn text(&self, address: u64) -> Option<CString> {
        let mut bytes = [0; PATH_MAX as usize];
        let count = self.read_some(address, &mut bytes).ok()?;
        CStr::from_bytes_until_nul(&bytes[..count]).ok().map(CStr::to_owned)
    }

    /// The value of the POSIX semaphore at `address`.
    pub fn semaphore_value(&self, address: u64) -> Option<i32> {
        self.read_bytes(address).ok().map(|word| i32::from_ne_bytes(word) & i32::MAX)
    }

    pub fn write_bytes(&self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        let Some(mapping) = self.space.mapping(address) else {
            let cache = self.thread.page_cache();
            if self.is_cached(address, bytes.len()) && cache.store(address, bytes).is_some() {
                return Ok(());
            }
            cache.forget();
            return cache.real().write(address, bytes);
        };
        let copy = self.copy;
        // One that fails may have written a part.
        self.thread
            .tracee()
            .write(mapping.alias_of(address), bytes)
            .inspect_err(|_| copy.forget())?;
        copy.note_store(mapping.location(address), bytes);
        Ok(())
    }

    /// A null address is left alone, as the kernel does with a result that is not asked for.
    pub fn write<const N: usize>(&self, address: u64, words: [u64; N]) -> nix::Result<()> {
        let bytes = words.map(u64::to_ne_bytes);
        if address == 0 { Ok(()) } else { self.write_bytes(address, bytes.as_flattened()) }
    }

    /// The operands of the task's instruction that lie in watched memory, shared or private.
    pub fn watched_operands(&self, instruction: &Instruction) -> Vec<Operand> {
        let (mut operands, private) =
            (instruction.operands(self.thread.registers()), self.space.private());
        operands.retain(|operand| {
            self.space.parts(operand.bytes()).next().is_some()
                || (!private.watched().is_empty() && private.watched().overlaps(&operand.bytes()))
        });
        operands
    }

    /// Where private memory is watched, it is used a few bytes at a time, and so is worth the cache.
    fn is_cached(&self, address: u64, length: usize) -> bool {
        const WIDEST_OPERAND: usize = 64;
        let (space, private) = (self.space, self.space.private());
        length <= WIDEST_OPERAND
            && !private.watched().is_empty()
            && (private.segment(address).is_some()
                || (space.is_all_in_view() && space.file_view(address).is_none()))
    }

    fn read_exact(&self, address: u64, bytes: &mut [u8]) -> nix::Result<()> {
        if self.read_some(address, bytes)? == bytes.len() { Ok(()) } else { Err(Errno::EFAULT) }
    }
}

impl Bus for TaskMemory<'_> {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.read_exact(address, bytes).ok()
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.write_bytes(address, bytes).ok()
    }
}
