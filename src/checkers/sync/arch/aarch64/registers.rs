//! A stopped thread's registers, and the conventions for system calls.
//!
//! See `x86_64` for the meanings. At a stop for a system call the kernel shows a false `x7`, and
//! ignores ours. So no instruction may be done in the tracer from such a stop.

use std::hash::{Hash, Hasher};

use nix::libc::{NT_PRFPREG, NT_PRSTATUS};
use syscalls::x86_64::Sysno;

use super::calls;
use super::frames::without_signature;
use super::instruction::{LENGTH, LINK, STACK};
use crate::checkers::os::tracing::tracee::Tracee;

/// The register set that holds the number of the system call that is under way.
const NT_ARM_SYSTEM_CALL: i32 = 0x404;
const NO_SYSCALL: i32 = -1;

/// Places in the kernel's `user_pt_regs`. An instruction numbers the first 32 in the same way.
const SYSCALL_NUMBER: usize = 8;
const FRAME: usize = 29;
const INSTRUCTION: usize = 32;
const STATE: usize = 33;
const COUNT: usize = 34;

/// Bits of the state: those of arithmetic, and those that say that it has come by an indirect jump.
const FLAGS: u64 = 0xf << 28;
const BRANCH_TYPE: u64 = 3 << 10;
/// The 32 vectors, with their status and control.
const VECTOR_BYTES: usize = 33 * 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Registers {
    all: [u64; COUNT],
    syscall: i32,
    is_64_bit: bool,
}

impl Registers {
    pub fn of(tracee: Tracee) -> nix::Result<Self> {
        let (mut all, mut syscall) = ([[0; 8]; COUNT], [0; 4]);
        let is_64_bit = tracee.read_registers(NT_PRSTATUS, all.as_flattened_mut())? == 8 * COUNT;
        tracee.read_registers(NT_ARM_SYSTEM_CALL, &mut syscall)?;
        Ok(Self {
            all: all.map(u64::from_ne_bytes),
            syscall: i32::from_ne_bytes(syscall),
            is_64_bit,
        })
    }

    #[cfg(test)]
    pub(super) fn beginning_with(first: &[u64]) -> Self {
        let all = std::array::from_fn(|index| first.get(index).copied().unwrap_or(0));
        Self { all, syscall: NO_SYSCALL, is_64_bit: true }
    }

    pub fn give_to(&self, tracee: Tracee) -> nix::Result<()> {
        tracee.write_registers(NT_PRSTATUS, self.all.map(u64::to_ne_bytes).as_flattened())?;
        tracee.write_registers(NT_ARM_SYSTEM_CALL, &self.syscall.to_ne_bytes())
    }

    pub fn instruction(&self) -> u64 {
        self.all[INSTRUCTION]
    }

    pub fn stack(&self) -> u64 {
        self.all[STACK]
    }

    pub fn frame(&self) -> u64 {
        self.all[FRAME]
    }

    pub fn spare(&self) -> u64 {
        self.all[LINK]
    }

    pub fn lowest_used_stack(&self) -> u64 {
        self.stack()
    }

    pub fn is_64_bit(&self) -> bool {
        self.is_64_bit
    }

    pub fn syscall(&self) -> Option<Sysno> {
        calls::named(self.syscall, self.arguments())
    }

    /// By such a stop the kernel has forgotten the call, and put the thread back before it.
    pub fn interrupted_syscall(
        &self,
        _: impl FnOnce(i64) -> bool,
        stands_at_a_call: impl FnOnce() -> bool,
    ) -> Option<Sysno> {
        self.entering_syscall().syscall().filter(|_| stands_at_a_call())
    }

    pub fn syscall_instruction(&self) -> u64 {
        self.instruction() - LENGTH
    }

    pub fn arguments(&self) -> [u64; 6] {
        std::array::from_fn(|index| self.all[index])
    }

    pub fn with_arguments(mut self, arguments: [u64; 6]) -> Self {
        self.all[..6].copy_from_slice(&arguments);
        self
    }

    pub fn result(&self) -> i64 {
        self.all[0].cast_signed()
    }

    pub fn with_result(self, result: i64) -> Self {
        self.with(0, result.cast_unsigned())
    }

    pub fn without_syscall(self) -> Self {
        Self { syscall: NO_SYSCALL, ..self }
    }

    pub fn before_syscall(self, address: u64, syscall: Sysno) -> Self {
        self.without_syscall().at(address).with(SYSCALL_NUMBER, calls::number(syscall) as u64)
    }

    pub fn entering_syscall(self) -> Self {
        Self { syscall: self.all[SYSCALL_NUMBER] as i32, ..self.at_next() }
    }

    /// A breakpoint stops a thread before itself.
    pub fn before_breakpoint(self) -> Self {
        self
    }

    pub fn call_arguments(&self) -> [u64; 3] {
        std::array::from_fn(|index| self.all[index])
    }

    pub fn way_back(&self, _: impl FnOnce(u64) -> Option<u64>) -> Option<(u64, u64)> {
        Some((without_signature(self.all[LINK]), self.stack()))
    }

    pub fn calling_again(self, function: u64) -> Self {
        self.with(LINK, self.instruction()).at(function)
    }

    pub fn redirected(self, function: u64, argument: u64) -> Self {
        self.with(0, argument).at(function)
    }

    pub fn flags(&self) -> u64 {
        self.all[STATE] & FLAGS
    }

    pub fn numbered(mut self, number: usize) -> Option<u64> {
        self.general(number).copied()
    }

    pub fn general(&mut self, number: usize) -> Option<&mut u64> {
        self.all[..=STACK].get_mut(number)
    }

    pub fn hash(&self, tracee: Tracee, hasher: &mut impl Hasher) -> nix::Result<()> {
        let mut vectors = [0; VECTOR_BYTES];
        tracee.read_registers(NT_PRFPREG, &mut vectors)?;
        (&self.all[..STATE], self.flags(), vectors).hash(hasher);
        Ok(())
    }

    /// As data, the stack pointer's number means zero.
    pub(super) fn data(&self, number: u16) -> u64 {
        self.all[..STACK].get(usize::from(number)).copied().unwrap_or(0)
    }

    pub(super) fn with_data(self, number: u16, value: u64) -> Self {
        if usize::from(number) < STACK { self.with(number.into(), value) } else { self }
    }

    pub(super) fn at_next(self) -> Self {
        self.at(self.instruction().wrapping_add(LENGTH))
    }

    /// Not as if by an indirect jump, since protected code allows those only to marked places.
    fn at(self, address: u64) -> Self {
        self.with(INSTRUCTION, address).with(STATE, self.all[STATE] & !BRANCH_TYPE)
    }

    fn with(mut self, place: usize, value: u64) -> Self {
        self.all[place] = value;
        self
    }
}
