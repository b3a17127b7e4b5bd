//! One instruction, and what it is about to do to memory.

use iced_x86::{
    Code, Decoder, DecoderOptions, InstructionInfoFactory, InstructionInfoOptions, Mnemonic,
    OpAccess, Register,
};

use super::registers::Registers;
use crate::checkers::sync::arch::decoded::{Exclusive, Operand};
use crate::checkers::sync::model::trace::Direction;

pub const LONGEST_INSTRUCTION: usize = 15;

#[derive(Clone, Copy)]
pub struct Instruction(pub(super) iced_x86::Instruction);

pub(super) fn decoder(bytes: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE)
}

impl Instruction {
    pub fn decode(bytes: &[u8], address: u64) -> Self {
        Self(decoder(bytes, address).decode())
    }

    /// The operands in memory.
    pub fn operands(&self, mut registers: Registers) -> Vec<Operand> {
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info_options(&self.0, InstructionInfoOptions::NO_REGISTER_USAGE);
        let operands = info.used_memory().iter().filter_map(|used| {
            let direction = match used.access() {
                OpAccess::Read | OpAccess::CondRead => Direction::Read,
                OpAccess::Write | OpAccess::CondWrite => Direction::Write,
                OpAccess::ReadWrite | OpAccess::ReadCondWrite => Direction::Update,
                OpAccess::None | OpAccess::NoMemAccess => return None,
            };
            // A repeated instruction has no size of its own but that of one element.
            let is_string = self.0.is_string_instruction();
            let size = if is_string { self.0.memory_size() } else { used.memory_size() };
            let address = used.virtual_address(0, |it, _, _| registers.in_address(it))?;
            let (size, base) = (size.size().max(1) as u64, used.base() as usize);
            Some(Operand { address, size, direction, base })
        });
        operands.collect()
    }

    pub fn is_syscall(&self) -> bool {
        self.0.mnemonic() == Mnemonic::Syscall
    }

    pub fn reads_counter(&self) -> bool {
        matches!(self.0.mnemonic(), Mnemonic::Rdtsc | Mnemonic::Rdtscp)
    }

    pub fn is_plain_load(&self) -> bool {
        use Code::{Mov_r32_rm32, Mov_r64_rm64, Movzx_r32_rm8, Movzx_r32_rm16};
        matches!(self.0.code(), Mov_r32_rm32 | Mov_r64_rm64 | Movzx_r32_rm8 | Movzx_r32_rm16)
    }

    /// It works on floating-point or vector registers.
    pub fn uses_vectors(&self) -> bool {
        let is_vector = |it: Register| it.is_vector_register() || it.is_st();
        (0..self.0.op_count()).any(|index| is_vector(self.0.op_register(index)))
    }

    /// An atomic read-modify-write.
    pub fn is_locked(&self) -> bool {
        self.0.has_lock_prefix() || self.0.mnemonic() == Mnemonic::Xchg
    }

    /// An atomic load or store is a plain move here.
    pub fn is_atomic(&self) -> bool {
        self.is_locked()
    }

    pub fn exclusive(&self) -> Option<Exclusive> {
        None
    }

    /// Whether `operands` accounts for its fault at an address. The decoder knows every instruction.
    pub fn explains_fault(&self, _: Registers, _: u64) -> bool {
        true
    }

    /// It touches only some of its operand's bytes.
    pub fn is_masked(&self) -> bool {
        use Mnemonic::{Maskmovdqu, Vmaskmovdqu, Vmaskmovpd, Vmaskmovps, Vpmaskmovd, Vpmaskmovq};
        let masked = [Maskmovdqu, Vmaskmovdqu, Vmaskmovpd, Vmaskmovps, Vpmaskmovd, Vpmaskmovq];
        self.0.has_op_mask() || masked.contains(&self.0.mnemonic())
    }
}
