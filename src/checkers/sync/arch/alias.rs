//! Sends an instruction to the same bytes at another address, by bending its base register.

use super::decoded::Operand;
use super::native::instruction::Instruction;
use super::native::registers::Registers;

/// The registers to do an instruction with, and by how much each was moved.
pub struct Bend {
    pub registers: Registers,
    bends: Vec<(usize, u64)>,
}

impl Bend {
    pub fn straighten(self, mut after: Registers) -> Registers {
        for (register, by) in self.bends {
            after.general(register).into_iter().for_each(|base| *base = base.wrapping_sub(by));
        }
        after
    }
}

impl Instruction {
    /// `None` if it cannot be sent that way.
    pub fn bent(
        &self,
        mut registers: Registers,
        alias_of: impl Fn(&Operand) -> u64,
    ) -> Option<Bend> {
        let mut bends = Vec::new();
        for operand in self.operands(registers) {
            let by = alias_of(&operand).wrapping_sub(operand.address);
            if by != 0 {
                let is_overwritten = self.overwrites(operand.base)?;
                let base = registers.general(operand.base)?;
                *base = base.wrapping_add(by);
                bends.extend((!is_overwritten).then_some((operand.base, by)));
            }
        }
        Some(Bend { registers, bends })
    }
}
