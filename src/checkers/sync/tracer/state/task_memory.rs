//! A task's memory as we read and write it. The shared parts are reached through their aliases.

use std::ffi::{CStr, CString};

use nix::errno::Errno;
use nix::libc::PATH_MAX;

use super::current::Current;
use crate::checkers::sync::arch::emulation::Bus;
use crate::checkers::sync::arch::{Instruction, Operand};

impl Current<'_> {
    /// Gives how many bytes could be read.
    pub fn read_some(&self, address: u64, bytes: &mut [u8]) -> nix::Result<usize> {
        let Some(mapping) = self.space().mapping(address) else {
            self.task().thread().page_cache().flush();
            return self.tracee().read_some(address, bytes);
        };
        let (alias, at) = (mapping.alias_of(address), mapping.location(address));
        let (copy, stops) = (&self.machine.shared_copy, self.machine.tracer.stops());
        let read_line =
            |before: u64, line: &mut [u8]| self.tracee().read(alias - before, line).ok();
        // Another task may have read what this one must not.
        if mapping.protection != 0 && copy.load(stops, at, bytes, read_line).is_some() {
            return Ok(bytes.len());
        }
        self.tracee().read_some(alias, bytes)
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

    /// Of the POSIX semaphore at `address`.
    pub fn semaphore_value(&self, address: u64) -> Option<i32> {
        self.read_bytes(address).ok().map(|word| i32::from_ne_bytes(word) & i32::MAX)
    }

    pub fn write_bytes(&self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        let Some(mapping) = self.space().mapping(address) else {
            self.task().thread().page_cache().forget();
            return self.tracee().write(address, bytes);
        };
        let copy = &self.machine.shared_copy;
        // One that fails may have written a part.
        self.tracee().write(mapping.alias_of(address), bytes).inspect_err(|_| copy.forget())?;
        copy.note_store(mapping.location(address), bytes);
        Ok(())
    }

    /// A null address is left alone, as the kernel does with a result that is not asked for.
    pub fn write<const N: usize>(&self, address: u64, words: [u64; N]) -> nix::Result<()> {
        let bytes = words.map(u64::to_ne_bytes);
        if address == 0 { Ok(()) } else { self.write_bytes(address, bytes.as_flattened()) }
    }

    /// Does the instruction at which it stands, here in the tracer. False if nothing was done.
    pub fn emulate(&mut self, instruction: &Instruction) -> bool {
        let mut registers = self.registers();
        let done = instruction.emulate(&mut registers, self);
        done.map(|()| self.thread().set_registers(registers)).is_some()
    }

    /// Those of the instruction at which it stands.
    pub fn shared_operands(&self, instruction: &Instruction) -> Vec<Operand> {
        let mut operands = instruction.operands(self.registers());
        operands.retain(|operand| self.space().parts(operand.bytes()).next().is_some());
        operands
    }

    fn read_exact(&self, address: u64, bytes: &mut [u8]) -> nix::Result<()> {
        if self.read_some(address, bytes)? == bytes.len() { Ok(()) } else { Err(Errno::EFAULT) }
    }
}

impl Bus for Current<'_> {
    fn load(&mut self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.read_exact(address, bytes).ok()
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.write_bytes(address, bytes).ok()
    }
}
