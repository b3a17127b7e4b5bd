//! What an instruction is about to do to memory. See `x86_64` for the meanings.

use yaxpeax_arm::armv8::a64::{Opcode, Operand as Part, SIMDSizeCode, ShiftStyle, SizeCode};

use super::instruction::{Instruction, STACK};
use super::registers::Registers;
use crate::checkers::sync::arch::decoded::Operand;
use crate::checkers::sync::model::trace::Direction;

/// What `dc zva` clears. The few processors that clear more have only so much of it recorded.
const CLEARED_BLOCK: u64 = 64;
/// The processor ignores the top byte of an address, where a program may keep a tag.
const ADDRESS_BITS: u64 = u64::MAX >> 8;

impl Instruction {
    /// There is one at most. A constant among the code is none.
    pub fn operands(&self, registers: Registers) -> Vec<Operand> {
        Vec::from_iter(self.operand(registers))
    }

    pub fn explains_fault(&self, registers: Registers, address: u64) -> bool {
        self.operand(registers).is_some_and(|it| it.bytes().contains(&address))
    }

    pub fn overwrites(&self, base: usize) -> Option<bool> {
        let is_data = self.parts.iter().any(|part| data_registers(part).contains(&base));
        let is_index = self.addressing().and_then(|it| it.1) == Some(base);
        let is_data = is_data && !self.clears_block();
        let is_load = self.direction()? == Direction::Read;
        (base != STACK && !is_index && (is_load || !is_data)).then_some(is_data)
    }

    pub(super) fn operand(&self, registers: Registers) -> Option<Operand> {
        let (direction, (base, _)) = (self.direction()?, self.addressing()?);
        let offset = self.parts.iter().find_map(|part| match *part {
            Part::RegPreIndex(_, offset, _) => Some(i64::from(offset).cast_unsigned()),
            Part::RegRegOffset(_, index, _, style, shift) => {
                Some(extended(registers.data(index), style) << shift)
            }
            _ => None,
        });
        let address = registers.numbered(base)?.wrapping_add(offset.unwrap_or(0)) & ADDRESS_BITS;
        let (address, size) = if self.clears_block() {
            (address - address % CLEARED_BLOCK, CLEARED_BLOCK)
        } else {
            (address, self.size())
        };
        Some(Operand { address, size, direction, base })
    }

    /// Its base register, and the one that is added to that before or after the access.
    pub(super) fn addressing(&self) -> Option<(usize, Option<usize>)> {
        self.parts.iter().find_map(|part| match *part {
            Part::Register(_, base) if self.clears_block() => Some((base.into(), None)),
            Part::RegPreIndex(base, ..) | Part::RegPostIndex(base, _) => Some((base.into(), None)),
            Part::RegRegOffset(base, index, ..) | Part::RegPostIndexReg(base, index) => {
                Some((base.into(), Some(index.into())))
            }
            _ => None,
        })
    }

    /// Whether it changes its base register to point to the next element.
    pub(super) fn moves_base(&self) -> bool {
        use Part::{RegPostIndex, RegPostIndexReg, RegPreIndex};
        let moves = |it: &Part| {
            matches!(it, RegPreIndex(.., true) | RegPostIndex(..) | RegPostIndexReg(..))
        };
        self.parts.iter().any(moves)
    }

    #[rustfmt::skip]
    pub(super) fn direction(&self) -> Option<Direction> {
        use Opcode::*;
        Some(match self.opcode {
            _ if self.is_locked() => Direction::Update,
            _ if self.acquires() => Direction::Read,
            _ if self.releases() || self.clears_block() => Direction::Write,
            LDR | LDRB | LDRH | LDRSB | LDRSH | LDRSW | LDP | LDPSW | LDNP
            | LDUR | LDURB | LDURH | LDURSB | LDURSH | LDURSW
            | LDTR | LDTRB | LDTRH | LDTRSB | LDTRSH | LDTRSW
            | LD1 | LD2 | LD3 | LD4 | LD1R | LD2R | LD3R | LD4R => Direction::Read,
            STR | STRB | STRH | STRW | STP | STNP | STUR | STURB | STURH | STTR | STTRB | STTRH
            | ST1 | ST2 | ST3 | ST4 => Direction::Write,
            _ => return None,
        })
    }

    pub(super) fn size(&self) -> u64 {
        use Opcode::*;
        let first = self.parts[usize::from(matches!(self.opcode, STXP | STLXP))];
        let count = if matches!(self.opcode, LDP | STP | LDNP | STNP) { 2 } else { 1 };
        match (self.opcode, first) {
            (LDPSW, _) => 8,
            (_, Part::SIMDRegister(size, _)) => count * vector_bytes(size),
            (LD1R | LD2R | LD3R | LD4R, Part::SIMDRegisterGroup(_, _, lane, count))
            | (_, Part::SIMDRegisterGroupLane(_, lane, count, _)) => {
                u64::from(count) * vector_bytes(lane)
            }
            (_, Part::SIMDRegisterGroup(size, _, _, count)) => {
                u64::from(count) * vector_bytes(size)
            }
            (LDP | STP | LDNP | STNP | LDXP | LDAXP | STXP | STLXP, Part::Register(size, _))
            | (_, Part::RegisterPair(size, _)) => {
                if size == SizeCode::X {
                    16
                } else {
                    8
                }
            }
            // Every access of one integer has its width in the same two bits.
            _ => 1 << (self.word >> 30),
        }
    }

    /// `dc zva`, by which `memset` writes zeroes.
    fn clears_block(&self) -> bool {
        matches!(self.opcode, Opcode::SYS(it) if (it.op1(), it.op2()) == (3, 1))
            && self.parts[1..3] == [Part::ControlReg(7), Part::ControlReg(4)]
    }
}

/// The general registers that an operand names, other than in an address.
pub(super) fn data_registers(part: &Part) -> Vec<usize> {
    let numbers = match *part {
        Part::RegisterOrSP(_, number) => return vec![number.into()],
        Part::Register(_, number) | Part::RegShift(.., number) => number..number + 1,
        Part::RegisterPair(_, number) => number..number + 2,
        _ => 0..0,
    };
    // Here the stack pointer's number means zero.
    numbers.map(usize::from).filter(|&it| it != STACK).collect()
}

fn extended(index: u64, style: ShiftStyle) -> u64 {
    match style {
        ShiftStyle::UXTW => (index as u32).into(),
        ShiftStyle::SXTW => i64::from(index as i32).cast_unsigned(),
        _ => index,
    }
}

fn vector_bytes(size: SIMDSizeCode) -> u64 {
    match size {
        SIMDSizeCode::B => 1,
        SIMDSizeCode::H => 2,
        SIMDSizeCode::S => 4,
        SIMDSizeCode::D => 8,
        SIMDSizeCode::Q => 16,
    }
}
