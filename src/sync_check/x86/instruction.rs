//! What the instruction at which a thread stands is about to do to memory.

use iced_x86::{
    Decoder, DecoderOptions, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register,
};

use super::registers::Registers;
use crate::os::tracing::tracee::Tracee;
use crate::sync_check::order::trace::Direction;

const LONGEST: usize = 15;
const BACKWARDS_FLAG: u64 = 1 << 10;

pub struct Instruction {
    pub(super) decoded: iced_x86::Instruction,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub address: u64,
    pub size: u64,
    pub direction: Direction,
    pub(super) base: Register,
}

pub(super) fn decoder(bytes: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE)
}

impl Instruction {
    pub fn at(tracee: Tracee, mut registers: Registers) -> nix::Result<Self> {
        let mut bytes = [0; LONGEST];
        let length = tracee.read_some(registers.instruction(), &mut bytes)?;
        let decoded = decoder(&bytes[..length], registers.instruction()).decode();
        let mut value = |register: Register, _: usize, _: usize| match register {
            Register::DS | Register::ES | Register::SS | Register::CS => Some(0),
            _ => registers.full(register).copied(),
        };
        let mut factory = InstructionInfoFactory::new();
        let operands = factory.info(&decoded).used_memory().iter().filter_map(|used| {
            let direction = match used.access() {
                OpAccess::Read | OpAccess::CondRead => Direction::Read,
                OpAccess::Write | OpAccess::CondWrite => Direction::Write,
                OpAccess::ReadWrite | OpAccess::ReadCondWrite => Direction::Update,
                OpAccess::None | OpAccess::NoMemAccess => return None,
            };
            // A repeated instruction has no size of its own but that of one element.
            let size = if decoded.is_string_instruction() {
                decoded.memory_size()
            } else {
                used.memory_size()
            };
            let (address, size) = (used.virtual_address(0, &mut value)?, size.size().max(1) as u64);
            Some(Operand { address, size, direction, base: used.base() })
        });
        Ok(Self { operands: operands.collect(), decoded })
    }

    /// An atomic read-modify-write.
    pub fn is_locked(&self) -> bool {
        self.decoded.has_lock_prefix() || self.decoded.mnemonic() == Mnemonic::Xchg
    }

    /// It touches only some of its operand's bytes.
    pub fn is_masked(&self) -> bool {
        use Mnemonic::{Maskmovdqu, Vmaskmovdqu, Vmaskmovpd, Vmaskmovps, Vpmaskmovd, Vpmaskmovq};
        let masked = [Maskmovdqu, Vmaskmovdqu, Vmaskmovpd, Vmaskmovps, Vpmaskmovd, Vpmaskmovq];
        self.decoded.has_op_mask() || masked.contains(&self.decoded.mnemonic())
    }

    /// For a `rep movs` or `rep stos` that runs upwards: how many elements are left.
    pub(super) fn repetitions(&self, registers: &Registers) -> Option<u64> {
        let fills = self.decoded.op0_kind() == OpKind::MemoryESRDI
            && self.operands.iter().any(|operand| operand.direction == Direction::Write);
        let runs_upwards = registers.0.eflags & BACKWARDS_FLAG == 0;
        (self.decoded.has_rep_prefix() && fills && runs_upwards).then_some(registers.0.rcx)
    }
}
