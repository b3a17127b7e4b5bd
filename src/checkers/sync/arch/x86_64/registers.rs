//! A stopped thread's registers, and the conventions for system calls.

use std::hash::{Hash, Hasher};

use iced_x86::Register;
use nix::libc::{ENOSYS, user_regs_struct};
use nix::sys::ptrace::{self, regset};
use syscalls::x86_64::Sysno;

use super::platform::BREAKPOINT;
use crate::checkers::os::tracing::tracee::Tracee;

const WORD: u64 = 8;
const SYSCALL_LENGTH: u64 = 2;
/// A function may keep data this far below the stack pointer.
const RED_ZONE: u64 = 128;
pub(super) const NO_SYSCALL: u64 = u64::MAX;
/// The arithmetic flags that programs test, and the direction flag.
const FLAGS: u64 = 0xcc5;

#[derive(Clone, Copy, PartialEq)]
pub struct Registers(pub(super) user_regs_struct);

impl Registers {
    pub fn of(tracee: Tracee) -> nix::Result<Self> {
        ptrace::getregs(tracee.0).map(Self)
    }

    pub fn give_to(&self, tracee: Tracee) -> nix::Result<()> {
        ptrace::setregs(tracee.0, self.0)
    }

    pub fn instruction(&self) -> u64 {
        self.0.rip
    }

    pub fn stack(&self) -> u64 {
        self.0.rsp
    }

    pub fn frame(&self) -> u64 {
        self.0.rbp
    }

    /// See [`super::frames::SPARE`].
    pub fn spare(&self) -> u64 {
        self.0.rdi
    }

    /// The stack from here up is in use. Below it there is room for a system call's argument.
    pub fn lowest_used_stack(&self) -> u64 {
        self.0.rsp.wrapping_sub(RED_ZONE)
    }

    pub fn is_64_bit(&self) -> bool {
        self.0.cs == 0x33
    }

    /// That at which it has stopped. `None` also for one that is newer than our table of them.
    pub fn syscall(&self) -> Option<Sysno> {
        Sysno::new(self.0.orig_rax as usize)
    }

    /// At a stop for a signal: the system call that the signal may have interrupted.
    pub fn interrupted_syscall(
        &self,
        will_restart: impl FnOnce(i64) -> bool,
        _: impl FnOnce() -> bool,
    ) -> Option<Sysno> {
        self.syscall().filter(|_| will_restart(self.result()))
    }

    /// At a stop for a system call: the address of the instruction that made it.
    pub fn syscall_instruction(&self) -> u64 {
        self.0.rip - SYSCALL_LENGTH
    }

    pub fn arguments(&self) -> [u64; 6] {
        let user_regs_struct { rdi, rsi, rdx, r10, r8, r9, .. } = self.0;
        [rdi, rsi, rdx, r10, r8, r9]
    }

    pub fn with_arguments(self, [rdi, rsi, rdx, r10, r8, r9]: [u64; 6]) -> Self {
        Self(user_regs_struct { rdi, rsi, rdx, r10, r8, r9, ..self.0 })
    }

    pub fn result(&self) -> i64 {
        self.0.rax.cast_signed()
    }

    pub fn with_result(self, result: i64) -> Self {
        Self(user_regs_struct { rax: result.cast_unsigned(), ..self.0 })
    }

    /// The kernel is neither to do a system call nor to begin one again.
    pub fn without_syscall(self) -> Self {
        Self(user_regs_struct { orig_rax: NO_SYSCALL, ..self.0 })
    }

    /// About to make this system call, with the instruction at `address`.
    pub fn before_syscall(self, address: u64, syscall: Sysno) -> Self {
        let (rip, rax) = (address, syscall.id() as u64);
        Self(user_regs_struct { rip, rax, ..self.without_syscall().0 })
    }

    /// From those at a system call's instruction, the ones that its stop would show.
    pub fn entering_syscall(self) -> Self {
        let (rip, rax) = (self.0.rip + SYSCALL_LENGTH, -i64::from(ENOSYS) as u64);
        let (orig_rax, rcx, r11) = (self.0.rax, rip, self.0.eflags);
        Self(user_regs_struct { rip, rax, orig_rax, rcx, r11, ..self.0 })
    }

    /// From those at the stop for a breakpoint, the ones that it was reached with.
    pub fn before_breakpoint(self) -> Self {
        Self(user_regs_struct { rip: self.0.rip.wrapping_sub(BREAKPOINT.len() as u64), ..self.0 })
    }

    /// At the start of a function: the first of its arguments.
    pub fn call_arguments(&self) -> [u64; 3] {
        [self.0.rdi, self.0.rsi, self.0.rdx]
    }

    /// At the start of a function: the address and the stack pointer with which it will return.
    pub fn way_back(&self, word_at: impl FnOnce(u64) -> Option<u64>) -> Option<(u64, u64)> {
        Some((word_at(self.0.rsp)?, self.0.rsp + WORD))
    }

    /// Just after a return: at the start of `function`, which will return to the same place.
    pub fn calling_again(self, function: u64) -> Self {
        Self(user_regs_struct { rip: function, rsp: self.0.rsp - WORD, ..self.0 })
    }

    /// At the start of a function: at the start of `function` instead, with this first argument.
    pub fn redirected(self, function: u64, argument: u64) -> Self {
        Self(user_regs_struct { rip: function, rdi: argument, ..self.0 })
    }

    pub fn flags(&self) -> u64 {
        self.0.eflags & FLAGS
    }

    /// `None` for a kind of register that we do not read, such as a vector.
    pub fn numbered(mut self, number: usize) -> Option<u64> {
        self.general(number).copied()
    }

    pub fn general(&mut self, number: usize) -> Option<&mut u64> {
        self.full(Register::try_from(number).ok()?)
    }

    /// Adds all that a program computes with. A system call leaves a copy of the flags in `r11`.
    pub fn hash(&self, tracee: Tracee, hasher: &mut impl Hasher) -> nix::Result<()> {
        let r11 = if self.syscall().is_some() { 0 } else { self.0.r11 };
        user_regs_struct { eflags: self.flags(), r11, ..self.0 }.hash(hasher);
        let floating = ptrace::getregset::<regset::NT_PRFPREG>(tracee.0)?;
        (floating.st_space, floating.xmm_space).hash(hasher);
        Ok(())
    }

    /// What a register adds to an address.
    pub(super) fn in_address(&mut self, register: Register) -> Option<u64> {
        match register {
            Register::DS | Register::ES | Register::SS | Register::CS => Some(0),
            _ => self.full(register).copied(),
        }
    }

    /// The 64-bit register that `register` is a part of, or a segment's base.
    pub(super) fn full(&mut self, register: Register) -> Option<&mut u64> {
        let all = &mut self.0;
        Some(match register.full_register() {
            Register::RAX => &mut all.rax,
            Register::RBX => &mut all.rbx,
            Register::RCX => &mut all.rcx,
            Register::RDX => &mut all.rdx,
            Register::RSI => &mut all.rsi,
            Register::RDI => &mut all.rdi,
            Register::RBP => &mut all.rbp,
            Register::RSP => &mut all.rsp,
            Register::R8 => &mut all.r8,
            Register::R9 => &mut all.r9,
            Register::R10 => &mut all.r10,
            Register::R11 => &mut all.r11,
            Register::R12 => &mut all.r12,
            Register::R13 => &mut all.r13,
            Register::R14 => &mut all.r14,
            Register::R15 => &mut all.r15,
            Register::FS => &mut all.fs_base,
            Register::GS => &mut all.gs_base,
            _ => return None,
        })
    }
}
