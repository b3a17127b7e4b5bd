//! A stopped thread's registers, and the conventions for calls.

use std::hash::{Hash, Hasher};

use iced_x86::Register;
use nix::libc::user_regs_struct;
use nix::sys::ptrace::{self, regset};
use syscalls::Sysno;

use crate::os::tracing::tracee::Tracee;

pub const STACK_POINTER: gimli::Register = gimli::X86_64::RSP;
pub const FRAME_POINTER: gimli::Register = gimli::X86_64::RBP;
pub const FIRST_ARGUMENT: gimli::Register = gimli::X86_64::RDI;
pub const RETURN_ADDRESS: gimli::Register = gimli::X86_64::RA;

const SYSCALL_LENGTH: u64 = 2;
/// A function may keep data this far below the stack pointer.
const RED_ZONE: u64 = 128;
const NO_CALL: u64 = u64::MAX;

#[derive(Clone, Copy)]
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

    /// The stack from here up is in use. Below it there is room for a system call's argument.
    pub fn lowest_used_stack(&self) -> u64 {
        self.0.rsp.wrapping_sub(RED_ZONE)
    }

    pub fn is_64_bit(&self) -> bool {
        self.0.cs == 0x33
    }

    /// `None` for a call that is newer than our table of them.
    pub fn call_number(&self) -> Option<Sysno> {
        Sysno::new(self.0.orig_rax as usize)
    }

    /// At a stop for a system call: the address of the instruction that made it.
    pub fn call_instruction(&self) -> u64 {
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

    /// On the way into a system call: the kernel is to do nothing.
    pub fn without_call(self) -> Self {
        Self(user_regs_struct { orig_rax: NO_CALL, ..self.0 })
    }

    /// About to make this call, with the `syscall` instruction at `address`.
    pub fn before_call(self, address: u64, number: Sysno) -> Self {
        Self(user_regs_struct { rip: address, rax: number.id() as u64, ..self.without_call().0 })
    }

    /// With that of direction.
    pub(super) fn arithmetic_flags(&self) -> u64 {
        self.0.eflags & 0xcd5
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

/// Adds all the registers that a program computes with.
pub fn hash_registers(tracee: Tracee, hasher: &mut impl Hasher) -> nix::Result<()> {
    let all = Registers::of(tracee)?;
    user_regs_struct { eflags: all.arithmetic_flags(), ..all.0 }.hash(hasher);
    let floating = ptrace::getregset::<regset::NT_PRFPREG>(tracee.0)?;
    (floating.st_space, floating.xmm_space).hash(hasher);
    Ok(())
}
